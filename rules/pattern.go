package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Role says what a matching line means for ranking.
type Role string

// The roles of a pattern.
const (
	Cause       Role = "cause"       // states why something failed; the default
	Consequence Role = "consequence" // a failure that an earlier one often explains
	Wrapper     Role = "wrapper"     // only says that something failed
	Harmless    Role = "harmless"    // looks like a failure and is not one
)

var roles = []Role{Cause, Consequence, Wrapper, Harmless}

// Pattern recognises one kind of error.
type Pattern struct {
	ID       string `toml:"id"`
	Tool     string `toml:"tool"`
	Language string `toml:"language"`
	// Literals feed the prefilter: a matching line contains one of them, in any ASCII letter case.
	Literals []string `toml:"literals"`
	// Regexp matches one cleaned line. The groups file, line, column and test have those meanings.
	Regexp string `toml:"regexp"`
	// Near must also match the failure's block, and adds its groups to the captures.
	Near string `toml:"near"`
	// Details are tried on the failure's block, and add their groups when they match.
	Details []string `toml:"details"`
	Role    Role     `toml:"role"`
	// Priority decides between patterns that match the same line; the higher wins.
	Priority       int        `toml:"priority"`
	Category       Category   `toml:"category"`
	Confidence     Confidence `toml:"confidence"`
	PlainEnglish   string     `toml:"plain_english"`
	FixExplanation string     `toml:"fix_explanation"`
	// Fix names a built-in fixer; ShellFix is a command template.
	Fix      string   `toml:"fix"`
	ShellFix string   `toml:"shell_fix"`
	Match    []string `toml:"match"`
	NotMatch []string `toml:"not_match"`

	Origin Origin `toml:"-"`

	line, near *Regexp
	details    []*Regexp
}

// Captures holds the text of a match's named groups.
type Captures map[string]string

// prepare fills in defaults. Regexps compile on first use, as most runs need few of them.
func (p *Pattern) prepare() {
	if p.Role == "" {
		p.Role = Cause
	}
	if p.Language == "" {
		p.Language = "generic"
	}
	p.line, p.near = NewRegexp(p.Regexp), NewRegexp("(?m)"+p.Near)
	for _, detail := range p.Details {
		p.details = append(p.details, NewRegexp("(?m)"+detail))
	}
}

// Matches is MatchLine without the cost of captures.
func (p *Pattern) Matches(line string) bool { return p.line.Matches(line) }

// IsNear reports whether a failure's block satisfies Near.
func (p *Pattern) IsNear(block string) bool { return p.Near == "" || p.near.Matches(block) }

// MatchLine matches one cleaned line.
func (p *Pattern) MatchLine(line string) (Captures, bool) {
	captures := Captures{}
	return captures, p.line.Capture(line, captures)
}

// MatchBlock applies Near and Details to a failure's block, adding to the line's captures.
func (p *Pattern) MatchBlock(block string, captures Captures) bool {
	if p.Near != "" && !p.near.Capture(block, captures) {
		return false
	}
	for _, detail := range p.details {
		detail.Capture(block, captures)
	}
	return true
}

var placeholder = LazyRegexp(`\{(\w+)(?:\|([^{}]*))?\}`)

// Expand replaces each {name} or {name|fallback} in a template.
func (c Captures) Expand(template string) string {
	return placeholder().ReplaceAllStringFunc(template, func(found string) string {
		name, fallback, _ := strings.Cut(found[1:len(found)-1], "|")
		if text := c[name]; text != "" {
			return text
		}
		return fallback
	})
}

// Check reports every mistake in the record.
func (p *Pattern) Check() error {
	var problems []error
	if len(p.Literals) == 0 || slices.ContainsFunc(p.Literals, func(l string) bool { return len(l) < 3 }) {
		problems = append(problems, errors.New("literals needs one or more texts of at least 3 characters, one of which is in every matching line"))
	}
	if p.Regexp == "" {
		problems = append(problems, errors.New("regexp is missing"))
	}
	names := []string{"file", "line", "test"}
	for _, source := range append([]string{p.Regexp, p.Near}, p.Details...) {
		re, err := regexp.Compile(source)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		names = append(names, re.SubexpNames()...)
	}
	for _, found := range placeholder().FindAllStringSubmatch(p.PlainEnglish+p.FixExplanation+p.ShellFix, -1) {
		if !slices.Contains(names, found[1]) {
			problems = append(problems, fmt.Errorf("{%s} is not a named group%s", found[1], Suggest(found[1], names)))
		}
	}
	problems = append(problems, OneOf("role", p.Role, roles))
	if p.Role != Harmless {
		problems = append(problems, OneOf("category", p.Category, Categories), OneOf("confidence", p.Confidence, Confidences))
		if p.PlainEnglish == "" || p.FixExplanation == "" {
			problems = append(problems, errors.New("plain_english and fix_explanation are required"))
		}
	}
	return errors.Join(problems...)
}
