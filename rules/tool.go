package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// Tool says how to rerun a recognised tool and how to read what it prints.
type Tool struct {
	ID string `toml:"id"`
	// Reporters and Sign recognise the tool's failures: by the tool that a failure names, or by a regexp on its lines.
	Reporters []string `toml:"reporters"`
	Sign      string   `toml:"sign"`
	// Validate lists commands to try for a piped log. They run in the nearest folder that has one of
	// Markers; with none listed, or "." among them, the current folder will do.
	Validate []string `toml:"validate"`
	Markers  []string `toml:"markers"`

	TestRunner bool `toml:"test_runner"`
	// Invocations are the words that start a test runner. What follows them selects tests, and is no target.
	Invocations []string `toml:"invocations"`
	// Counts match lines of output. Each of the groups tests, failed, skipped and suites adds its number, or 1 if it is a word.
	Counts []string `toml:"counts"`
	// Blocking matches the cause of a compile, import or name error, which may hide other failures.
	Blocking string `toml:"blocking"`

	once           sync.Once
	sign, blocking *regexp.Regexp
	counts         []*regexp.Regexp
}

// Tally is how much a run tested. Tests includes Failed. Suites counts for tools that name only whole packages when all is well.
type Tally struct{ Tests, Failed, Suites int }

// Covers reports whether the run tested no less than another.
func (t Tally) Covers(other Tally) bool { return t.Tests >= other.Tests && t.Suites >= other.Suites }

func (t *Tool) compile() {
	t.once.Do(func() {
		t.sign, t.blocking = regexp.MustCompile("(?m)"+t.Sign), regexp.MustCompile(t.Blocking)
		for _, source := range t.Counts {
			t.counts = append(t.counts, regexp.MustCompile(source))
		}
	})
}

// Reported reports whether a failure, given by its tool and its lines, is this tool's.
func (t *Tool) Reported(reporter, lines string) bool {
	t.compile()
	return slices.Contains(t.Reporters, reporter) || t.Sign != "" && t.sign.MatchString(lines)
}

// Blocks reports whether a cause is one of this tool's compile, import or name errors.
func (t *Tool) Blocks(cause string) bool {
	t.compile()
	return t.Blocking != "" && t.blocking.MatchString(cause)
}

// Count adds what one cleaned line of output says to a tally.
func (t *Tool) Count(line []byte, tally *Tally) {
	t.compile()
	for _, re := range t.counts {
		for i, group := range re.FindSubmatch(line) {
			n, err := strconv.Atoi(string(group))
			if err != nil {
				n = min(len(group), 1)
			}
			switch re.SubexpNames()[i] {
			case "tests":
				tally.Tests += n
			case "failed":
				tally.Tests, tally.Failed = tally.Tests+n, tally.Failed+n
			case "skipped":
				tally.Tests -= n
			case "suites":
				tally.Suites += n
			}
		}
	}
}

// Check reports every mistake in the record.
func (t *Tool) Check() error {
	var problems []error
	for _, field := range [][2]string{{"sign", t.Sign}, {"blocking", t.Blocking}} {
		if _, err := regexp.Compile(field[1]); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", field[0], err))
		}
	}
	counted := func(name string) bool { return slices.Contains([]string{"tests", "failed", "skipped", "suites"}, name) }
	for _, source := range t.Counts {
		if re, err := regexp.Compile(source); err != nil {
			problems = append(problems, fmt.Errorf("counts: %w", err))
		} else if !slices.ContainsFunc(re.SubexpNames(), counted) {
			problems = append(problems, errors.New("counts needs a group named tests, failed, skipped or suites in each regexp"))
		}
	}
	if len(t.Validate) > 0 && len(t.Reporters) == 0 && t.Sign == "" {
		problems = append(problems, errors.New("validate needs reporters or sign, to say which failures it proves"))
	}
	return errors.Join(problems...)
}
