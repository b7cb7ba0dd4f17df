package fixer

import (
	"maps"
	"slices"
	"strings"

	"exitzero/stages/deps"
)

// mechanicalHelp matches the kinds of rustc's help that leave the code meaning what it was written to mean.
// Any other, such as a clone or an unwrap, is proposed as doubtful.
const mechanicalHelp = "similar|to be mutable|binding mutable|consider (?:mutably )?borrowing|consider dereferencing|" +
	"removing the borrow|add `[;,]`|missing `[;,]`|adding a `[;,]`|`;` here|remove this semicolon|to invoke the macro|" +
	"using a conversion method|#\\[derive|use parentheses to call|path separator|the available field"

// standardRustModules are no crates to add, whatever rustc says of a path that starts with one.
const standardRustModules = "char cmp collections convert env error fmt fs io iter mem net ops path process ptr slice str sync thread"

// placeholder matches what rustc leaves for a person to fill in.
const placeholder = `/\*|todo!|REASON|<[a-z]+>|\.\.\.`

// suggestion is one change that rustc offers.
type suggestion struct {
	help  string
	file  *file
	edits []edit
	// imports is the path that it brings into scope, if that is all it does.
	imports string
}

// rustcHelp applies the help under a rustc error when it offers one way.
func (j *job) rustcHelp() *Fix {
	f := j.place()
	if f == nil {
		return nil
	}
	suggestions := j.rustSuggestions(f, j.Failure.LineNumber, j.following())
	chosen := j.likeliestImports(suggestions)
	// An item of exactly this name beats a similar name.
	if !slices.ContainsFunc(suggestions, func(s suggestion) bool { return s.imports != "" }) {
		chosen = slices.DeleteFunc(slices.Clone(suggestions), func(s suggestion) bool {
			return len(suggestions) > 1 && !re(mechanicalHelp).MatchString(s.help)
		})
	}
	switch crate := j.capture("crate"); {
	case len(chosen) == 1 && chosen[0].imports != "":
		return j.rustImports(chosen[0])
	case len(chosen) == 1:
		return j.follow(chosen[0])
	case len(suggestions) == 0 && crate != "" && !slices.Contains(strings.Fields(standardRustModules), crate) && !j.isLocalName(crate, j.homeDir()):
		return j.addImported(deps.Rust, crate)
	case len(suggestions) == 0 && strings.Contains(j.Failure.Cause, "cannot find "):
		return j.didYouMean()
	}
	return nil
}

// likeliestImports picks the suggestions that import. It drops re-exports of one item, and then keeps what the crate's other files import.
func (j *job) likeliestImports(offered []suggestion) []suggestion {
	offers := func(item string) bool {
		return slices.ContainsFunc(offered, func(s suggestion) bool { return s.imports == item })
	}
	kept := slices.DeleteFunc(slices.Clone(offered), func(s suggestion) bool {
		root, rest, _ := strings.Cut(s.imports, "::")
		item := rest[strings.LastIndex(rest, ":")+1:]
		return s.imports == "" || (root == "core" || root == "alloc") && offers("std::"+rest) ||
			root == "crate" && slices.ContainsFunc(offered, func(o suggestion) bool { return j.reimports(o.imports, item, s.imports) })
	})
	if len(kept) > 1 {
		return slices.DeleteFunc(kept, func(s suggestion) bool { return len(j.search(hasExtension(".rs"), "use "+s.imports+";")) == 0 })
	}
	return kept
}

// reimports reports whether crate::item is only the crate root's own import of a standard item.
func (j *job) reimports(standard, item, local string) bool {
	return local == "crate::"+item && re(`^(?:std|core|alloc)::`).MatchString(standard) &&
		len(j.search(func(name string) bool { return re(`(?:^|/)(?:lib|main)\.rs$`).MatchString(name) }, "use "+standard+";")) > 0
}

