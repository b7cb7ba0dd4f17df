package render

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/list"

	"exitzero/pipeline"
)

func describeStep(step *pipeline.Step) string {
	label := step.Label()
	if step.Form == pipeline.EachForm && step.Count > 1 {
		label += fmt.Sprintf(", %d at once", step.Count)
	}
	if step.When != nil {
		label += ", when " + step.When.Source
	}
	if step.Timeout > 0 {
		label += fmt.Sprintf(", within %s", step.Timeout)
	}
	return OneLine(label)
}

// FlowTree draws a flow as an indented tree.
func FlowTree(flow *pipeline.Flow) string {
	tree := list.NewWriter()
	tree.SetStyle(list.StyleConnectedLight)
	var add func(label string, steps, undo []*pipeline.Step)
	add = func(label string, steps, undo []*pipeline.Step) {
		tree.AppendItem(label)
		if len(steps) == 0 {
			return
		}
		tree.Indent()
		for _, step := range steps {
			add(describeStep(step), step.Steps, step.Undo)
		}
		if len(undo) > 0 {
			add("undo", undo, nil)
		}
		tree.UnIndent()
	}
	add(OneLine(flow.Name), flow.Steps, nil)
	if len(flow.Finally) > 0 {
		add("finally", flow.Finally, nil)
	}
	return tree.Render() + "\n"
}

// FlowMermaid draws a flow as a Mermaid flowchart.
func FlowMermaid(flow *pipeline.Flow) string {
	chart := &mermaid{}
	chart.line(0, "flowchart TD")
	last := chart.steps(flow.Steps, 1)
	chart.aside(last, "finally", flow.Finally, 1)
	return chart.String()
}

type mermaid struct {
	strings.Builder
	nodes int
}

func (m *mermaid) line(depth int, format string, args ...any) {
	fmt.Fprintf(m, strings.Repeat("  ", depth)+format+"\n", args...)
}

// node gives a new id, and its declaration with a label that stays text.
func (m *mermaid) node(label string) (id, declaration string) {
	m.nodes++
	id = fmt.Sprint("n", m.nodes)
	escape := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;")
	return id, id + `["` + escape.Replace(label) + `"]`
}

// steps chains the steps and returns the id of the last.
func (m *mermaid) steps(steps []*pipeline.Step, depth int) (last string) {
	for _, step := range steps {
		id, declaration := m.node(describeStep(step))
		if step.Form == pipeline.StageForm {
			m.line(depth, "%s", declaration)
		} else {
			m.line(depth, "subgraph %s", declaration)
			m.aside(m.steps(step.Steps, depth+1), "undo", step.Undo, depth+1)
			m.line(depth, "end")
		}
		if last != "" {
			m.line(depth, "%s --> %s", last, id)
		}
		last = id
	}
	return last
}

func (m *mermaid) aside(from, label string, steps []*pipeline.Step, depth int) {
	if len(steps) == 0 {
		return
	}
	id, declaration := m.node(label)
	m.line(depth, "subgraph %s", declaration)
	m.steps(steps, depth+1)
	m.line(depth, "end")
	m.line(depth, "%s -.-> %s", from, id)
}
