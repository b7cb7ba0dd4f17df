// Package ruletest runs the examples that rules and patterns carry.
package ruletest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"exitzero/rules"
	"exitzero/stages/fixer"
	"exitzero/stages/guard"
)

// Run tries every match and not_match example of the guard's rules.
func Run(g guard.Guard) (passed int, failures []error) {
	try := func(origin rules.Origin, id string, match, notMatch []string, matches func(string) (bool, error)) {
		for i, example := range slices.Concat(match, notMatch) {
			got, err := matches(example)
			switch want := i < len(match); {
			case err != nil:
				failures = append(failures, fmt.Errorf("%s: %s: %q: %w", origin.File, id, example, err))
			case got && !want:
				failures = append(failures, fmt.Errorf("%s: %s matches %q, and should not", origin.File, id, example))
			case want && !got:
				failures = append(failures, fmt.Errorf("%s: %s does not match %q", origin.File, id, example))
			default:
				passed++
			}
		}
	}
	for _, kind := range rules.Kinds {
		for _, rule := range g.Rules.Rules(kind) {
			try(rule.Origin, rule.ID, rule.Match, rule.NotMatch, func(example string) (bool, error) { return ruleMatches(g, rule, example) })
		}
	}
	for _, entry := range g.Rules.Patterns() {
		p := entry.Pattern()
		if p.Fix != "" {
			if err := rules.OneOf("fix", p.Fix, fixer.Names()); err != nil {
				failures = append(failures, fmt.Errorf("%s: %s: %w", p.Origin.File, p.ID, err))
			}
		}
		try(p.Origin, p.ID, p.Match, p.NotMatch, func(example string) (bool, error) { return patternMatches(p, example) })
	}
	return passed, failures
}

func ruleMatches(g guard.Guard, rule *rules.Rule, example string) (bool, error) {
	switch rule.Kind {
	case rules.CommandKind:
		command := g.Check(example, ".")
		if command.Argv == nil { // refused before any rule saw it
			return false, nil
		}
		return rule.Matches(command.Facts)
	case rules.PathKind:
		return rule.Matches(rules.FactsOfPath(example))
	}
	facts, err := factsFrom(example, rule.Kind.Facts())
	if err != nil {
		return false, err
	}
	return rule.Matches(facts)
}

// factsFrom reads an example such as "branch: main, category: Lint Error". Facts left out are empty.
func factsFrom(example string, empty any) (any, error) {
	var given map[string]yaml.Node
	if err := yaml.Unmarshal([]byte("{"+strings.Trim(example, "{} ")+"}"), &given); err != nil {
		return nil, errors.New(`write facts as "name: value, name: value"`)
	}
	facts := reflect.New(reflect.TypeOf(empty)).Elem()
	fields := map[string]reflect.Value{}
	var names []string
	for _, field := range reflect.VisibleFields(facts.Type()) {
		name := field.Tag.Get("expr")
		fields[name], names = facts.FieldByIndex(field.Index), append(names, name)
	}
	for name, value := range given {
		if err := rules.OneOf("fact", name, names); err != nil {
			return nil, err
		}
		if err := value.Decode(fields[name].Addr().Interface()); err != nil {
			return nil, fmt.Errorf("%s must be of the type %s", name, fields[name].Type())
		}
	}
	return facts.Interface(), nil
}

// patternMatches takes an example of one line, or of a block in which some line matches.
func patternMatches(p *rules.Pattern, example string) (bool, error) {
	for line := range strings.SplitSeq(example, "\n") {
		if captures, ok := p.MatchLine(line); ok && p.MatchBlock(example, captures) {
			if !slices.ContainsFunc(p.Literals, func(l string) bool { return strings.Contains(strings.ToLower(line), strings.ToLower(l)) }) {
				return false, errors.New("the regexp matches, but the line has none of the literals, so a log's line would never reach it")
			}
			return true, nil
		}
	}
	return false, nil
}
