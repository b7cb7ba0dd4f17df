package stages

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/worktree"
)

// maxFramesTried bounds the search through a deep recursion's frames.
const maxFramesTried = 30

type sourceSettings struct {
	Context  int `yaml:"context" doc:"lines to read on each side of a frame"`
	MaxFiles int `yaml:"max_frames" doc:"the most frames in the user's code to read"`
}

func (s *sourceSettings) Validate() error {
	if s.Context < 0 || s.MaxFiles < 1 {
		return errors.New("context must be 0 or more, and max_frames 1 or more")
	}
	return nil
}

func (e *Env) sourceStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "source", Doc: "finds the failure's place in the project and reads the source around it",
		Needs: []pipeline.Value{pipeline.FailureValue}, Gives: []pipeline.Value{pipeline.SourceValue}, Effect: pipeline.Reads,
	}
	return pipeline.Define(spec, sourceSettings{Context: 10, MaxFiles: 4}, e.source)
}

func (e *Env) source(ctx context.Context, st *pipeline.State, with sourceSettings) (pipeline.Result, error) {
	f := st.Failure
	f.Sources = nil
	dir, excerpt := e.workingFolder(st), pipeline.TextOf(f.Excerpt)+f.Dir
	var tried []pipeline.Frame
	for _, frame := range f.Frames {
		if frame.Library || slices.Contains(tried, frame) {
			continue
		}
		if tried = append(tried, frame); len(tried) > maxFramesTried || len(f.Sources) == with.MaxFiles {
			break
		}
		mention := worktree.Mention{Path: frame.Path, Line: frame.Line, Dir: dir, Context: excerpt, Symbol: symbolOf(frame, f.Test), Code: frame.Code}
		if strings.Contains(frame.Function, ".") {
			mention.Context = frame.Function
		}
		name, ok := e.Tree.Resolve(ctx, mention)
		if !ok {
			continue
		}
		if frame.Line == 0 {
			frame.Line = cmp.Or(e.importLine(f, name), e.conflictLine(f, name))
		}
		source, err := e.Tree.Around(name, frame.Line, with.Context)
		if err != nil {
			continue
		}
		if len(f.Sources) == 0 {
			f.FilePath, f.LineNumber, f.Column = name, frame.Line, frame.Column
		}
		f.Sources = append(f.Sources, source)
	}
	if len(f.Sources) == 0 {
		return pipeline.Skipped("the log names no file of this project"), nil
	}
	return pipeline.Done("%s", f.Place()), nil
}

// conflictLine gives the line of the first marker in a file that git could not merge, or 0.
func (e *Env) conflictLine(f *pipeline.Failure, name string) int {
	if f.Pattern == nil || f.Pattern.Category != rules.GitConflict {
		return 0
	}
	content, _ := e.Tree.ReadFile(name) // a file that cannot be read has no such line
	return 1 + slices.IndexFunc(bytes.Split(content, []byte("\n")), func(line []byte) bool { return bytes.HasPrefix(line, []byte("<<<<<<< ")) })
}

// workingFolder is where the command that printed a failure ran, as far as we know.
func (e *Env) workingFolder(st *pipeline.State) string {
	if dir := st.Failure.Dir; filepath.IsAbs(dir) {
		if name, err := e.Tree.Rel(dir); err == nil && e.Tree.Exists(name) {
			return dir
		}
	}
	for _, log := range st.Logs {
		if log.Exited != nil && log.Exited.Dir != "" && slices.Contains(st.Failure.Logs, log.Name) {
			return log.Exited.Dir
		}
	}
	return e.Dir
}

// symbolOf gives the bare name of the function or test that a frame's file should define.
func symbolOf(frame pipeline.Frame, test string) string {
	if frame.Function == "" {
		name, _, _ := strings.Cut(test, "/")
		return name
	}
	return frame.Function[strings.LastIndexAny(frame.Function, ".:")+1:]
}
