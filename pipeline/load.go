package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"exitzero/rules"
)

// FormatVersion is the version of the flow format.
const FormatVersion = 1

// maxCount bounds repeat, attempts and parallel.
const maxCount = 100

var formKeys = map[Form][]string{
	StageForm:    {"stage", "with", "when", "timeout"},
	EachForm:     {"each", "parallel", "steps", "when", "timeout"},
	AttemptsForm: {"attempts", "steps", "undo", "when", "timeout"},
	RepeatForm:   {"repeat", "steps", "when", "timeout"},
}

// Load reads and checks a flow, and reports every problem with its position.
func Load(name, text string, stages []Stage) (*Flow, error) {
	l := &loader{name: name, stages: stages, matrixFacts: map[string][]string{}}
	flow := &Flow{Name: name}
	if root := l.parse(text); root != nil {
		l.flow(root, flow)
		l.checkWiring(flow)
	}
	if len(l.problems) == 0 {
		return flow, nil
	}
	slices.SortStableFunc(l.problems, func(a, b rules.Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	all := make([]error, len(l.problems))
	for i, problem := range l.problems {
		all[i] = problem
	}
	return nil, errors.Join(all...)
}

type loader struct {
	name        string
	stages      []Stage
	matrixFacts map[string][]string
	problems    []rules.Problem
}

func (l *loader) reportAt(line, column int, format string, args ...any) {
	l.problems = append(l.problems, rules.Problem{File: l.name, Line: line, Column: column, Message: fmt.Sprintf(format, args...)})
}

func (l *loader) report(node *yaml.Node, format string, args ...any) {
	l.reportAt(node.Line, node.Column, format, args...)
}

func (l *loader) parse(text string) *yaml.Node {
	var document, extra yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		l.reportAt(1, 1, `the flow is empty; start from "exitzero flow show diagnose"`)
	case err != nil:
		line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
		if n, _ := fmt.Sscanf(message, "line %d:", &line); n == 1 {
			_, message, _ = strings.Cut(message, ": ")
		}
		l.reportAt(line, 1, "invalid YAML: %s%s", message, syntaxHint(text, line))
	case decoder.Decode(&extra) == nil && extra.Content[0].Tag != "!!null":
		l.report(&extra, "a flow is one YAML document; remove this one")
	case l.plain(&document):
		return document.Content[0]
	}
	return nil
}

// syntaxHint names what an editor does not show, on the line of a YAML error or the next.
func syntaxHint(text string, line int) string {
	lines := strings.Split(text, "\n")
	near := strings.Join(lines[min(line-1, len(lines)):min(line+1, len(lines))], "\n")
	switch {
	case strings.Contains(near, "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(near, "\u00a0"):
		return "; replace the no-break spaces with plain ones"
	case strings.Contains(near, "```"):
		return "; remove the Markdown fence"
	}
	return ""
}

// plain refuses aliases, with which a small file could expand without bound.
func (l *loader) plain(node *yaml.Node) bool {
	if node.Kind == yaml.AliasNode {
		l.report(node, "flows have no aliases; write the value out")
		return false
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !l.plain(child) })
}

// mapping returns a mapping's values by key. Nil keys accepts any.
func (l *loader) mapping(node *yaml.Node, what string, keys []string) map[string]*yaml.Node {
	if node.Kind != yaml.MappingNode {
		l.report(node, "%s must be a mapping of keys to values", what)
		return nil
	}
	values := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key := pair[0]; {
		case keys != nil && !slices.Contains(keys, key.Value):
			l.report(key, "unknown key %q in %s%s", key.Value, what, rules.Suggest(key.Value, keys))
		case values[key.Value] != nil:
			l.report(key, "%q is given twice; keep one", key.Value)
		default:
			values[key.Value] = pair[1]
		}
	}
	return values
}

func (l *loader) flow(root *yaml.Node, flow *Flow) {
	values := l.mapping(root, "a flow", []string{"version", "matrix", "steps", "finally"})
	if values == nil {
		return
	}
	if version := values["version"]; version == nil {
		l.report(root, `the version is missing; put "version: %d" at the top`, FormatVersion)
	} else if version.Value != strconv.Itoa(FormatVersion) {
		l.report(version, "this exitzero reads flows of version %d, not %q", FormatVersion, version.Value)
	}
	if matrix := values["matrix"]; matrix != nil {
		flow.Cells = l.matrix(matrix)
	}
	flow.Steps = l.requiredSteps(root, values["steps"])
	flow.Finally = l.steps(values["finally"])
}

