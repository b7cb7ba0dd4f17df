// Package rules holds what users may change without recompiling: expr rules over typed facts and
// error patterns, in layers.
package rules

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// Verdict is a rule's answer.
type Verdict string

// The verdicts, from the most permissive to the strictest.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

var verdicts = []Verdict{Allow, Ask, Deny}

// Stricter reports whether v forbids more than other.
func (v Verdict) Stricter(other Verdict) bool {
	return slices.Index(verdicts, v) > slices.Index(verdicts, other)
}

// Layer is where a rule came from.
type Layer string

// The layers, lowest first.
const (
	BuiltIn    Layer = "built-in"
	User       Layer = "user"
	Repository Layer = "repository"
	Flag       Layer = "--rules"
)

// Origin places a rule or pattern.
type Origin struct {
	Layer Layer
	File  string
}

// Kind is what a rule judges, and the name of its table in a rules file.
type Kind string

// The kinds of rule.
const (
	GateKind    Kind = "gate"
	CommandKind Kind = "command"
	PathKind    Kind = "path"
	ModelKind   Kind = "model"
	CallKind    Kind = "call"
)

// Kinds lists the kinds that a rules file may hold.
var Kinds = []Kind{GateKind, CommandKind, PathKind, ModelKind, CallKind}

// Facts returns the empty facts that this kind's expressions are checked against.
func (k Kind) Facts() any {
	switch k {
	case GateKind:
		return GateFacts{}
	case CommandKind:
		return CommandFacts{}
	case PathKind:
		return PathFacts{}
	case ModelKind:
		return ModelFacts{}
	default:
		return CallFacts{}
	}
}

// Rule gives a verdict when its expression holds. A model rule gives a model's name instead.
type Rule struct {
	ID       string   `toml:"id"`
	When     string   `toml:"when"`
	Then     string   `toml:"then"`
	Why      string   `toml:"why"`
	Match    []string `toml:"match"`
	NotMatch []string `toml:"not_match"`

	Kind   Kind   `toml:"-"`
	Origin Origin `toml:"-"`

	once sync.Once
	test test
}

// check compiles the expression against its kind's facts.
func (r *Rule) check() (*Condition, *ConditionError) { return Compile(r.When, r.Kind.Facts(), nil) }

// Matches evaluates the rule's expression.
func (r *Rule) Matches(facts any) (bool, error) { return r.prepare()(facts) }

func (r *Rule) prepare() test {
	r.once.Do(func() {
		if r.Origin.Layer == BuiltIn {
			r.test = compileLazily(r.When)
		} else if condition, err := r.check(); err == nil {
			r.test = withinDeadline(condition.Holds)
		} else {
			r.test = func(any) (bool, error) { return false, err }
		}
	})
	return r.test
}

// ruleDeadline ends the wait for a cloned repository's rule: expr bounds neither nested loops nor growing text.
const ruleDeadline = 2 * time.Second

func withinDeadline(evaluate test) test {
	return func(facts any) (bool, error) {
		var holds bool
		done := make(chan error, 1)
		go func() {
			var err error
			holds, err = evaluate(facts)
			done <- err
		}()
		select {
		case err := <-done:
			return holds, err
		case <-time.After(ruleDeadline):
			return false, fmt.Errorf("it took over %v", ruleDeadline)
		}
	}
}

// Decision is the result of judging some facts.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	Rule    string  `json:"rule"`
	Why     string  `json:"why"`
	// Matched lists the ids of the rules that matched, up to the first deny unless the set is Thorough.
	Matched []string `json:"-"`
}

// NoMatch is the rule id of a denial that no rule made.
const NoMatch = "no-match"

// Judge gives the verdict of the strictest matching rule. No match, or an error, is Deny.
// Unless thorough, it stops at the first deny, which spares compiling the rest.
func Judge(list []*Rule, facts any, thorough bool) Decision {
	var decision Decision
	for _, rule := range list {
		verdict, why := Verdict(rule.Then), rule.Why
		if matches, err := rule.Matches(facts); err != nil {
			verdict, why = Deny, fmt.Sprintf("The rule could not be evaluated: %v.", err)
		} else if !matches {
			continue
		}
		decision.Matched = append(decision.Matched, rule.ID)
		if verdict.Stricter(decision.Verdict) {
			decision.Verdict, decision.Rule, decision.Why = verdict, rule.ID, why
		}
		if verdict == Deny && !thorough {
			break
		}
	}
	if decision.Verdict == "" {
		return Decision{Verdict: Deny, Rule: NoMatch, Why: "No rule allows it."}
	}
	return decision
}
