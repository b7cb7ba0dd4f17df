package inquiry

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/diff"
	"exitzero/stages/integrity"
	"exitzero/stages/llm/tools"
	"exitzero/stages/mask"
)

const (
	maxNamesSought = 16
	maxUnderTest   = 4
	// maxBodyLines is how far a function is read in search of what it calls.
	maxBodyLines = 40
	// learntBytes is how much of a text is searched for secrets that stand elsewhere without their names.
	learntBytes = 32 << 10
)

// place is a line whose surroundings go into the first prompt.
type place struct {
	file   *tools.File
	line   int
	inTest bool
	// underTest marks the definition of name, which the failing test reaches.
	underTest bool
	name      string
}

// gather reads the source for the first prompt.
func gather(ctx context.Context, project tools.Project, failure *pipeline.Failure) brief {
	g := gatherer{project: project}
	for _, source := range failure.Sources {
		if file, err := project.Open(ctx, source.Path); err == nil {
			g.add(place{file: file, line: source.Line, inTest: integrity.IsTest(source.Path)})
		}
	}
	if len(g.places) == 0 && failure.Test != "" {
		g.addTest(ctx, failure.Test)
	}
	// A failed assertion's trace ends in the test, and names none of the code that is wrong.
	if len(g.places) > 0 && (g.places[0].inTest || failure.Diagnosis.Category == rules.TestFailure || strings.Contains(strings.ToLower(failure.Cause), "assert")) {
		g.addCodeUnderTest(ctx, g.places[0])
	}
	for _, rejected := range failure.Rejected {
		g.addPatched(ctx, rejected.PatchDiff)
	}
	for _, line := range failure.Excerpt {
		mask.Learn(line.Text[:min(len(line.Text), learntBytes)])
	}
	b := brief{failure: failure, places: g.places}
	var paths []string
	for _, p := range g.places {
		paths = append(paths, p.file.Path)
		mask.Learn(p.file.Content[:min(len(p.file.Content), learntBytes)])
	}
	if b.gitDiff = project.Changes(ctx, paths); len(paths) == 0 {
		b.files = project.Visible(ctx, filesListed, func(name string) bool { return strings.Count(name, "/") < 2 && name[0] != '.' })
	}
	return b
}

type gatherer struct {
	project   tools.Project
	places    []place
	underTest int
}

// add keeps one copy of each file, and reports whether the place is new.
func (g *gatherer) add(p place) bool {
	for _, known := range g.places {
		if known.file.Path == p.file.Path {
			if p.file = known.file; known.line == p.line {
				return false
			}
		}
	}
	g.places = append(g.places, p)
	return true
}

// addPatched shows the files of an earlier attempt again, which a tool may have found.
func (g *gatherer) addPatched(ctx context.Context, patch string) {
	changes, _ := diff.Parse(patch) // the fix may have been a command
	for _, change := range changes[:min(len(changes), maxUnderTest)] {
		file, err := g.project.Open(ctx, g.project.Name(change.From))
		if err != nil {
			continue
		}
		line := 1
		if after, err := change.Apply([]byte(file.Content)); err == nil {
			if blocks := diff.Compare([]byte(file.Content), after); len(blocks) > 0 {
				line = blocks[0].OldLine
			}
		}
		g.add(place{file: file, line: line, inTest: integrity.IsTest(file.Path)})
	}
}

// addTest finds a test that the log names without a place, as in "tests/a.py::Cart::test_sum[1]" or "TestSum/empty".
func (g *gatherer) addTest(ctx context.Context, test string) {
	for _, hit := range g.project.Definitions(ctx, integrity.IsTest, identifier().FindAllString(test, maxNamesSought)...) {
		if name := definedAt(hit); strings.HasPrefix(strings.ToLower(name), "test") {
			body := linesAfter(place{file: hit.File, line: hit.Line})
			g.add(place{file: hit.File, line: hit.Line + max(len(body), 1) - 1, inTest: true})
			return
		}
	}
}

func definedAt(hit tools.Hit) string { return tools.DefinedName(hit.File.Lines[hit.Line-1]) }

// addCodeUnderTest follows a test's calls two steps. It searches the whole project only if the files
// that the test points to define nothing that it uses.
func (g *gatherer) addCodeUnderTest(ctx context.Context, test place) {
	names := usedNames(linesBefore(test))
	callees := g.addDefinitions(ctx, test.file, names, 1)
	if len(callees) == 0 {
		callees = g.addDefinitions(ctx, test.file, names, 0)
	}
	for _, callee := range callees {
		g.addDefinitions(ctx, callee.file, usedNames(linesAfter(callee)), 1)
	}
}

