package fixer

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// ccDiagnostic is one gcc or clang message, with its snippet and notes.
type ccDiagnostic struct {
	*file
	row, column int
	message     string
	rest        []string
}

const ccHeading = `^(.+?):(\d+):(?:(\d+):)? (?:fatal )?(?:error|warning): (.*)`

// readCCDiagnostic reads the message that the lines start with, or returns nil if its place is not in the project.
func readCCDiagnostic(f *file, lines []string) *ccDiagnostic {
	if f == nil || len(lines) == 0 {
		return nil
	}
	plain := strings.NewReplacer("‘", "'", "’", "'")
	heading := re(ccHeading).FindStringSubmatch(plain.Replace(lines[0]))
	if heading == nil || !f.has(number(heading[2])) {
		return nil
	}
	d := &ccDiagnostic{file: f, row: number(heading[2]), column: number(heading[3]), message: heading[4]}
	for _, line := range lines[1:] {
		if re(ccHeading).MatchString(line) {
			break
		}
		d.rest = append(d.rest, plain.Replace(line))
	}
	return d
}

// ccHint follows the compiler's fix-it or note.
func (j *job) ccHint() *Fix {
	f := j.place()
	if f == nil {
		return nil
	}
	return j.ccFix(readCCDiagnostic(f, j.following()))
}

