package repair

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/integrity"
	"exitzero/stages/proc"
)

// rerunSlack is how many times the first run's time a rerun may take, if that is more than its timeout.
const rerunSlack = 3

// ProofOf makes a proof that reruns a command. first is its run so far, or nil.
func ProofOf(command proc.Command, first *pipeline.Execution) *pipeline.Proof {
	return &pipeline.Proof{Commands: [][]string{command.Argv}, Rerun: func(ctx context.Context) ([]pipeline.Log, error) {
		again := command
		again.Stdin = nil
		if first != nil {
			again.Timeout = max(command.Timeout, rerunSlack*first.Duration)
		}
		if first != nil && first.Input != nil {
			input, err := first.Input()
			if err != nil {
				return nil, err
			}
			defer input.Close()
			again.Stdin = input
		}
		log, err := proc.OrComplaint(proc.Capture(ctx, again))
		if err == nil && first == nil && !log.Exited.TimedOut {
			first = log.Exited
		}
		return []pipeline.Log{log}, err
	}}
}

// Split reads the user's own command line, with quotes, variables and NAME=value prefixes as a shell
// would. Anything that needs a real shell is an error.
func Split(text string) (proc.Command, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return proc.Command{}, fmt.Errorf("cannot read the command %q: %w", text, err)
	}
	needsShell := fmt.Errorf("%q is not one simple command, and exitzero adds no shell; write sh -c '...' to use one", text)
	if len(file.Stmts) != 1 {
		return proc.Command{}, needsShell
	}
	statement := file.Stmts[0]
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple || statement.Negated || statement.Background || len(statement.Redirs) > 0 {
		return proc.Command{}, needsShell
	}
	var command proc.Command
	config := &expand.Config{Env: expand.ListEnviron(os.Environ()...), ReadDir2: os.ReadDir}
	command.Argv, err = expand.Fields(config, call.Args...)
	for _, assign := range call.Assigns {
		value, valueErr := expand.Literal(config, assign.Value)
		command.Env, err = append(command.Env, assign.Name.Value+"="+value), errors.Join(err, valueErr)
	}
	if err != nil || len(command.Argv) == 0 {
		return proc.Command{}, needsShell
	}
	return command, nil
}

var (
	commandBreak = rules.LazyRegexp(`[;&|\n]`)
	nameWord     = rules.LazyRegexp(`[A-Z]?[a-z]+|[A-Z]+`)
)

// proofNames gives the words in the names of commands, their scripts and their targets. It looks inside
// the argument of sh -c too, and leaves out flags, folders and the tests that a test runner is told to run.
func proofNames(commands [][]string, tools []*rules.Tool) []string {
	var names []string
	for _, argv := range commands {
		for _, command := range commandBreak().Split(strings.Join(argv, " "), -1) {
			words := strings.Fields(command)
			for i, word := range words {
				words[i] = path.Base(strings.ReplaceAll(word, `\`, "/"))
				if startsTests(words[:i+1], tools) {
					break
				}
				if word[0] != '-' && (path.Ext(words[i]) == "" || !integrity.IsTest(words[i])) {
					names = append(names, nameWord().FindAllString(words[i], -1)...)
				}
			}
		}
	}
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	return names
}

var (
	failedTarget = rules.LazyRegexp(`^g?make(?:\[\d+\])?: \*\*\* \[(?:.*: )?([\w-]+)\] `)
	scriptHeader = rules.LazyRegexp(`^> (?:\S+@\S* )?[\w:-]+(?: \S+)?$|^yarn run v`)
)

// startedByProof lists what a log shows its command to have started: the targets that make failed in, and
// the text of package.json's scripts. "make" and "npm run ship" do not say that they deploy.
func startedByProof(logs []pipeline.Log) (commands [][]string) {
	afterHeader := false
	_ = eachLine(logs, func(line []byte) { // it has been read once already
		isEcho := bytes.HasPrefix(line, []byte("> ")) || bytes.HasPrefix(line, []byte("$ "))
		if found := failedTarget().FindSubmatch(line); found != nil {
			commands = append(commands, []string{string(found[1])})
		} else if afterHeader && isEcho {
			commands = append(commands, []string{string(line[2:])})
		}
		afterHeader = scriptHeader().Match(line)
	})
	return commands
}

func startsTests(words []string, tools []*rules.Tool) bool {
	text := " " + strings.Join(words, " ")
	return slices.ContainsFunc(tools, func(tool *rules.Tool) bool {
		return slices.ContainsFunc(tool.Invocations, func(invocation string) bool { return strings.HasSuffix(text, " "+invocation) })
	})
}