// rustImports adds an import, and with it the others that rustc would put in the same place.
func (j *job) rustImports(own suggestion) *Fix {
	f, at := own.file, own.edits[0].from
	texts := map[string]string{own.imports: own.edits[0].text}
	lines := strings.Split(j.outputText(), "\n")
	for i := 1; i < len(lines); i++ {
		place := re(`^\s*--> (.+?):(\d+):\d+`).FindStringSubmatch(lines[i])
		if place == nil || !strings.HasPrefix(lines[i-1], "error") || j.locate(place[1]) != f {
			continue
		}
		if other := j.likeliestImports(j.rustSuggestions(f, number(place[2]), lines[i-1:])); len(other) == 1 && other[0].file == f && other[0].edits[0].from == at {
			texts[other[0].imports] = other[0].edits[0].text
		}
	}
	var edits []edit
	items := slices.Sorted(maps.Keys(texts))
	for _, item := range items {
		if strings.Contains(f.line(f.lineAt(at)), "use "+item+";") {
			return nil
		}
		edits = append(edits, insert(at, texts[item]))
	}
	return f.patch(edits, "Add `use %s;`.", strings.Join(items, ";` and `use ")).because(f.path, "line %d is the line that rustc shows", j.Failure.LineNumber)
}

func (j *job) follow(s suggestion) *Fix {
	first := s.edits[0]
	if strings.Contains(s.help, "similar") && len(s.edits) == 1 {
		// rustc offers names that are only loosely alike, so judge them like any other hint.
		const word = `(\w+)`
		old, changed := groups(word, s.file.text[first.from:first.to]), groups(word, first.text)
		for i := range min(len(old), len(changed)) {
			if old[i] != changed[i] && len(old) == len(changed) {
				at := re(word).FindAllStringIndex(s.file.text[first.from:first.to], -1)[i][0]
				return s.file.respell([]int{first.from + at}, old[i], j.checkHint(s.file, old[i], changed[i], s.file.rustRivals(first.from+at, old[i])...))
			}
		}
	}
	return s.file.patch(s.edits, "Follow rustc's help: %s.", s.help).
		because(s.file.path, "line %d is the line that rustc shows", s.file.lineAt(first.from)).
		doubtedIf(!re(mechanicalHelp).MatchString(s.help))
}

// rustRivals lists names that may be as close as rustc's choice: printn! is one letter from two macros.
func (f *file) rustRivals(offset int, wrong string) []string {
	if strings.HasPrefix(f.text[offset+len(wrong):], "!") {
		return strings.Fields("assert assert_eq assert_ne eprint eprintln format print println write writeln")
	}
	return nil
}

// snippetRow is a row of rustc's rendering: "12 | code", "12 + code", or "   | ^^^ label" with line 0.
type snippetRow struct {
	line       int
	kind, text string
}

func parseRow(text string) (snippetRow, bool) {
	found := re(`^\s*(?:(\d+) ([|+~-])| \|)(?: (.*))?$`).FindStringSubmatch(text)
	if found == nil {
		return snippetRow{}, false
	}
	return snippetRow{number(found[1]), found[2], strings.TrimRight(found[3], " ")}, true
}

// rustSuggestions reads the help of the diagnostic that opens some output, and is about a line of f.
// It finds none if the file has changed since.
func (j *job) rustSuggestions(f *file, line int, output []string) []suggestion {
	var suggestions []suggestion
	var rows []snippetRow // of the snippet so far
	help, target, primary := "", f, true
	for i, text := range append(slices.Clip(output), "") {
		row, isRow := parseRow(text)
		if isRow && (row.line > 0 || row.text != "") {
			if primary && row.line == line && !strings.Contains(row.text, "...") && !f.shows(row) {
				return nil
			}
			if rows = append(rows, row); primary {
				suggestions = append(suggestions, f.inlineHelp(rows)...)
			}
			continue
		}
		if strings.TrimSpace(text) == "..." {
			continue
		}
		if help != "" && target != nil {
			suggestions = append(suggestions, target.verboseHelp(help, rows)...)
		}
		switch rows = nil; {
		case i > 0 && re(`^(?:$|error|warning)`).MatchString(text):
			return suggestions
		case re(`^(?:help|note):`).MatchString(text):
			help, target, primary = group(`^help: (.*)`, text), f, false
		case re(`^\s*(?:-->|:::) `).MatchString(text) && i > 1:
			target, primary = j.locate(group(`(?:-->|:::) (.+?):\d+:\d+`, text)), false
		}
	}
	return suggestions
}

