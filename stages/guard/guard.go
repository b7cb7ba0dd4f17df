// Package guard judges the commands that exitzero would run on its own account.
package guard

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"exitzero/rules"
	"exitzero/stages/worktree"
)

// NotSimple is the rule id of a command that was refused before any rule saw it.
const NotSimple = "not-one-simple-command"

// Guard judges commands in one project.
type Guard struct {
	Rules *rules.Set
	Tree  *worktree.Tree
}

// Command is a judged command. Run exactly its Argv.
type Command struct {
	Argv     []string
	Decision rules.Decision
	Facts    rules.CommandFacts
	Install
}

// Check parses and judges a command that would run in dir, a folder relative to the root.
func (g Guard) Check(text, dir string) Command {
	argv, err := Parse(text)
	if err != nil {
		why := fmt.Sprintf("Only one simple command may run, and %v.", err)
		return Command{Decision: rules.Decision{Verdict: rules.Deny, Rule: NotSimple, Why: why}}
	}
	return g.CheckArgv(argv, dir)
}

// CheckArgv judges a command that is already split.
func (g Guard) CheckArgv(argv []string, dir string) Command {
	call := g.identify(argv, dir)
	facts := g.facts(call, dir)
	return Command{Argv: argv, Decision: g.Rules.Decide(rules.CommandKind, facts), Facts: facts, Install: g.install(call, facts, dir)}
}

// CheckPath judges a file that a fix would change, named from the root.
func (g Guard) CheckPath(path string) rules.Decision {
	name, outside := g.place(path, ".")
	switch {
	case outside:
		return rules.Decision{Verdict: rules.Deny, Rule: "outside-root", Why: "It is outside the project's root."}
	case worktree.IsCredential(name):
		return rules.Decision{Verdict: rules.Deny, Rule: "credential", Why: "It may hold credentials."}
	}
	return g.Rules.Decide(rules.PathKind, rules.FactsOfPath(name))
}

// Forbids applies only the deny rules, to a step of a trusted flow and to the commands that it wraps.
func (g Guard) Forbids(argv []string, dir string) (rules.Decision, bool) {
	for _, inner := range wrapped(argv) {
		facts := g.facts(g.identify(inner, dir), dir)
		facts.Flow = true
		if decision, denied := g.Rules.Denies(rules.CommandKind, facts); denied {
			return decision, true
		}
	}
	return rules.Decision{}, false
}

var (
	shells   = []string{"sh", "bash", "dash", "zsh", "ksh"}
	wrappers = []string{"env", "nice", "nohup", "timeout", "time", "xargs", "command", "exec", "stdbuf", "setsid"}
)

// wrapped lists a command and those that may be seen inside it.
func wrapped(argv []string) [][]string {
	list := [][]string{argv}
	switch name := fileName(argv[0]); {
	case slices.Contains(wrappers, name):
		for i := 1; i < len(argv); i++ {
			if !slices.Contains(wrappers, fileName(argv[i])) {
				list = append(list, wrapped(argv[i:])...)
			}
		}
	case slices.Contains(shells, name):
		inline := func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.HasSuffix(arg, "c") }
		if i := slices.IndexFunc(argv, inline); i > 0 && i+1 < len(argv) {
			for _, call := range callsIn(argv[i+1]) {
				list = append(list, wrapped(call)...)
			}
		}
	}
	return list
}

func callsIn(script string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			argv := make([]string, len(call.Args))
			for i, word := range call.Args {
				argv[i], _ = literal(word) // a word that expands is unknown, and left empty
			}
			calls = append(calls, argv)
		}
		return true
	})
	return calls
}
