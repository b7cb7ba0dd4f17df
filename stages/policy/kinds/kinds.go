// Package kinds holds what each kind of check does. To add one, write its constructor and list it in builtIn.
package kinds

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/receipt"
	"exitzero/stages/python"
)

// constructor reads a check's options, and fills in how the task runs.
type constructor func(*Task)

// builtIn gives the kinds of the plugin exitzero_verify.
func builtIn() map[string]constructor {
	return map[string]constructor{
		"command":                  newCommand,
		string(python.Syntax):      newPython,
		string(python.Imports):     newPythonImports,
		string(python.TestQuality): newPython,
		"test-integrity":           newIntegrity,
		"python.test-integrity":    newIntegrity,
		"node.test-integrity":      newNodeIntegrity,
	}
}

// unsupportedKinds are those of the Python tool's later versions that this program lacks.
var unsupportedKinds = []string{"python.connections", "agentwarden.audit", "agentwarden.scan"}

// Task is one check, ready to run.
type Task struct {
	*config.Check
	// Consults are patterns of further files on which the verdict depends.
	Consults []string
	// NeedsFiles makes it an error for the paths to select nothing.
	NeedsFiles bool
	// PerFile says that each file is judged alone, so that --diff may leave some out.
	PerFile bool
	// External says that another program does the work, and so sees the work tree and never the index.
	External bool
	// Argv is the command that the check runs, if it is one.
	Argv []string
	// Circumstances sums up what else a pass depends on. When it changes, the pass is not reused.
	Circumstances func(context.Context, *Project) string
	// Run judges Files. An error means that the gate could not do its job.
	Run func(context.Context, *Project) (Outcome, error)

	// Files and Consulted are what Paths and Consults select.
	Files, Consulted []string

	python *python.Check
	// strayed is set once the Python pass has relied on something beyond this task's inputs.
	strayed bool
}

// Outcome is what a check found.
type Outcome struct {
	Findings []pipeline.Finding
	// Tracebacks word findings as the language itself would, so that its patterns and fixers apply to them.
	Tracebacks map[pipeline.Finding]string
	// Output is a command's.
	Output *pipeline.Log
	// Unrepeatable says that the check read a file beyond its inputs, so that its pass must not be reused.
	Unrepeatable bool
}

// Project is what the checks of one run share.
type Project struct {
	fileset.Source
	// Inputs are the digests of the files that the run has hashed.
	Inputs map[string]string
	// Tasks are all that are going to run, for kinds that do their work together.
	Tasks []*Task

	pythonOnce     sync.Once
	pythonFindings map[*Task][]python.Finding
	pythonErr      error
}

func (t *Task) violation(path string, line int, format string, args ...any) pipeline.Finding {
	return receipt.Problem(t.ID, path, line, format, args...)
}

// Prepare loads the policy's plugins and makes a task of each check. It reports every bad option.
func Prepare(ctx context.Context, root string, policy *config.Policy) ([]*Task, error) {
	known := map[string]constructor{}
	if policy.HasPlugin(config.VerifyPlugin) {
		known = builtIn()
	}
	for _, name := range policy.Plugins {
		if isBuiltInPlugin(name) {
			continue
		}
		if err := addPlugin(ctx, root, name, known); err != nil {
			return nil, policy.Errorf("plugins", "lists %s, but %v", name, err)
		}
	}
	var tasks []*Task
	for _, check := range policy.Checks {
		task := &Task{Check: check}
		switch construct := known[check.Kind]; {
		case construct != nil:
			construct(task)
			check.Options.Close()
		case slices.Contains(unsupportedKinds, check.Kind):
			check.Reject("kind", "%q is not supported by this exitzero; remove the check or make it a command", check.Kind)
		case builtIn()[check.Kind] != nil:
			check.Reject("kind", "%q needs its plugin; add %q to plugins", check.Kind, config.VerifyPlugin)
		default:
			check.Reject("kind", "%q is unknown%s", check.Kind, rules.Suggest(check.Kind, slices.Sorted(maps.Keys(known))))
		}
		tasks = append(tasks, task)
	}
	return tasks, policy.Err()
}

func isBuiltInPlugin(name string) bool {
	switch strings.TrimPrefix(name, "exitzero_") {
	case "verify", "harness", "mcp_gateway", "mcp_gate", "ledger":
		return true
	}
	return false
}
