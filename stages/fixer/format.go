package fixer

import (
	"context"
	"go/format"
	"os/exec"
	"path"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/deps"
)

// formatter is a tool that can rewrite the files that it complained of.
type formatter struct {
	ecosystem deps.Ecosystem
	// check is how a command names the tool, and rewrite is what makes it write.
	check, rewrite string
	// names finds the files in the output; offer, if set, must be there too.
	names, offer string
	// lists matches the options with which the tool prints only names or a diff, and listed finds the files then.
	lists, listed string
}

var (
	black = formatter{ecosystem: deps.Python, check: "black", names: `(?m)^would reformat (.+)$`}

	ruffFormat = formatter{ecosystem: deps.Python, check: "ruff format",
		names: `(?m)^Would reformat: (.+)$|would be reformatted\n\s*--> (.+?):\d+:\d+|^(.+?):\d+:\d+: unformatted`,
		lists: `^--diff$`, listed: `(?m)^\+\+\+ (.+\.pyi?)$`}
	ruffCheck = formatter{ecosystem: deps.Python, check: "ruff check", rewrite: "--fix",
		names: `(?m)^(.+?):\d+:\d+: \S+ \[\*\]|^\S+ \[\*\] .*\n\s*--> (.+?):\d+:\d+`}

	prettier = formatter{ecosystem: deps.Node, check: "prettier", rewrite: "--write", names: `(?m)^\[warn\] (.+\.\w+)$`,
		lists: `^(?:-l|--list-different)$`, listed: `(?m)^(\S+\.\w+)$`}
	eslint = formatter{ecosystem: deps.Node, check: "eslint", rewrite: "--fix",
		names: `(?m)^(\S.*)\n\s+\d+:\d+ +(?:error|warning) `, offer: "potentially fixable with the `--fix` option"}

	gofmt = formatter{ecosystem: deps.Go, check: "gofmt", rewrite: "-w",
		names: `(?m)^diff (?:-u )?\S+\.orig (\S+\.go)$|^(\S+\.go):\d+.*\(gofmt\)$|(?:^|: )\s*([\w./-]+\.go)$`}
	rustfmt = formatter{ecosystem: deps.Rust, check: "rustfmt", names: `(?m)^Diff in (?:\\\\\?\\)?(.+\.rs)(?::| at line )\d+:`}
)

func (t formatter) fix(j *job) *Fix {
	files := j.locateAll(groups(t.names, j.outputText()))
	if len(files) == 0 {
		files = t.listing(j)
	}
	if len(files) == 0 || !strings.Contains(j.outputText(), t.offer) {
		return nil
	}
	dir, argv := j.workDir(), strings.Fields(t.check+" "+t.rewrite)
	argv = slices.Concat(j.program(t.ecosystem, argv[0], path.Dir(files[0].path)), argv[1:], t.options(j, files[0]))
	for _, f := range files {
		argv = append(argv, Operand(dir, f.path))
	}
	fix := command(dir, argv, "Run %s.")
	for _, f := range files {
		fix.because(f.path, "the tool names this file, and it is in the project")
	}
	return fix
}

func (j *job) locateAll(mentions []string) []*file {
	var files []*file
	for _, mention := range distinct(mentions) {
		if f := j.locate(mention); f != nil {
			files = append(files, f)
		}
	}
	return files
}

// Unformatted knows a format check that prints bare file names, a bare diff or nothing, which no pattern
// can know by its output. It gives the id of the pattern to use and the first file, or two empty strings.
func Unformatted(ctx context.Context, request Request) (pattern, name string) {
	j := newJob(ctx, request)
	for _, known := range []struct {
		pattern string
		formatter
	}{{"gofmt-list", gofmt}, {"prettier-format", prettier}, {"ruff-format", ruffFormat}} {
		if files := known.listing(j); len(files) > 0 {
			return known.pattern, files[0].path
		}
	}
	return "", ""
}