// ccLink follows the warning that foretold an undefined reference: C lets a misspelt call compile.
func (j *job) ccLink() *Fix {
	var lines []string
	for _, line := range j.Output() {
		if len(lines) > 0 || group(`implicit declaration of function .(\w+)`, line.Text) == cmp.Or(j.capture("name"), " ") {
			lines = append(lines, line.Text)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return j.ccFix(readCCDiagnostic(j.locate(group(`^(.+?):\d+:`, lines[0])), lines))
}

func (j *job) ccFix(d *ccDiagnostic) *Fix {
	if d == nil {
		return nil
	}
	name, hint := d.name(), group(`did you mean '(?:\w+::)*(\w+)'\?`, d.message)
	if hint == "" {
		hint = group(`note: did you mean '(\w+)'\?`, strings.Join(d.rest, "\n"))
	}
	// A name that a standard header has is missing its header, whatever else it resembles.
	if header := d.missingHeader(name); header != "" {
		return j.ccIncludes(d, header)
	}
	switch {
	case hint == name && hint != "":
		qualified := group(`did you mean '([\w:]+)'`, d.message)
		return d.respell(d.reported(d.row, d.column, name), name, correction{name: qualified, why: toolSuggests})
	case re(`^expected (?:'.'(?:,| or) )*';'`).MatchString(d.message):
		return cmp.Or(d.semicolon(d.row, d.column), d.fixIt())
	case name != "":
		return d.respell(d.reported(d.row, d.column, name), name, j.checkHint(d.file, name, hint))
	}
	return d.fixIt()
}

// name is the identifier that the compiler does not know, without its namespace.
func (d *ccDiagnostic) name() string {
	name := group(`(?:member named|identifier|type name|function|template named) '([\w:]+)'|^'([\w:]+)' (?:undeclared|was not|has not|does not name|is not a member|in namespace)`, d.message)
	return name[strings.LastIndex(name, ":")+1:]
}

// ccIncludes adds a header, and with it the others that the compiler misses in this file, as they would
// all go on the same few lines.
func (j *job) ccIncludes(d *ccDiagnostic, header string) *Fix {
	fix, lines := d.include(header, d.name()), strings.Split(j.outputText(), "\n")
	for i, line := range lines {
		if fix == nil || !strings.Contains(line, path.Base(d.path)+":") || j.locate(group(ccHeading, line)) != d.file {
			continue
		}
		if other := readCCDiagnostic(d.file, lines[i:]); other != nil {
			if missing := other.missingHeader(other.name()); missing != "" {
				other.file, other.row = fix.after, other.row+fix.after.lineCount()-d.lineCount()
				fix = fix.and(other.include(missing, other.name()))
			}
		}
	}
	return fix
}

func (d *ccDiagnostic) missingHeader(name string) string {
	if len(d.usesOn(d.row, name)) == 0 {
		return ""
	}
	header := group(`note: .*(?:is defined in header '<([\w./]+)>'|include '<([\w./]+)>'|include the header <([\w./]+)>)`, strings.Join(d.rest, "\n"))
	if header == "" && (!strings.Contains(d.message, "member") || strings.Contains(d.message, "'std'")) {
		if strings.Contains(d.codeLine(d.row), "std::"+name) {
			name = "std::" + name
		}
		header = only(cHeaders().holding(name))
	}
	return header
}

// include adds a header among the directives at the top of the file, outside any #if that ends before its use.
func (d *ccDiagnostic) include(header, name string) *Fix {
	if strings.Contains(d.code(), "<"+header+">") {
		return nil
	}
	type anchor struct{ system, any int } // the last #include <...> and the last directive
	levels := []anchor{{}}
	for n := 1; n < d.row; n++ {
		code := strings.TrimSpace(d.codeLine(n))
		directive := group(`^#\s*(if|endif|include\s*<|\w+)`, code)
		continued := n > 1 && strings.HasSuffix(d.codeLine(n-1), `\`)
		if code == "" {
			continue
		} else if directive == "" && !continued && len(levels) == 1 {
			break
		}
		switch last := &levels[len(levels)-1]; {
		case directive == "if":
			levels = append(levels, anchor{last.system, n})
		case directive == "endif" && len(levels) > 1:
			levels = levels[:len(levels)-1]
			levels[len(levels)-1].any = n
		case strings.HasSuffix(directive, "<"):
			last.system = n
		case last.any == d.previousCodeLine(n) && (directive != "" || continued):
			last.any = n
		}
	}
	last, text := levels[len(levels)-1], "#include <"+header+">"
	if last == (anchor{}) && d.codeLine(1) != "" {
		text += "\n"
	}
	return d.patch([]edit{d.insertLines(cmp.Or(last.system, last.any)+1, text)}, "Include <%s>, which declares %s.", header, name).
		because(d.path, "line %d uses %s, and the file does not include <%s>", d.row, name, header)
}

// previousCodeLine is 0 when there is none.
func (f *file) previousCodeLine(line int) int {
	for line--; line > 0 && strings.TrimSpace(f.codeLine(line)) == ""; {
		line--
	}
	return line
}

// semicolon ends the statement that a compiler points just after, or at the line after.
func (f *file) semicolon(line, column int) *Fix {
	code := f.codeLine(line)
	switch {
	case f.atColumn(f.start(line)+len(indentation(code)), column):
		line = f.previousCodeLine(line)
	case column != 0 && !f.atColumn(f.codeEnd(line), column):
		return nil
	}
	if line == 0 || !re(`^\s*(?:[^#\s].*)?(?:[\w)\]}"']|\+\+|--)$`).MatchString(f.codeLine(line)) {
		return nil
	}
	return f.patch([]edit{insert(f.codeEnd(line), ";")}, "Add a semicolon at the end of line %d.", line).
		because(f.path, "line %d ends without a semicolon", line)
}

// fixIt applies the text that the compiler prints under its caret. The rendering does not say whether
// that text is inserted or replaces something, so the message decides.
func (d *ccDiagnostic) fixIt() *Fix {
	code := d.codeLine(d.row)
	offset := d.start(d.row)
	for offset < d.codeEnd(d.row) && !d.atColumn(offset, d.column) {
		offset++
	}
	text, at := d.fixItText(), d.text[offset:d.end(d.row)]
	var replaced string
	switch {
	case text == "" || code == "" || !d.atColumn(offset, d.column):
		return nil
	case text == "->" && strings.HasPrefix(at, "."), text == "." && strings.HasPrefix(at, "->"):
		replaced = group(`^(\.|->)`, at)
	case strings.HasPrefix(text, "%") && strings.Contains(d.message, "format"):
		// The column is that of the conversion's last letter or of its argument.
		conversion := group(`format '(%[^']+)'`, d.message)
		if conversion == "" || strings.Count(d.line(d.row), conversion) != 1 {
			return nil
		}
		offset, replaced = d.start(d.row)+strings.Index(d.line(d.row), conversion), conversion
	case !strings.HasPrefix(d.message, "expected '"+text+"'"):
		return nil
	case text == ";" && re(`^\s*[(\[*&+-]`).MatchString(code):
		return nil // the line was read as the rest of the one above, which is where a semicolon is missing
	}
	return d.patch([]edit{{offset, offset + len(replaced), text}}, "Write %s on line %d, as the compiler suggests.", text, d.row).
		because(d.path, "line %d is the line that the compiler shows", d.row).
		doubtedIf(replaced == "" && text != ";" && text != ":") // a bracket could close in several places
}

// fixItText is the last row under the caret, if it is one word.
func (d *ccDiagnostic) fixItText() string {
	caret := slices.IndexFunc(d.rest, re(`^[\s|~]*\^[\s~]*$`).MatchString)
	if caret < 1 || !strings.HasSuffix(squeeze(d.rest[caret-1]), squeeze(d.line(d.row))) {
		return ""
	}
	text := ""
	for _, row := range d.rest[caret+1:] {
		if !re(`^ +(?:\||\S+$)`).MatchString(row) {
			break
		}
		text = group(`^[\s|]*(\S+)\s*$`, row)
	}
	return text
}

// squeeze drops blanks, which compilers rewrite when they show a line.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// ccIncludeCase corrects the letter case of a header beside the file.
func (j *job) ccIncludeCase() *Fix {
	f, header := j.place(), j.capture("header")
	if f == nil {
		return nil
	}
	line := j.Failure.LineNumber
	at := strings.Index(f.line(line), `"`+header+`"`)
	var spellings []string
	for _, dir := range []string{path.Dir(f.path), j.workDir(), path.Join(j.workDir(), "include")} {
		if right := j.rightCase(dir, header); right != "" {
			spellings = append(spellings, right)
		}
	}
	if at < 0 || only(spellings) == "" {
		return nil
	}
	return f.respell([]int{f.start(line) + at + 1}, header, correction{name: only(spellings), why: "the file is named"})
}
