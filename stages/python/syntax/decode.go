package syntax

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"exitzero/rules"
)

// sentinel ends the decoded source, so that the lexer can look ahead without testing for the end.
const sentinel = "\x00\x00\x00"

var (
	codingLine = rules.LazyRegexp(`^(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)
	otherCodec = rules.LazyRegexp(`^(?:(?:cp|windows|iso|latin|l|gb)-?\d[-\d]*|iso-?2022.*|koi8-[rut]|euc-?(?:jp|kr|cn)|gbk|big5.*|s(?:hift-?)?jis.*|mac-?[a-z]+|tis-?620)$`)
)

// decode sets src to the file as UTF-8, with every line ended by a line feed.
func (t *Tree) decode(source []byte) {
	if len(source) > MaxSize {
		panic(&Error{Message: fmt.Sprintf("the file is over the limit of %d MiB", MaxSize>>20)})
	}
	source, marked := bytes.CutPrefix(source, []byte("\ufeff"))
	if bytes.IndexByte(source, '\r') >= 0 {
		source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
		source = bytes.ReplaceAll(source, []byte("\r"), []byte("\n"))
	}
	t.setSource(source)
	if at := bytes.IndexByte(source, 0); at >= 0 {
		t.failAt(at, "source code cannot contain null bytes")
	}

	switch codec := declaredCodec(t.src); {
	case codec == "" || codec == "utf-8" || strings.HasPrefix(codec, "utf-8-"):
		t.requireText(utf8.Valid(source), "UTF-8")
	case marked:
		t.failAt(0, "the coding line contradicts the byte-order mark")
	case codec == "utf8":
		t.requireText(utf8.Valid(source), "UTF-8")
	case codec == "ascii" || codec == "us-ascii":
		t.requireText(isASCII(t.src), "ASCII")
	case codec == "latin-1" || codec == "latin1" || codec == "iso-8859-1":
		t.setSource(widen(source, 0))
	case otherCodec().MatchString(strings.TrimSuffix(codec, "-unix")):
		// Only the interpreter has the codecs. Any letters will do to see the file's structure.
		t.Unsure = true
		t.setSource(widen(source, firstIdeograph))
	default:
		t.failAt(0, "the coding line names an unknown encoding")
	}
}

const firstIdeograph = 0x4e00

// widen turns each byte outside ASCII into the character that far above base.
func widen(source []byte, base rune) []byte {
	text := make([]byte, 0, len(source))
	for _, c := range source {
		if c < utf8.RuneSelf {
			text = append(text, c)
		} else {
			text = utf8.AppendRune(text, base+rune(c))
		}
	}
	return text
}

func (t *Tree) setSource(text []byte) {
	if bytes.HasSuffix(text, []byte("\n")) {
		t.src = string(text) + sentinel
	} else {
		t.src = string(text) + "\n" + sentinel
	}
}

// declaredCodec gives the name in a coding comment on the first two lines, in lower case with hyphens.
func declaredCodec(src string) string {
	end := strings.IndexByte(src, '\n') + 1
	end += strings.IndexByte(src[end:], '\n') + 1
	if !strings.Contains(src[:end], "coding") {
		return ""
	}
	if strings.HasPrefix(src, "# -*- coding: utf-8 -*-") { // by far the commonest
		return "utf-8"
	}
	match := codingLine().FindStringSubmatch(src[:end])
	if match == nil {
		return ""
	}
	return strings.ReplaceAll(strings.ToLower(match[1]), "_", "-")
}

// requireText fails at the first byte that is not of the encoding, unless all are.
func (t *Tree) requireText(valid bool, encoding string) {
	if valid {
		return
	}
	for at, r := range t.src {
		if r >= utf8.RuneSelf && encoding == "ASCII" || r == utf8.RuneError && !strings.HasPrefix(t.src[at:], "\ufffd") {
			t.failAt(at, "the file is not valid %s, and no coding line names its encoding", encoding)
		}
	}
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
