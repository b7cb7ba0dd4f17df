package config

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/BurntSushi/toml"

	"exitzero/rules"
)

// These bound the work of placing problems, each of which parses the policy several times.
const (
	maxProblems = 5
	maxReparsed = 24 * maxPolicySize
)

// Error is a problem in a policy. It quotes no value that could be an argument of a command.
type Error struct {
	Path string
	// Line is 0 when the problem concerns the whole file.
	Line int
	// Message may go on with further problems, one a line, each with its own place.
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message)
}

// document is a policy's text and the problems found in it so far.
type document struct {
	path, text string
	problems   []problem
}

type problem struct {
	at      []any
	message string
}

var (
	quotedText     = rules.LazyRegexp(`"(\\.|[^"\\])*"`)
	statementStart = rules.LazyRegexp(`(?m)^[ \t]*(\[|[\w"'. \t-]+=)`)
)

// DecodeTOML parses a TOML file. Its error is an *Error.
func DecodeTOML(rel, text string) (map[string]any, error) {
	values := map[string]any{}
	_, err := rules.DecodeTOML(text, &values)
	if err == nil {
		return values, nil
	}
	syntax, _ := errors.AsType[toml.ParseError](err)
	reason := quotedText().ReplaceAllString(syntax.Message, `"..."`)
	return nil, &Error{Path: rel, Line: syntax.Position.Line, Message: "is not valid TOML: " + reason + "; correct this line and save the file as UTF-8"}
}

// ParseDocument reads a TOML file whose keys are then to be taken one by one.
func ParseDocument(rel string, content []byte) (*Table, error) {
	if len(content) > maxPolicySize {
		return nil, &Error{Path: rel, Message: "is larger than 1 MiB; use patterns in place of lists of files"}
	}
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
	values, err := DecodeTOML(rel, text)
	return &Table{Values: values, document: &document{path: rel, text: text}}, err
}

func (d *document) record(at []any, message string) {
	repeated := slices.ContainsFunc(d.problems, func(p problem) bool { return slices.Equal(p.at, at) })
	if !repeated && len(d.problems) < maxProblems {
		d.problems = append(d.problems, problem{at, message})
	}
}

// Err returns the recorded problems as one *Error, or nil.
func (d *document) Err() error {
	if len(d.problems) == 0 {
		return nil
	}
	return d.errorOf(d.problems)
}

func (d *document) errorOf(problems []problem) error {
	// A misspelt key explains the missing one, so keys that are there come first.
	var present, missing []*Error
	for _, p := range problems {
		line, exact := d.lineOf(p.at)
		placed := &Error{Path: d.path, Line: line, Message: strings.TrimSpace(keyName(p.at) + " " + p.message)}
		if exact {
			present = append(present, placed)
		} else {
			missing = append(missing, placed)
		}
	}
	slices.SortStableFunc(present, func(a, b *Error) int { return a.Line - b.Line })
	all := slices.Concat(present, missing)
	for _, other := range all[1:] {
		all[0].Message += "\n" + other.Error()
	}
	return all[0]
}

func keyName(at []any) string {
	var keys []string
	for _, step := range at {
		if key, ok := step.(string); ok {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ".")
}

// lineOf finds the statement that sets a key or, failing that, the nearest table around it. The TOML
// library keeps no positions within arrays of tables, so this looks for the shortest start of the text
// that already has the key.
func (d *document) lineOf(at []any) (line int, exact bool) {
	var cuts []int
	for _, match := range statementStart().FindAllStringIndex(d.text, -1) {
		cuts = append(cuts, match[0])
	}
	cuts = append(cuts, len(d.text))
	// A cut within a value of several lines does not parse, and stands for the one before it.
	budget := maxReparsed
	parseUpTo := func(i int) (map[string]any, int) {
		for ; i >= 0 && budget > 0; i-- {
			budget -= cuts[i]
			values := map[string]any{}
			if _, err := toml.Decode(d.text[:cuts[i]], &values); err == nil {
				return values, cuts[i]
			}
		}
		return nil, 0
	}
	whole, _ := parseUpTo(len(cuts) - 1)
	depth := depthOf(whole, at)
	if depth == 0 {
		return 1, false
	}
	first := sort.Search(len(cuts), func(i int) bool {
		values, _ := parseUpTo(i)
		return depthOf(values, at) == depth
	})
	_, start := parseUpTo(first - 1)
	return 1 + strings.Count(d.text[:start], "\n"), depth == len(at)
}

// depthOf counts the steps that can be followed into a value.
func depthOf(value any, at []any) int {
	for depth, step := range at {
		switch step := step.(type) {
		case string:
			table, _ := value.(map[string]any)
			value = table[step]
		case int:
			items, _ := List(value)
			if value = nil; step < len(items) {
				value = items[step]
			}
		}
		if value == nil {
			return depth
		}
	}
	return len(at)
}

// LineOf finds the line of the value at the end of these keys and array indexes.
func (d *document) LineOf(at ...any) int {
	line, _ := d.lineOf(at)
	return line
}
