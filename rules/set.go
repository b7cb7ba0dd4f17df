package rules

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
)

// FileName is the name of the rules file in a repository and in the user's config folder.
const FileName = "exitzero.rules.toml"

//go:embed builtin/*.toml
var builtinFiles embed.FS

var builtinCache sync.Map

// builtinFile parses the built-in file of one table on first use.
func builtinFile(table string) *file {
	parse, _ := builtinCache.LoadOrStore(table, sync.OnceValue(func() *file {
		name := "builtin/" + table + ".toml"
		content, _ := builtinFiles.ReadFile(name) // a table may have no built-in records
		parsed, err := parseFile(Origin{Layer: BuiltIn, File: name}, string(content))
		if err != nil {
			panic(err)
		}
		return parsed
	}))
	return parse.(func() *file)()
}

// Preload prepares the built-in data in the order that a diagnosis needs it. Run it on another core.
func Preload() {
	builtinPatterns()
	for _, table := range []string{string(GateKind), "tool", string(PathKind), string(CommandKind)} {
		for _, rule := range builtinFile(table).rules(Kind(table)) {
			rule.prepare()
		}
	}
}

// Source is a rules file to load.
type Source struct {
	Origin
	// Trusted says whether this exact text may loosen the lower layers. Nil means that it may.
	Trusted func(text string) bool
}

// Set is the rules and patterns of all layers.
type Set struct {
	// Thorough makes decisions list every matching rule, for a trace.
	Thorough bool

	layers    []*file // above the built-in one, lowest first
	untrusted *file
}

// Builtin returns the rules and patterns that ship with the program.
func Builtin() *Set { return &Set{} }

// Load reads the layers, lowest first. Only the file given by a flag must exist.
func Load(sources ...Source) (*Set, error) {
	set := &Set{}
	for _, source := range sources {
		text, err := ReadText(source.File)
		if errors.Is(err, fs.ErrNotExist) && source.Layer != Flag {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the rules: %w", err)
		}
		layer, err := parseFile(source.Origin, text)
		if err != nil {
			return nil, err
		}
		if err := layer.check(sync.OnceValue(set.ids)); err != nil {
			return nil, err
		}
		set.layers = append(set.layers, layer)
		if source.Trusted != nil && !source.Trusted(text) {
			set.untrusted = layer
		}
	}
	return set, nil
}

// ids lists every id of every layer, disabled or not.
func (s *Set) ids() []string {
	var ids []string
	files := append([]*file{builtinFile("tool")}, s.layers...)
	for _, kind := range Kinds {
		files = append(files, builtinFile(string(kind)))
	}
	for _, f := range files {
		for _, kind := range Kinds {
			for _, rule := range f.rules(kind) {
				ids = append(ids, rule.ID)
			}
		}
		for _, pattern := range f.Pattern {
			ids = append(ids, pattern.ID)
		}
		for _, tool := range f.Tool {
			ids = append(ids, tool.ID)
		}
	}
	for _, entry := range builtinPatterns() {
		ids = append(ids, entry.ID)
	}
	return ids
}

// Rules lists the rules of a kind, lowest layer first, as if every layer were trusted.
func (s *Set) Rules(kind Kind) []*Rule { return s.rulesWithout(kind, nil) }

func (s *Set) rulesWithout(kind Kind, left *file) []*Rule {
	list := slices.Clone(builtinFile(string(kind)).rules(kind))
	for _, layer := range s.layers {
		if layer != left {
			list = slices.DeleteFunc(list, func(r *Rule) bool { return slices.Contains(layer.Disable, r.ID) })
			list = append(list, layer.rules(kind)...)
		}
	}
	return list
}

// Decide judges facts by the rules of a kind. An untrusted layer can only make the verdict stricter.
func (s *Set) Decide(kind Kind, facts any) Decision {
	with := Judge(s.Rules(kind), facts, s.Thorough)
	if s.untrusted == nil {
		return with
	}
	without := Judge(s.rulesWithout(kind, s.untrusted), facts, s.Thorough)
	if !without.Verdict.Stricter(with.Verdict) {
		return with
	}
	without.Why += fmt.Sprintf(" (%s would %s; that waits for \"exitzero trust\".)", FileName, with.Verdict)
	return without
}

// Denies applies only the deny rules. An untrusted layer cannot disable one.
func (s *Set) Denies(kind Kind, facts any) (Decision, bool) {
	list := slices.Concat(s.rulesWithout(kind, s.untrusted), s.Rules(kind))
	decision := Judge(slices.DeleteFunc(list, func(r *Rule) bool { return Verdict(r.Then) != Deny }), facts, false)
	return decision, decision.Rule != NoMatch
}

// Choose returns the first matching rule of the highest layer that has one, or nil. Of an untrusted
// layer, only a rule that says "none" counts.
func (s *Set) Choose(kind Kind, facts any) (*Rule, error) {
	var chosen *Rule
	list := s.rulesWithout(kind, s.untrusted)
	if s.untrusted != nil {
		list = append(list, slices.DeleteFunc(slices.Clone(s.untrusted.rules(kind)), func(r *Rule) bool { return r.Then != "none" })...)
	}
	for _, rule := range list {
		if chosen != nil && chosen.Origin == rule.Origin {
			continue
		}
		if matches, err := rule.Matches(facts); err != nil {
			return nil, fmt.Errorf("rule %s: %w", rule.ID, err)
		} else if matches {
			chosen = rule
		}
	}
	return chosen, nil
}

// Tools lists the tool records of the trusted layers, highest first.
func (s *Set) Tools() []*Tool {
	list := builtinFile("tool").Tool
	for _, layer := range s.layers {
		if layer != s.untrusted {
			lower := slices.DeleteFunc(slices.Clone(list), func(t *Tool) bool { return slices.Contains(layer.Disable, t.ID) })
			list = slices.Concat(layer.Tool, lower)
		}
	}
	return list
}

// Patterns lists the patterns in force, highest layer first. An untrusted layer may add failures,
// but may neither hide one nor propose a fix.
func (s *Set) Patterns() []Entry {
	list := builtinPatterns()
	for _, layer := range s.layers {
		trusted := layer != s.untrusted
		var own []Entry
		for _, pattern := range layer.Pattern {
			if !trusted {
				if pattern.Role == Harmless {
					continue
				}
				disarmed := *pattern
				disarmed.Fix, disarmed.ShellFix = "", ""
				pattern = &disarmed
			}
			own = append(own, Entry{ID: pattern.ID, Literals: pattern.Literals, Pattern: func() *Pattern { return pattern }})
		}
		for _, entry := range list {
			if !trusted || !slices.Contains(layer.Disable, entry.ID) {
				own = append(own, entry)
			}
		}
		list = own
	}
	return list
}

// Waiting reports whether some part of the repository's rules has no effect until it is trusted.
func (s *Set) Waiting() bool {
	f := s.untrusted
	if f == nil {
		return false
	}
	allows := func(r *Rule) bool { return Verdict(r.Then) == Allow }
	loosens := func(p *Pattern) bool { return p.Fix != "" || p.ShellFix != "" || p.Role == Harmless }
	return len(f.Disable)+len(f.Model)+len(f.Tool) > 0 || slices.ContainsFunc(f.Pattern, loosens) ||
		slices.ContainsFunc(slices.Concat(f.Gate, f.Command, f.Path, f.Call), allows)
}

// Digest identifies the layers above the built-in one, and their trust.
func (s *Set) Digest() string {
	hash := sha256.New()
	for _, layer := range s.layers {
		_, _ = fmt.Fprintf(hash, "%t %d %s", layer == s.untrusted, len(layer.text), layer.text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
