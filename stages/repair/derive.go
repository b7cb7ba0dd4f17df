package repair

import (
	"cmp"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/deps"
	"exitzero/stages/fixer"
	"exitzero/stages/proc"
)

// reporters lists the tools that recognise a failure as theirs.
func (s *Session) reporters(f *pipeline.Failure) []*rules.Tool {
	lines := excerpt(f)
	return slices.DeleteFunc(slices.Clone(s.Editor.Rules.Tools()), func(tool *rules.Tool) bool { return !tool.Reported(f.Tool, lines) })
}

// provers lists the tools whose commands may prove a fix. A test runner that built the same project and
// signs the log's end comes first: a build alone would pass while the user's tests still fail.
func (s *Session) provers(f *pipeline.Failure) []*rules.Tool {
	own, end := s.reporters(f), s.Piped.end()
	if len(own) == 0 { // such as a script's failure under make
		return slices.DeleteFunc(slices.Clone(s.Editor.Rules.Tools()), func(tool *rules.Tool) bool { return !tool.Reported("", end) })
	}
	runners := slices.DeleteFunc(slices.Clone(s.Editor.Rules.Tools()), func(tool *rules.Tool) bool {
		return !tool.TestRunner || slices.Contains(own, tool) ||
			!slices.ContainsFunc(own, func(builder *rules.Tool) bool { return slices.Equal(builder.Markers, tool.Markers) }) || !tool.Reported("", end)
	})
	return append(runners, own...)
}

func excerpt(f *pipeline.Failure) string { return cmp.Or(pipeline.TextOf(f.Excerpt), f.Cause+"\n") }

// derive lists the commands that may reproduce a failure from a piped log. They come from tool records
// alone, are installed here, and pass the command rules.
func (s *Session) derive(f *pipeline.Failure) []proc.Command {
	var commands []proc.Command
	for _, tool := range s.provers(f) {
		dir, found := s.markedFolder(f, tool.Markers)
		if !found && !slices.Contains(tool.Markers, ".") {
			continue
		}
		for _, template := range tool.Validate {
			if strings.Contains(template, namedFiles) {
				template = strings.ReplaceAll(template, namedFiles, s.reportedFiles(f.Tool, dir))
			}
			if judged := s.guard.Check(template, dir); judged.Decision.Verdict == rules.Allow && s.canRun(judged.Argv, dir) {
				commands = append(commands, proc.Command{Argv: judged.Argv, Dir: s.Editor.Abs(dir), Timeout: s.Timeout})
			}
		}
	}
	return commands
}

// markedFolder finds the nearest folder with a marker, from the failure's file upwards. A tool with no
// markers runs in the current folder.
func (s *Session) markedFolder(f *pipeline.Failure, markers []string) (dir string, found bool) {
	start := s.Dir
	if f.FilePath != "" && s.Editor.Exists(f.FilePath) {
		start = path.Dir(f.FilePath)
	}
	for _, dir := range deps.Upwards(start) {
		if slices.ContainsFunc(markers, func(marker string) bool { return marker != "." && s.Editor.Exists(path.Join(dir, marker)) }) {
			return dir, true
		}
	}
	return s.Dir, len(markers) == 0
}

// namedFiles in a template keeps a formatter's proof, and so its later fixes, to the files that failed.
const namedFiles = "{files}"

// reportedFiles gives, as operands, the project's files in which a tool's failures lie or that their fixes
// name. Unless those are sure to be all that the log names, it gives the whole folder.
func (s *Session) reportedFiles(tool, dir string) string {
	logged := s.logged()
	if len(logged) == 0 || len(logged) >= MaxFollowed {
		return "."
	}
	var operands []string
	for _, f := range slices.Concat(s.run.Failures, logged) {
		if f.Tool != tool {
			continue
		}
		if !s.Editor.Exists(f.FilePath) || f.FilePath == "" {
			return "."
		}
		operands = append(operands, fixer.Operand(dir, f.FilePath))
		if p := (&proposal{fix: fixOf(&f.Diagnosis), failure: f}); p.command != "" {
			s.examineCommand(p)
			for _, target := range p.targets {
				operands = append(operands, fixer.Operand(dir, target.Path))
			}
		}
	}
	slices.Sort(operands)
	return cmp.Or(fixer.Quote(slices.Compact(operands)), ".")
}

// canRun reports whether a command's program is installed and, for make, whether its target exists.
func (s *Session) canRun(argv []string, dir string) bool {
	program := argv[0]
	if program == "make" && len(argv) == 2 {
		makefile, _ := s.Editor.ReadFile(path.Join(dir, "Makefile"))
		if !regexp.MustCompile(`(?m)^(?:[^\s:=#]+ +)*` + regexp.QuoteMeta(argv[1]) + `(?: +[^\s:=#]+)* *:(?:[^=]|$)`).Match(makefile) {
			return false
		}
	}
	if strings.Contains(program, "/") && !path.IsAbs(program) {
		program = s.Editor.Abs(path.Join(dir, program))
	}
	_, err := exec.LookPath(program)
	return err == nil
}
