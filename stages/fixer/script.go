package fixer

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/diff"
)

func (f *file) isScript() bool {
	return strings.HasPrefix(f.text, "#!") || slices.Contains([]string{".sh", ".bash"}, path.Ext(f.path))
}

// executable sets the executable bit of a script that lacks it.
func (j *job) executable() *Fix {
	f := j.locate(j.capture("script"))
	if j.capture("script") == "" && re(`subprocess\.py|\bexec[lv]`).MatchString(pipeline.TextOf(j.Failure.Excerpt)) {
		f = j.locate(j.capture("path")) // Python says the same of a file that it may not start and one that it may not read
	}
	if f == nil || !f.isScript() || runtime.GOOS == "windows" {
		return nil
	}
	info, err := j.Tree.Stat(f.path)
	if err != nil || info.Mode()&0o100 != 0 {
		return nil
	}
	// A script that came from Windows has both faults, and neither cure alone could be proved.
	if strings.HasSuffix(f.text[:f.start(2)], "\r\n") {
		fix := f.withoutCR()
		fix.Patch = diff.MakeMode(f.path, info.Mode(), info.Mode()|0o100) + fix.Patch
		fix.Explanation += " Make it executable too."
		return fix
	}
	return command(".", []string{"chmod", "+x", Operand(".", f.path)}, "Run %s, and commit the new mode.").
		because(f.path, "it is a script, and its mode is %v", info.Mode())
}

// lineEnds converts a script from CRLF to LF.
func (j *job) lineEnds() *Fix {
	var f *file
	if named := cmp.Or(j.capture("script"), j.capture("command"), j.capture("file")); named != "" {
		f = j.locate(named)
	} else {
		f = j.unnamedScript(group(`env: .?([\w.]+)\\r`, j.Failure.Cause))
	}
	if f == nil || !f.isScript() && f.path != j.Failure.FilePath {
		return nil
	}
	return f.withoutCR()
}

func (f *file) withoutCR() *Fix {
	return f.rewrite(strings.ReplaceAll(f.text, "\r\n", "\n"),
		"Convert %s from CRLF (\\r\\n) to LF line ends, and keep it so with `eol=lf` in .gitattributes.", f.path).
		because(f.path, "%d of its lines end in CRLF", strings.Count(f.text, "\r\n"))
}

// unnamedScript finds the script with CRLF when the message names none: env names only the
// interpreter, and a CR within a shell's message hides what came before it.
func (j *job) unnamedScript(interpreter string) *file {
	ending := interpreter + "\r\n"
	scripts := j.search(func(name string) bool {
		return slices.Contains([]string{"", ".sh", ".bash", ".py", ".js", ".mjs", ".rb", ".pl"}, path.Ext(name))
	}, ending)
	scripts = slices.DeleteFunc(scripts, func(f *file) bool { return !f.isScript() || !strings.HasSuffix(f.text[:f.start(2)], ending) })
	if len(scripts) > 1 {
		mentions := strings.Join(j.Commands, "\n") + "\n" + j.outputText()
		scripts = slices.DeleteFunc(scripts, func(f *file) bool { return len(wordOffsets(mentions, path.Base(f.path), 0, len(mentions))) == 0 })
	}
	if len(scripts) != 1 {
		return nil
	}
	return scripts[0]
}

// makeTab indents with a tab the reported recipe, and every other that make would refuse next.
func (j *job) makeTab() *Fix {
	f := j.place()
	if f == nil || strings.Contains(f.text, ".RECIPEPREFIX") {
		return nil
	}
	var edits []edit
	cured := false
	for _, lines := range f.spacedRecipes() {
		reported := slices.Contains(lines, j.Failure.LineNumber)
		cured = cured || reported
		// A line with =, : or a leading $ may be an indented assignment, rule or call.
		if reported || slices.ContainsFunc(lines, func(n int) bool { return re(`^\s*[^\s$=:][^=:]*$`).MatchString(f.line(n)) }) {
			for _, n := range lines {
				edits = append(edits, edit{f.start(n), f.start(n) + len(indentation(f.line(n))), "\t"})
			}
		}
	}
	if !cured {
		return nil
	}
	return f.patch(edits, "Indent the recipe lines with a tab in place of spaces.").
		because(f.path, "line %d follows a rule and starts with spaces", j.Failure.LineNumber)
}

// spacedRecipes lists, for each rule of a Makefile, the lines under it that start with a space.
func (f *file) spacedRecipes() [][]int {
	var recipes [][]int
	inRule, inDefine := false, false
	for n := 1; f.has(n); n++ {
		line := f.line(n)
		switch {
		case inDefine || re(`^ *(?:(?:override|export) +)*define\s`).MatchString(line):
			inRule, inDefine = false, !re(`^\s*endef\b`).MatchString(line)
		case n > 1 && strings.HasSuffix(f.line(n-1), `\`), re(`^\t|^\s*(?:#|$|(?:ifn?eq|ifn?def|else|endif)(?:[\s(]|$))`).MatchString(line):
		case line[0] != ' ':
			if inRule = re(`^[^=:]+::?(?:[^=:]|$)`).MatchString(line); inRule {
				recipes = append(recipes, nil)
			}
		case inRule && !re(`^ +(?:-?include|(?:un)?export|override)\s|^ +\w+ +[:+?]?= `).MatchString(line), inRule && !f.endsRecipe(n):
			recipes[len(recipes)-1] = append(recipes[len(recipes)-1], n)
		}
	}
	return recipes
}

// endsRecipe reports whether a blank line or a conditional sets a line apart from the recipe above it.
func (f *file) endsRecipe(line int) bool {
	return re(`^\s*(?:$|ifn?eq|ifn?def|else)`).MatchString(f.line(line - 1))
}
