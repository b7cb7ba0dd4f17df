package rules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// FormatVersion is the version of the rules format.
const FormatVersion = 1

// file is one rules file.
type file struct {
	Version int        `toml:"version"`
	Disable []string   `toml:"disable"`
	Gate    []*Rule    `toml:"gate"`
	Command []*Rule    `toml:"command"`
	Path    []*Rule    `toml:"path"`
	Model   []*Rule    `toml:"model"`
	Call    []*Rule    `toml:"call"`
	Pattern []*Pattern `toml:"pattern"`
	Tool    []*Tool    `toml:"tool"`

	origin Origin
	text   string
	// unknown holds the keys that no field took.
	unknown []toml.Key
}

func (f *file) rules(kind Kind) []*Rule {
	return map[Kind][]*Rule{GateKind: f.Gate, CommandKind: f.Command, PathKind: f.Path, ModelKind: f.Model, CallKind: f.Call}[kind]
}

var typeAdvice = map[string]string{
	"integer": "a whole number, without quotes",
	"string":  "text in quotes",
	"slice":   `a list, such as ["a"]; a record's heading has double brackets, such as [[gate]]`,
}

func parseFile(origin Origin, text string) (*file, error) {
	f := &file{origin: origin, text: text}
	meta, err := DecodeTOML(text, f)
	if placed, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, Problem{origin.File, placed.Position.Line, placed.Position.Col, placed.Message}
	} else if err != nil {
		problem := Problem{File: origin.File, Message: strings.TrimPrefix(err.Error(), "toml: ")}
		var key string // a type error has its line and key only in its text
		if n, _ := fmt.Sscanf(problem.Message, "line %d (last key %q)", &problem.Line, &key); n == 2 {
			_, wanted, _ := strings.Cut(problem.Message, "destination has type ")
			if advice := typeAdvice[wanted]; advice != "" {
				problem.Message = fmt.Sprintf("%s must be %s", key, advice)
			}
		}
		return nil, problem
	}
	f.unknown = meta.Undecoded()
	for _, kind := range Kinds {
		for _, rule := range f.rules(kind) {
			rule.Kind, rule.Origin = kind, origin
		}
	}
	for _, pattern := range f.Pattern {
		pattern.Origin = origin
		pattern.prepare()
	}
	return f, nil
}

// check reports every mistake in the file. lowerIDs lists what it may disable.
func (f *file) check(lowerIDs func() []string) error {
	c := &fileCheck{file: f, places: locateKeys(f.text), seen: map[string]bool{}}
	if f.Version != FormatVersion {
		c.report(place{key: "version"}, 0, fmt.Errorf("this exitzero reads rules of version %d; put \"version = %[1]d\" at the top", FormatVersion))
	}
	c.unknownKeys()
	for _, id := range f.Disable {
		if known := lowerIDs(); !c.full() && !slices.Contains(known, id) {
			hint, _, _ := strings.Cut(Suggest(id, known), "; use one of")
			c.report(place{key: "disable"}, 0, fmt.Errorf("no lower rule has the id %q (see \"exitzero rules list\")%s", id, hint))
		}
	}
	for _, kind := range Kinds {
		for i, rule := range f.rules(kind) {
			c.rule(place{table: string(kind), index: i}, rule)
		}
	}
	for i, pattern := range f.Pattern {
		c.record(place{table: "pattern", index: i}, pattern.ID, pattern.Check())
	}
	for i, tool := range f.Tool {
		c.record(place{table: "tool", index: i}, tool.ID, tool.Check())
	}
	return errors.Join(c.problems...)
}

type fileCheck struct {
	*file
	places   keyPlaces
	seen     map[string]bool
	problems []error
}

// full says that there are problems enough to show; placing each one searches the file.
func (c *fileCheck) full() bool { return len(c.problems) >= 50 }

// report places an error at a key's value, offset characters in; a negative offset means the key itself.
func (c *fileCheck) report(at place, offset int, err error) {
	if err != nil && !c.full() {
		line, column := c.places.find(at, offset)
		c.problems = append(c.problems, Problem{c.origin.File, line, column, err.Error()})
	}
}

func (c *fileCheck) unknownKeys() {
	tables := map[string]reflect.Type{"": reflect.TypeFor[file](), "pattern": reflect.TypeFor[Pattern](), "tool": reflect.TypeFor[Tool]()}
	for _, kind := range Kinds {
		tables[string(kind)] = reflect.TypeFor[Rule]()
	}
	for _, key := range c.unknown {
		table, name := strings.Join(key[:len(key)-1], "."), key[len(key)-1]
		record, known := tables[table]
		if !known || c.full() || c.seen[key.String()+"="] {
			continue
		}
		c.seen[key.String()+"="] = true
		var names []string
		for field := range record.Fields() {
			if tag := field.Tag.Get("toml"); tag != "-" {
				names = append(names, tag)
			}
		}
		c.report(c.places.first(table, name), -1, OneOf("key", name, names))
	}
}

func (c *fileCheck) record(at place, id string, problems error) {
	switch name := at.table + " " + id; {
	case id == "":
		c.report(at, 0, fmt.Errorf("this [[%s]] has no id; add one", at.table))
	case c.seen[name]:
		c.report(at.with("id"), 0, fmt.Errorf("the id %q is used twice; rename one", id))
	default:
		c.seen[name] = true
	}
	if problems == nil {
		return
	}
	for message := range strings.SplitSeq(problems.Error(), "\n") {
		c.report(at.with(c.places.named(at, message)), 0, fmt.Errorf("%s: %s", id, message))
	}
}

func (c *fileCheck) rule(at place, rule *Rule) {
	c.record(at, rule.ID, nil)
	if rule.When == "" {
		c.report(at, 0, errors.New("\"when\" is missing; write when = 'true' for a rule that always applies"))
	} else if _, err := rule.check(); err != nil {
		c.report(at.with("when"), err.Offset, err)
	}
	switch {
	case rule.Then == "":
		c.report(at, 0, errors.New("\"then\" is missing; say allow, ask or deny, or a model's name in a model rule"))
	case rule.Kind != ModelKind:
		c.report(at.with("then"), 0, OneOf("verdict", Verdict(rule.Then), verdicts))
	}
	if rule.Why == "" {
		rule.Why = fmt.Sprintf("Rule %s in %s says so.", rule.ID, c.origin.File)
	}
}
