package kinds

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/proc"
	"exitzero/stages/python"
)

const (
	defaultTimeoutSeconds = 30
	pythonPlaceholder     = "{python}"
)

// hookVariables point git at the repository whose hook is running. A test suite that inherited them
// and made a repository of its own would write into the user's.
var hookVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}

type command struct {
	*Task
	folder  string
	timeout time.Duration
}

func newCommand(t *Task) {
	t.Argv = t.Options.Strings("argv", func(argument string) error {
		if argument == "" || strings.ContainsRune(argument, 0) {
			return errors.New("has an argument that is empty or holds NUL; remove it")
		}
		return nil
	})
	if len(t.Argv) == 0 {
		t.Options.Reject("argv", `must name a program; write argv = ["program", "argument"] under [checks.options]`)
	}
	c := &command{Task: t, folder: t.Options.String("cwd", "."), timeout: readTimeout(t.Options)}
	if err := config.ValidatePath(c.folder); err != nil {
		t.Options.Reject("cwd", "%v", err)
	}
	t.Parallel = t.Options.Bool("parallel", t.Parallel)
	t.External, t.Run = true, c.run
	if slices.Contains(t.Argv, pythonPlaceholder) {
		t.Circumstances = pythonEnvironment
	}
}

func readTimeout(options *config.Table) time.Duration {
	seconds := options.Number("timeout", defaultTimeoutSeconds)
	if seconds <= 0 || math.IsNaN(seconds) {
		options.Reject("timeout", "must be a number of seconds above 0")
	}
	const century = 100 * 365 * 24 * 3600 // a Duration holds no more than three
	return max(time.Nanosecond, time.Duration(min(seconds, century)*float64(time.Second)))
}

func (c *command) run(ctx context.Context, project *Project) (Outcome, error) {
	dir, err := fileset.Folder(project.Root(), c.folder)
	if err != nil {
		return Outcome{}, c.Options.Errorf("cwd", "%v", err)
	}
	argv := withInterpreter(c.Argv, project.Root())
	log, err := proc.Capture(ctx, proc.Command{Argv: argv, Dir: dir, Timeout: c.timeout, Unset: hookVariables})
	_, notStarted := errors.AsType[*proc.StartError](err)
	if log, err = proc.OrComplaint(log, err); err != nil {
		return Outcome{}, err
	}
	finding := c.violation("", 0, "the command exited with status %d", log.Exited.ExitCode)
	switch {
	case notStarted:
		finding.Category, finding.Message = pipeline.ExecutionProblem, "the command could not start; check that its program is installed and executable"
	case log.Exited.TimedOut:
		finding.Category, finding.Message = pipeline.ExecutionProblem, fmt.Sprintf("the command timed out after %s; raise options.timeout if it needs longer", c.timeout)
		log = proc.FollowedBy(log, "\nexitzero: the command exceeded the maximum time limit\n")
	case log.Exited.Signaled:
		finding.Category, finding.Message = pipeline.ExecutionProblem, fmt.Sprintf("the command was ended by signal %d", log.Exited.ExitCode-128)
	case log.Exited.ExitCode == 0:
		return Outcome{Output: &log}, nil
	}
	return Outcome{Findings: []pipeline.Finding{finding}, Output: &log}, nil
}

func withInterpreter(argv []string, root string) []string {
	argv = slices.Clone(argv)
	for i, argument := range argv {
		if argument != pythonPlaceholder {
			continue
		}
		if interpreter, found := python.Interpreter(root); found {
			argv[i] = interpreter
		} else {
			argv[i] = "python3" // fails to start, under a name that the user can act on
		}
	}
	return argv
}
