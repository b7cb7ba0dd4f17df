package inquiry

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/integrity"
	"exitzero/stages/llm/tools"
)

const (
	maxNamesSought = 16
	maxUnderTest   = 4
	// maxBodyLines is how far a function is read in search of what it calls.
	maxBodyLines = 40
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
		test := g.places[0]
		for _, callee := range g.addDefinitions(ctx, test.file, linesBefore(test)) {
			g.addDefinitions(ctx, callee.file, linesAfter(callee))
		}
	}
	b := brief{failure: failure, places: g.places}
	var paths []string
	for _, p := range g.places {
		paths = append(paths, p.file.Path)
	}
	if b.gitDiff = project.Diff(ctx, paths); len(paths) == 0 {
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

// addTest finds a test that the log names without a place, as in "tests/a.py::Cart::test_sum[1]" or "TestSum/empty".
func (g *gatherer) addTest(ctx context.Context, test string) {
	for _, hit := range g.project.Definitions(ctx, "", identifier().FindAllString(test, maxNamesSought)...) {
		if name := definedAt(hit); strings.HasPrefix(strings.ToLower(name), "test") && integrity.IsTest(hit.File.Path) {
			body := linesAfter(place{file: hit.File, line: hit.Line})
			g.add(place{file: hit.File, line: hit.Line + max(len(body), 1) - 1, inTest: true})
			return
		}
	}
}

func definedAt(hit tools.Hit) string { return tools.DefinedName(hit.File.Lines[hit.Line-1]) }

// addDefinitions adds the definitions, outside tests, of the names that some lines of a file use.
func (g *gatherer) addDefinitions(ctx context.Context, from *tools.File, lines []string) []place {
	names := usedNames(lines)
	if len(names) == 0 || g.underTest == maxUnderTest {
		return nil
	}
	hits := g.project.Definitions(ctx, from.Path, names...)
	var added []place
	for _, name := range names {
		var best tools.Hit
		bestScore, candidates := -1, 0
		for _, hit := range hits {
			if definedAt(hit) != name || integrity.IsTest(hit.File.Path) {
				continue
			}
			candidates++
			if score := closeness(from, hit.File.Path); score > bestScore {
				best, bestScore = hit, score
			}
		}
		if bestScore <= 0 && candidates != 1 || g.underTest == maxUnderTest {
			continue
		}
		if p := (place{file: best.File, line: best.Line, underTest: true, name: name}); g.add(p) {
			added = append(added, p)
			g.underTest++
		}
	}
	return added
}

// closeness scores how likely a file is to be the one whose definitions another uses.
func closeness(from *tools.File, file string) int {
	dir := path.Dir(file)
	module := strings.TrimSuffix(path.Base(file), path.Ext(file))
	score := 0
	for points, holds := range []bool{
		dir != "." && strings.Contains(from.Content, path.Base(dir)),
		dir == path.Dir(from.Path),
		strings.Contains(from.Content, module),
		strings.Contains(path.Base(from.Path), module),
		file == from.Path,
	} {
		if holds {
			score += points + 1
		}
	}
	return score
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

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z_$][\w$]*`) })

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