func (l *loader) requiredSteps(owner, list *yaml.Node) []*Step {
	if list == nil || list.Tag == "!!null" || list.Kind == yaml.SequenceNode && len(list.Content) == 0 {
		l.report(owner, `there are no steps here; add a "steps" list`)
	}
	return l.steps(list)
}

// steps reads a list of steps, or one step alone.
func (l *loader) steps(list *yaml.Node) []*Step {
	if list == nil || list.Tag == "!!null" {
		return nil
	}
	nodes := list.Content
	if list.Kind != yaml.SequenceNode {
		nodes = []*yaml.Node{list}
	}
	var steps []*Step
	for _, node := range nodes {
		if step := l.step(node); step != nil {
			steps = append(steps, step)
		}
	}
	return steps
}

func (l *loader) step(node *yaml.Node) *Step {
	step := &Step{Form: StageForm, line: node.Line, column: node.Column}
	values := map[string]*yaml.Node{"stage": node}
	if node.Kind != yaml.ScalarNode {
		if step.Form = l.form(node); step.Form == "" {
			return nil
		}
		values = l.mapping(node, fmt.Sprintf("a step with %q", step.Form), formKeys[step.Form])
	}
	step.When, step.Timeout = l.condition(values["when"]), l.timeout(values["timeout"])
	head := values[string(step.Form)]
	switch step.Form {
	case StageForm:
		if !l.stage(step, head, values["with"]) {
			return nil
		}
		return step
	case EachForm:
		step.Item, step.Count = Value(head.Value), l.count(values["parallel"], "parallel")
		if err := rules.OneOf("item", step.Item, []Value{FailureValue, CheckValue}); err != nil {
			l.report(head, "%v", err)
			return nil
		}
	default:
		step.Count = l.count(head, string(step.Form))
	}
	step.Steps, step.Undo = l.requiredSteps(node, values["steps"]), l.steps(values["undo"])
	return step
}

func (l *loader) form(node *yaml.Node) Form {
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		l.report(node, "a step is a stage's name, or a mapping with stage, each, attempts or repeat")
		return ""
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if formKeys[Form(pair[0].Value)] != nil {
			return Form(pair[0].Value)
		}
	}
	key := node.Content[0].Value
	if slices.ContainsFunc(l.stages, func(s Stage) bool { return s.Name == key }) {
		l.report(node, "write a stage with settings as {stage: %s, with: {...}}", key)
	} else {
		l.report(node, "unknown step form %q%s", key, rules.Suggest(key, []Form{StageForm, EachForm, AttemptsForm, RepeatForm}))
	}
	return ""
}

func (l *loader) stage(step *Step, name, with *yaml.Node) bool {
	names := make([]string, len(l.stages))
	for i, stage := range l.stages {
		names[i] = stage.Name
	}
	index := slices.Index(names, name.Value)
	if index < 0 {
		l.report(name, "%v", rules.OneOf("stage", name.Value, names))
		closest, ok := rules.Closest(name.Value, names)
		if !ok {
			return false
		}
		index = slices.Index(names, closest) // so that the steps that need it are not blamed too
	}
	step.Stage = l.stages[index]
	step.action = l.settings(step.Stage, name, with)
	return true
}

func (l *loader) count(node *yaml.Node, key string) int {
	if node == nil {
		return 1
	}
	count, err := strconv.Atoi(node.Value)
	if err != nil || count < 1 || count > maxCount {
		l.report(node, "%s must be a whole number from 1 to %d", key, maxCount)
	}
	return count
}

func (l *loader) timeout(node *yaml.Node) time.Duration {
	if node == nil {
		return 0
	}
	timeout, err := ParseDuration(node.Value)
	if err != nil {
		l.report(node, "timeout: %v", err)
	}
	return timeout
}

// ParseDuration reads a positive duration, in which a bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		duration, err = time.ParseDuration(text + "s")
	}
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not a positive duration; write seconds, such as 90, or 90s or 5m", text)
	}
	return duration, nil
}

func (l *loader) condition(node *yaml.Node) *rules.Condition {
	if node == nil {
		return nil
	}
	if node.Kind != yaml.ScalarNode || node.Value == "" {
		l.report(node, `"when" must be an expression, such as "not cached"; quote one that starts with ! or [`)
		return nil
	}
	condition, err := rules.Compile(node.Value, Facts{}, l.matrixFacts)
	if err != nil {
		column := node.Column
		if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			column++
		}
		if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
			column += err.Offset
		}
		l.reportAt(node.Line, column, "when: %v", err)
	}
	return condition
}
