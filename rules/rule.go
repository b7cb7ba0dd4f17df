// Package rules holds what users may change without recompiling: expr rules over typed facts and
// error patterns, in layers.
package rules

// Verdict is a rule's answer.
type Verdict string

// The verdicts, from the most permissive to the strictest.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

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

// Decision is the result of judging some facts.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	Rule    string  `json:"rule"`
	Why     string  `json:"why"`
	// Matched lists the ids of all the rules that matched.
	Matched []string `json:"-"`
}

// Set is the rules and patterns of all layers.
type Set struct{}

// Builtin returns the rules and patterns that ship with the program.
func Builtin() *Set { return &Set{} }

// Patterns lists the patterns in force, highest layer first.
func (s *Set) Patterns() []Entry { return builtinPatterns() }