// shows reports whether a row is the file's line. The gutter of a multi-line span may stand before it.
func (f *file) shows(row snippetRow) bool {
	return f.has(row.line) && strings.HasSuffix(squeeze(row.text), squeeze(f.line(row.line)))
}

// inlineHelp reads "^^^ help: ..." in the newest row of a snippet.
func (f *file) inlineHelp(rows []snippetRow) []suggestion {
	label := rows[len(rows)-1]
	before, help, found := strings.Cut(label.text, "help: ")
	source := len(rows) - 1
	for source >= 0 && rows[source].line == 0 {
		source--
	}
	if !found || label.line > 0 || source < 0 || !f.shows(rows[source]) {
		return nil
	}
	// The label follows its underline, or hangs below the underline's start.
	column := len(strings.TrimRight(strings.TrimSuffix(before, " "), "^-"))
	if !strings.ContainsAny(before, "^-") {
		column = len(before)
	}
	line, shown := rows[source].line, []rune(rows[source].text)
	offset := f.end(line) - len(f.line(line)) + len(strings.TrimRight(f.line(line), " \t")) - len(string(shown[min(column, len(shown)):]))
	if offset < f.start(line) {
		return nil
	}
	if mark := group("^(?:add `([;,])` here|missing `([;,])`)$", help); mark != "" {
		return []suggestion{{help: help, file: f, edits: []edit{insert(offset, mark)}}}
	}
	underline := rows[source+1].text
	word, replacement := group(`^(\w+)`, f.text[offset:f.end(line)]), group(": `([^`]+)`$", help)
	if word == "" || replacement == "" || len(group(`^(\^+|-+)`, underline[min(column, len(underline)):])) != len(word) {
		return nil
	}
	return []suggestion{{help: help, file: f, edits: []edit{{offset, offset + len(word), replacement}}}}
}

// verboseHelp reads a help that shows the changed lines. Its rows count lines as they will be.
func (f *file) verboseHelp(help string, rows []snippetRow) []suggestion {
	s := suggestion{help: help, file: f}
	added := 0
	for i, row := range rows {
		line := row.line - added
		marked := i+1 < len(rows) && rows[i+1].line == 0 && re(`^[ +~]+$`).MatchString(rows[i+1].text)
		switch {
		case row.line == 0 || row.kind == "|" && !marked:
		case row.kind != "-" && re(placeholder).MatchString(row.text) && !re(placeholder).MatchString(f.line(max(1, row.line))):
			return nil
		case row.kind == "-":
			if !f.shows(row) {
				return nil
			}
			s.edits = append(s.edits, edit{f.start(row.line), f.start(row.line + 1), ""})
			added--
		case row.kind == "+" && i > 0 && rows[i-1].kind == "-":
			s.edits[len(s.edits)-1] = f.replaceLine(rows[i-1].line, row.text)
			added++
		case line < 1 || line > f.lineCount()+1:
			return nil
		case row.kind == "+":
			s.edits = append(s.edits, f.insertLines(line, f.indentLike(line, row.text)))
			added++
		default:
			s.edits = append(s.edits, f.replaceLine(line, row.text))
		}
	}
	if len(s.edits) == 0 {
		return nil
	}
	if len(s.edits) == 1 && s.edits[0].from == s.edits[0].to {
		s.imports = group(`^\s*use ([\w:]+);\s*$`, s.edits[0].text)
	}
	return []suggestion{s}
}

func (f *file) replaceLine(line int, shown string) edit {
	return edit{f.start(line), f.end(line), f.indentLike(line, shown)}
}

// indentLike restores the tabs that rustc shows as four spaces.
func (f *file) indentLike(line int, shown string) string {
	if !strings.HasPrefix(f.line(line), "\t") {
		return shown
	}
	indent := indentation(shown)
	return strings.ReplaceAll(indent, "    ", "\t") + shown[len(indent):]
}
