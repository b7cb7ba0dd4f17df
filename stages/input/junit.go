package input

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"exitzero/pipeline"
	"exitzero/stages/logscan"
)

const (
	maxReportSize = 256 << 20
	// maxFailedCases bounds the cases of one report that are diagnosed.
	maxFailedCases = 200
)

// escapeSymbol stands for ESC while a report is parsed: XML forbids colour codes, yet runners write them.
const escapeSymbol = '\u241b'

func allowedInXML(r rune) rune {
	switch {
	case r == '\x1b':
		return escapeSymbol
	case r < ' ' && !strings.ContainsRune("\t\r\n", r):
		return ' '
	}
	return r
}

// newDecoder reads a report as its byte-order mark says, else as UTF-8, whatever it declares.
func newDecoder(r io.Reader) (*xml.Decoder, error) {
	r, err := logscan.Decoded(r)
	text := transform.NewReader(io.LimitReader(r, maxReportSize), transform.Chain(unicode.UTF8BOM.NewDecoder(), runes.Map(allowedInXML)))
	decoder := xml.NewDecoder(text)
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder, err
}

func isJUnit(start []byte) bool {
	decoder, err := newDecoder(bytes.NewReader(start))
	if err != nil {
		return false
	}
	for {
		switch token, _ := decoder.Token(); t := token.(type) {
		case nil:
			return false
		case xml.StartElement:
			return t.Name.Local == "testsuites" || t.Name.Local == "testsuite"
		case xml.CharData:
			if len(bytes.TrimSpace(t)) > 0 {
				return false
			}
		}
	}
}

// junitLogs gives a log for each failed case, or one passed log for a report with none.
func junitLogs(report pipeline.Log) ([]pipeline.Log, error) {
	file, err := report.Open()
	if err != nil {
		return nil, unreadable(report.Name, err)
	}
	defer file.Close()
	decoder, err := newDecoder(file)
	if err != nil {
		return nil, unreadable(report.Name, err)
	}
	var logs []pipeline.Log
	test := ""
	for len(logs) < maxFailedCases {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		element, _ := token.(xml.StartElement)
		switch element.Name.Local {
		case "testcase", "testsuite":
			test = cmp.Or(attribute(element, "name"), "a test")
		case "failure", "error":
			line, _ := decoder.InputPos()
			var text string
			err = decoder.DecodeElement(&text, &element)
			logs = append(logs, caseLog(report.Name, test, line, caseText(element, text)))
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not a whole JUnit report of at most %d MiB: %w", report.Name, maxReportSize>>20, err)
		}
	}
	if len(logs) == 0 {
		report.Exited = &pipeline.Execution{}
		logs = append(logs, report)
	}
	return logs, nil
}

func attribute(element xml.StartElement, name string) string {
	if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return element.Attr[i].Value
	}
	return ""
}

// caseText gives a failure's text, or its message where the text is missing or only a stack.
func caseText(element xml.StartElement, text string) string {
	stated := strings.Join(strings.Fields(attribute(element, "message")), " ")
	switch body := strings.TrimSpace(text); {
	case body == "":
		text = cmp.Or(strings.Trim(attribute(element, "type")+": "+stated, ": "), "the test failed")
	case strings.HasPrefix(body, "at "):
		text = stated + "\n" + strings.TrimLeft(text, "\r\n")
	}
	return strings.NewReplacer(string(escapeSymbol), "\x1b", "#x1B[", "\x1b[").Replace(text) // the second is pytest's spelling
}

// caseLog puts blank lines before a case's text, so that its line numbers are those of the report.
func caseLog(name, test string, line int, text string) pipeline.Log {
	return pipeline.Log{Name: name, Case: test, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(strings.Repeat("\n", line-1) + text + "\n")), nil
	}}
}