// addDefinitions adds the closest definition of each name, outside tests and at least so close to a file.
func (g *gatherer) addDefinitions(ctx context.Context, from *tools.File, names []string, leastClose int) []place {
	if len(names) == 0 || g.underTest == maxUnderTest {
		return nil
	}
	closeness := closenessTo(from)
	hits := g.project.Definitions(ctx, func(file string) bool {
		return tools.SameLanguage(from.Path, file) && closeness(file) >= leastClose && !integrity.IsTest(file)
	}, names...)
	var added []place
	for _, name := range names {
		candidates := slices.DeleteFunc(slices.Clone(hits), func(hit tools.Hit) bool { return definedAt(hit) != name })
		if len(candidates) == 0 || len(candidates) > 1 && leastClose == 0 || g.underTest == maxUnderTest {
			continue
		}
		best := slices.MaxFunc(candidates, func(a, b tools.Hit) int { return closeness(a.File.Path) - closeness(b.File.Path) })
		if p := (place{file: best.File, line: best.Line, underTest: true, name: name}); g.add(p) {
			added = append(added, p)
			g.underTest++
		}
	}
	return added
}

// closenessTo scores how likely a file is to hold the definitions that another uses.
func closenessTo(from *tools.File) func(file string) int {
	mentioned := map[string]bool{}
	for word := range strings.FieldsFuncSeq(from.Content, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }) {
		mentioned[word] = true
	}
	fromDir, fromName := path.Split(from.Path)
	return func(file string) int {
		dir, name := path.Split(file)
		module, _, _ := strings.Cut(name, ".")
		score := 0
		// The weakest sign comes first.
		for rank, holds := range []bool{mentioned[path.Base(dir)], dir == fromDir, mentioned[module], strings.Contains(fromName, module), file == from.Path} {
			if holds {
				score += rank + 1
			}
		}
		return score
	}
}

// linesBefore gives the lines of a statement and then those above it in its function, nearest first.
func linesBefore(p place) []string {
	at := min(max(p.line, 1), len(p.file.Lines)) - 1
	lines := []string{p.file.Lines[at]}
	for below := at + 1; below < min(len(p.file.Lines), at+maxBodyLines) && indent(p.file.Lines[below]) > indent(lines[0]); below++ {
		lines = append(lines, p.file.Lines[below])
	}
	for above := at - 1; above >= max(0, at-maxBodyLines) && indent(p.file.Lines[above+1]) != 0; above-- {
		lines = append(lines, p.file.Lines[above])
	}
	return lines
}

// linesAfter gives a definition's first line and its indented body.
func linesAfter(p place) []string {
	lines := p.file.Lines[p.line-1 : min(len(p.file.Lines), p.line+maxBodyLines)]
	if end := slices.IndexFunc(lines[1:], func(line string) bool { return indent(line) >= 0 && indent(line) <= indent(lines[0]) }); end >= 0 {
		return lines[:end+1]
	}
	return lines
}

// indent is -1 for a blank line.
func indent(line string) int {
	return strings.IndexFunc(line, func(r rune) bool { return r != ' ' && r != '\t' })
}

var identifier = rules.LazyRegexp(`[A-Za-z_$][\w$]*`)

// scaffolding is the names that tests and languages supply, which are not worth a search.
var scaffolding = strings.Fields(`if for while switch return func function def catch len int str list dict set range print
	append make new require expect it test describe equal deepEqual strictEqual deepStrictEqual ok toBe toEqual
	raises approx Errorf Fatalf Error Fatal Run Equal DeepEqual Sprintf True False None`)

// usedNames lists what the lines call or construct, and then their constants and properties.
func usedNames(lines []string) []string {
	var called, others []string
	for _, line := range lines {
		line = line[:min(len(line), logLineBytes)]
		for _, at := range identifier().FindAllStringIndex(line, -1) {
			name := line[at[0]:at[1]]
			switch {
			case len(name) < 2, slices.Contains(scaffolding, name), strings.HasPrefix(name, "assert"),
				slices.Contains(called, name), name == tools.DefinedName(line):
			case strings.HasPrefix(line[at[1]:], "("), strings.HasPrefix(line[at[1]:], "{"):
				called = append(called, name)
			case name == strings.ToUpper(name), strings.HasSuffix(line[:at[0]], "."):
				others = append(others, name)
			}
		}
	}
	names := slices.Concat(called, others)
	return names[:min(len(names), maxNamesSought)]
}
