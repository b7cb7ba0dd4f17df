package fixer

import (
	"context"
	"go/format"
	"os/exec"
	"path"
	"slices"
	"strings"

	"exitzero/stages/deps"
)

// formatter is a tool that can rewrite the files that it complained of.
type formatter struct {
	ecosystem deps.Ecosystem
	// argv comes before the files.
	argv string
	// names finds those files in the output; offer, if set, must be there too.
	names, offer string
}

var (
	black = formatter{ecosystem: deps.Python, argv: "black", names: `(?m)^would reformat (.+)$`}

	ruffFormat = formatter{ecosystem: deps.Python, argv: "ruff format",
		names: `(?m)^Would reformat: (.+)$|would be reformatted\n\s*--> (.+?):\d+:\d+|^(.+?):\d+:\d+: unformatted`}
	ruffCheck = formatter{ecosystem: deps.Python, argv: "ruff check --fix",
		names: `(?m)^(.+?):\d+:\d+: \S+ \[\*\]|^\S+ \[\*\] .*\n\s*--> (.+?):\d+:\d+`}

	prettier = formatter{ecosystem: deps.Node, argv: "prettier --write", names: `(?m)^\[warn\] (.+\.\w+)$`}
	eslint   = formatter{ecosystem: deps.Node, argv: "eslint --fix",
		names: `(?m)^(\S.*)\n\s+\d+:\d+ +(?:error|warning) `, offer: "potentially fixable with the `--fix` option"}

	gofmt = formatter{ecosystem: deps.Go, argv: "gofmt -w",
		names: `(?m)^diff (?:-u )?\S+\.orig (\S+\.go)$|^(\S+\.go):\d+.*\(gofmt\)$|(?:^|: )\s*([\w./-]+\.go)$`}
	rustfmt = formatter{ecosystem: deps.Rust, argv: "rustfmt", names: `(?m)^Diff in (?:\\\\\?\\)?(.+\.rs)(?::| at line )\d+:`}
)

func (t formatter) fix(j *job) *Fix {
	output := j.outputText()
	var files []*file
	for _, name := range distinct(groups(t.names, output)) {
		if f := j.locate(name); f != nil {
			files = append(files, f)
		}
	}
	if len(files) == 0 && t == gofmt {
		files = j.gofmtListing()
	}
	if len(files) == 0 || !strings.Contains(output, t.offer) {
		return nil
	}
	dir, argv := j.workDir(), strings.Fields(t.argv)
	argv = slices.Concat(j.program(t.ecosystem, argv[0], path.Dir(files[0].path)), argv[1:], j.formatOptions(t.ecosystem, files))
	for _, f := range files {
		argv = append(argv, operand(dir, f.path))
	}
	fix := command(dir, argv, "Run %s.")
	for _, f := range files {
		fix.because(f.path, "the tool names this file, and it is in the project")
	}
	return fix
}

// Unformatted names a Go file that makes a check built on `gofmt -l` fail, or returns "". Such a check
// prints bare file names or nothing, so no pattern can know it by its output.
func Unformatted(ctx context.Context, request Request) string {
	if files := newJob(ctx, request).gofmtListing(); len(files) > 0 {
		return files[0].path
	}
	return ""
}

// gofmtListing finds the unformatted files among those that a failure lists, or else those that its
// `gofmt -l` was given.
func (j *job) gofmtListing() []*file {
	shown := strings.Join(j.Argv, " ") + "\n" + textOf(j.Failure.Excerpt)
	var files []*file
	if listed := groups(`(?m)^([\w./-]+\.go)$`, shown); len(listed) > 0 {
		for _, name := range distinct(listed) {
			files = append(files, j.locate(name))
		}
	} else if operands := strings.Fields(group(`\bgofmt(?: -s)? -s?ls?(?: -s)?((?: [\w./][\w./-]*)+)`, shown)); len(operands) > 0 {
		files = j.search(func(name string) bool {
			return path.Ext(name) == ".go" && slices.ContainsFunc(operands, func(operand string) bool {
				return slices.Contains(deps.Upwards(name), path.Join(j.workDir(), operand))
			})
		}, "")
	}
	return slices.DeleteFunc(files, func(f *file) bool { return f == nil || gofmtOf(f.text) == f.text })
}

// formatOptions gives what the check implied and the bare formatter would not know.
func (j *job) formatOptions(ecosystem deps.Ecosystem, files []*file) []string {
	switch ecosystem {
	case deps.Rust:
		if project := deps.Find(j.Tree, path.Dir(files[0].path), deps.Rust); project != nil && project.Edition != "" {
			return []string{"--edition", project.Edition}
		}
	case deps.Go:
		if re(`gofmt(?: -\w)* -s\b`).MatchString(strings.Join(j.Argv, " ")) || gofmtOf(files[0].text) == files[0].text {
			return []string{"-s"}
		}
	}
	return nil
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
		return []string{operand(j.workDir(), own)}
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
