package fixer

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"exitzero/rules"
	"exitzero/stages/deps"
)

// command makes a Fix that runs argv in dir. The explanation's %s is the command.
func command(dir string, argv []string, explanation string) *Fix {
	text := Quote(argv)
	if text == "" {
		return nil
	}
	return &Fix{Command: text, Dir: dir, Explanation: fmt.Sprintf(explanation, "`"+text+"`")}
}

// Quote writes argv as a shell command, or returns "" if a shell cannot say it.
func Quote(argv []string) string {
	words := make([]string, len(argv))
	for i, argument := range argv {
		var err error
		if words[i], err = syntax.Quote(argument, syntax.LangPOSIX); err != nil {
			return ""
		}
	}
	return strings.Join(words, " ")
}

// Operand writes a path of the tree for a command that runs in dir, so that it cannot pass for an option.
func Operand(dir, name string) string {
	relative, _ := filepath.Rel(dir, name) // both are relative to the root
	if strings.HasPrefix(relative, "-") {
		return "./" + filepath.ToSlash(relative)
	}
	return filepath.ToSlash(relative)
}

// shellFix fills in the pattern's own command, and looks for what in the project bears it out.
func (j *job) shellFix() *Fix {
	fix := &Fix{Command: expand(j.Failure.Pattern.ShellFix, j.Failure.Captures), Dir: j.workDir()}
	words := strings.Fields(fix.Command)
	if len(words) == 0 {
		return nil
	}
	if f := j.read(j.Failure.FilePath); f != nil {
		fix.because(f.path, "the failure lies in this file of the project")
	}
	for _, word := range words {
		if name := path.Join(fix.Dir, strings.Trim(word, `'"`)); j.read(name) != nil {
			fix.because(name, "the command names this file of the project")
		}
	}
	ecosystem := cmp.Or(managers()[words[0]].ecosystem, deps.Ecosystem(j.Failure.Pattern.Language))
	if project := deps.Find(j.Tree, fix.Dir, ecosystem); project != nil {
		fix.because(project.Manifests[0], "the project is managed with %s", project.Manager)
	}
	return fix
}

// expand fills in a pattern's shell_fix so that each capture stays within one argument.
// It returns "" if a capture is missing, would become an option or cannot be quoted.
func expand(template string, captures rules.Captures) string {
	const mark = "\x00"
	if slices.ContainsFunc(groups(`\{(\w+)\}`, template), func(name string) bool { return captures[name] == "" }) {
		return ""
	}
	marked := rules.Captures{}
	for name, text := range captures {
		if text != "" {
			marked[name] = mark + name + mark
		}
	}
	var out strings.Builder
	open := "" // the template's own quote at this point
	for i, part := range strings.Split(marked.Expand(template), mark) {
		if i%2 == 0 {
			out.WriteString(part)
			open = quoteAfter(part, open)
			continue
		}
		quoted, err := syntax.Quote(captures[part], syntax.LangPOSIX)
		if err != nil || strings.HasPrefix(captures[part], "-") && re(`(?:^|\s)["']*$`).MatchString(out.String()) {
			return ""
		}
		out.WriteString(open + quoted + open)
	}
	return out.String()
}

// quoteAfter gives the shell quote that is open after text, given the one open before it.
func quoteAfter(text, open string) string {
	for i := 0; i < len(text); i++ {
		switch char := text[i : i+1]; {
		case char == `\` && open != "'":
			i++
		case char == open:
			open = ""
		case open == "" && (char == "'" || char == `"`):
			open = char
		}
	}
	return open
}
