package kinds

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"exitzero/pipeline"
	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/python"
)

func newPython(t *Task) {
	t.python = &python.Check{Kind: python.Kind(t.Kind)}
	t.NeedsFiles, t.PerFile = true, true
	t.Circumstances, t.Run = pythonEnvironment, t.runPython
}

func newPythonImports(t *Task) {
	newPython(t)
	roots := t.Options.Strings("roots", config.ValidatePath)
	if !t.Options.Has("roots") {
		roots = []string{"."}
	} else if len(roots) == 0 {
		t.Options.Reject("roots", `must name at least one folder; write roots = ["."]`)
	}
	t.python.Roots, t.python.AllowModules = roots, t.Options.Strings("allow_modules", ValidateModule)
	t.PerFile, t.Consults = false, python.ImportInputs(roots, t.Paths)
	t.Run = func(ctx context.Context, project *Project) (Outcome, error) {
		for _, root := range roots {
			if _, err := fileset.Folder(project.Root(), root); err != nil {
				return Outcome{}, t.Options.Errorf("roots", "%v", err)
			}
		}
		return t.runPython(ctx, project)
	}
}

// ValidateModule says why a name is not that of a Python module.
func ValidateModule(name string) error {
	for part := range strings.SplitSeq(name, ".") {
		valid := part != ""
		for i, c := range part {
			valid = valid && (c == '_' || unicode.IsLetter(c) || i > 0 && (unicode.IsDigit(c) || unicode.IsMark(c)))
		}
		if !valid {
			return errors.New("takes modules as they are imported, such as yaml or google.protobuf")
		}
	}
	return nil
}

// runPython gives one check its share of the single pass that serves all the Python checks.
func (t *Task) runPython(ctx context.Context, project *Project) (Outcome, error) {
	project.pythonOnce.Do(func() { project.pythonErr = project.runPython(ctx) })
	outcome := Outcome{Tracebacks: map[pipeline.Finding]string{}, Unrepeatable: t.strayed}
	for _, found := range project.pythonFindings[t] {
		finding := t.violation(found.Path, found.Line, "%s", found.Message)
		outcome.Findings = append(outcome.Findings, finding)
		if found.Raises != "" && found.Line > 0 {
			outcome.Tracebacks[finding] = fmt.Sprintf("Traceback (most recent call last):\n  File \"%s\", line %d\n%s\n", found.Path, found.Line, found.Raises)
		}
	}
	return outcome, project.pythonErr
}

func (p *Project) runPython(ctx context.Context) error {
	p.pythonErr = errors.New("the Python checks stopped unexpectedly") // stands if they panic
	var tasks []*Task
	var checks []python.Check
	var consulted []string
	for _, task := range p.Tasks {
		if task.python != nil {
			task.python.Paths = task.Files
			tasks, checks, consulted = append(tasks, task), append(checks, *task.python), fileset.Union(consulted, task.Consulted)
		}
	}
	read := func(rel string) ([]byte, error) {
		if p.Inputs[rel] != "" {
			return fileset.ReadSelected(p.Source, rel)
		}
		return fileset.Read(p.Source, rel) // such as a file that a manifest includes
	}
	rely := func(rel string) {
		for _, task := range tasks {
			if task.python.Kind == python.Imports && !fileset.Covers(task.Files, rel) && !fileset.Covers(task.Consulted, rel) {
				task.strayed = true
			}
		}
	}
	findings, err := python.Run(ctx, python.Project{Root: p.Root(), Read: read, ReadDir: p.ReadDir, Rely: rely, Files: consulted}, checks)
	p.pythonFindings = map[*Task][]python.Finding{}
	for i, found := range findings {
		p.pythonFindings[tasks[i]] = found
	}
	return err
}

func pythonEnvironment(_ context.Context, project *Project) string {
	return python.EnvironmentStamp(project.Root())
}