// listing finds the files that such a check failed for.
func (t formatter) listing(j *job) []*file {
	if t == gofmt {
		return j.gofmtListing()
	}
	if t.lists == "" || !slices.ContainsFunc(j.arguments(t.check), re(t.lists).MatchString) {
		return nil
	}
	return j.locateAll(groups(t.listed, j.outputText()))
}

// gofmtListing finds the unformatted files among those that a failure lists, or else those that its
// `gofmt -l` was given.
func (j *job) gofmtListing() []*file {
	files := j.locateAll(groups(`(?m)^([\w./-]+\.go)$`, pipeline.TextOf(j.Failure.Excerpt)))
	if arguments := j.arguments(gofmt.check); len(files) == 0 && slices.Contains(arguments, "-l") {
		operands := slices.DeleteFunc(arguments, func(word string) bool { return !re(`^[\w.][\w./-]*$`).MatchString(word) })
		if len(operands) == 0 { // a variable, a glob or xargs gives the files
			operands = []string{"."}
		}
		files = j.search(func(name string) bool {
			return path.Ext(name) == ".go" && !re(`(?:^|/)(?:vendor|testdata)/`).MatchString(name) &&
				slices.ContainsFunc(operands, func(operand string) bool {
					return slices.Contains(deps.Upwards(name), path.Join(j.workDir(), operand))
				})
		}, "")
	}
	return slices.DeleteFunc(files, func(f *file) bool { return gofmtOf(f.text) == f.text })
}

// options repeats those of the check's options that decide the style, and adds what the check implied.
func (t formatter) options(j *job, first *file) []string {
	var options []string
	style, arguments := styleOptions()[strings.ReplaceAll(t.check, " ", "-")], j.arguments(t.check)
	for i, word := range arguments {
		name, _, joined := strings.Cut(word, "=")
		switch takesValue := slices.Contains(style, name+"="); {
		case slices.Contains(style, word), takesValue && joined:
			options = append(options, word)
		case takesValue && i+1 < len(arguments):
			options = append(options, word, arguments[i+1])
		}
	}
	switch {
	case len(options) > 0:
	case t == rustfmt:
		if project := deps.Find(j.Tree, path.Dir(first.path), deps.Rust); project != nil && project.Edition != "" {
			return []string{"--edition", project.Edition}
		}
	case t == gofmt && gofmtOf(first.text) == first.text:
		return []string{"-s"}
	}
	return options
}

// gofmtOf leaves a file that does not parse as it is.
func gofmtOf(text string) string {
	formatted, err := format.Source([]byte(text))
	if err != nil {
		return text
	}
	return string(formatted)
}

// program prefers the project's own copy of a tool, as its version decides what the right format is.
func (j *job) program(ecosystem deps.Ecosystem, name, near string) []string {
	if own := j.ownProgram(ecosystem, name, near); own != "" {
		return []string{Operand(j.workDir(), own)}
	}
	if _, err := exec.LookPath(name); err != nil && ecosystem == deps.Python {
		return []string{systemPython(), "-m", name}
	}
	return []string{name}
}

// ownProgram finds a program in the project's environment, or returns "".
func (j *job) ownProgram(ecosystem deps.Ecosystem, name, near string) string {
	var folders []string
	switch ecosystem {
	case deps.Python:
		if environment := deps.PythonEnvironment(j.Tree, near); environment != "" {
			folders = []string{path.Join(environment, "bin"), path.Join(environment, "Scripts")}
		}
	case deps.Node:
		for _, dir := range deps.Upwards(near) {
			folders = append(folders, path.Join(dir, "node_modules", ".bin"))
		}
	}
	for _, folder := range folders {
		// Listed, not opened: an environment's python is a link out of the root.
		for _, entry := range j.list(folder) {
			if entry == name || entry == name+".exe" {
				return path.Join(folder, entry)
			}
		}
	}
	return ""
}
