package repair

import (
	"cmp"
	"os/exec"
	"path"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/deps"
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
	own, end := s.reporters(f), s.LogEnd.text()
	runners := slices.DeleteFunc(slices.Clone(s.Editor.Rules.Tools()), func(tool *rules.Tool) bool {
		return !tool.TestRunner || slices.Contains(own, tool) ||
			!slices.ContainsFunc(own, func(builder *rules.Tool) bool { return slices.Equal(builder.Markers, tool.Markers) }) || !tool.Reported("", end)
	})
	return append(runners, own...)
}

func excerpt(f *pipeline.Failure) string {
	var text strings.Builder
	for _, line := range f.Excerpt {
		text.WriteString(line.Text + "\n")
	}
	return cmp.Or(text.String(), f.Cause+"\n")
}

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
			if judged := s.guard.Check(template, dir); judged.Decision.Verdict == rules.Allow && s.installed(judged.Argv[0], dir) {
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

func (s *Session) installed(program, dir string) bool {
	if strings.Contains(program, "/") && !path.IsAbs(program) {
		program = s.Editor.Abs(path.Join(dir, program))
	}
	_, err := exec.LookPath(program)
	return err == nil
}
