package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"exitzero/rules"
)

// maxCells is the most jobs that GitHub runs from one matrix.
const maxCells = 256

// Axis is one value of a matrix cell.
type Axis struct{ Name, Value string }

// Cell is one combination of a matrix's values, in the order written.
type Cell []Axis

// Values gives the cell's values by name.
func (c Cell) Values() map[string]string {
	values := make(map[string]string, len(c))
	for _, axis := range c {
		values[axis.Name] = axis.Value
	}
	return values
}

// Variable is the environment variable in which commands find the value.
func (a Axis) Variable() string {
	return "MATRIX_" + strings.ToUpper(strings.ReplaceAll(a.Name, "-", "_"))
}

// Environment gives the cell's values as NAME=value pairs.
func (c Cell) Environment() []string {
	var pairs []string
	for _, axis := range c {
		pairs = append(pairs, axis.Variable()+"="+axis.Value)
	}
	return pairs
}

// String gives the cell in the form that --matrix takes.
func (c Cell) String() string {
	pairs := make([]string, len(c))
	for i, axis := range c {
		pairs[i] = axis.Name + "=" + axis.Value
	}
	return strings.Join(pairs, ",")
}

func (c Cell) has(part Cell) bool {
	return !slices.ContainsFunc(part, func(axis Axis) bool { return !slices.Contains(c, axis) })
}

// Pick keeps the cells that fit NAME=VALUE choices. Choices for one name are alternatives.
func (f *Flow) Pick(choices []string) error {
	if len(choices) > 0 && f.Cells == nil {
		return fmt.Errorf("--matrix: %s has no matrix", f.Name)
	}
	var names []string
	values, wanted := map[string][]string{}, map[string][]string{}
	for _, axis := range slices.Concat(f.Cells...) {
		if values[axis.Name] == nil {
			names = append(names, axis.Name)
		}
		if !slices.Contains(values[axis.Name], axis.Value) {
			values[axis.Name] = append(values[axis.Name], axis.Value)
		}
	}
	for _, choice := range choices {
		name, value, _ := strings.Cut(choice, "=")
		if err := rules.OneOf("axis", name, names); err != nil {
			return fmt.Errorf("--matrix takes NAME=VALUE: %w", err)
		}
		if err := rules.OneOf(name, value, values[name]); err != nil {
			return fmt.Errorf("--matrix: %w", err)
		}
		wanted[name] = append(wanted[name], value)
	}
	for name, alternatives := range wanted {
		f.Cells = slices.DeleteFunc(f.Cells, func(c Cell) bool { return !slices.Contains(alternatives, c.Values()[name]) })
		if len(f.Cells) == 0 {
			return fmt.Errorf("--matrix: no cell has %s; \"exitzero matrix %s\" lists them", strings.Join(choices, " and "), f.Name)
		}
	}
	return nil
}

// matrix expands axes, then exclude, then include, as GitHub Actions does.
func (l *loader) matrix(node *yaml.Node) []Cell {
	values := l.mapping(node, "the matrix", nil)
	if values == nil {
		return nil
	}
	axes := node
	if nested := values["axes"]; nested != nil && nested.Kind == yaml.MappingNode {
		axes = nested
		l.mapping(node, "the matrix", []string{"axes", "include", "exclude"})
	}
	cells, names := l.product(axes)
	for _, entry := range l.matrixEntries(values["exclude"]) {
		excluded := l.cell(entry)
		for _, axis := range excluded {
			if err := rules.OneOf("axis", axis.Name, names); err != nil {
				l.report(entry, "exclude: %v", err)
			} else if err := rules.OneOf(axis.Name, axis.Value, l.matrixFacts["matrix."+axis.Name]); err != nil {
				l.report(entry, "exclude: %v", err)
			}
		}
		cells = slices.DeleteFunc(cells, func(c Cell) bool { return c.has(excluded) })
	}
	original := len(cells)
	for _, entry := range l.matrixEntries(values["include"]) {
		included := l.cell(entry)
		l.allow(included...)
		if !extend(cells[:original], included, names) {
			cells = append(cells, included)
		}
	}
	if len(l.problems) == 0 && (len(cells) == 0 || len(cells) > maxCells) {
		l.report(node, "the matrix has %d cells; it needs 1 to %d", len(cells), maxCells)
	}
	return cells
}

func (l *loader) product(axes *yaml.Node) (cells []Cell, names []string) {
	for pair := range slices.Chunk(axes.Content, 2) {
		name, list := pair[0], pair[1]
		if name.Value == "include" || name.Value == "exclude" {
			continue
		}
		if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
			l.report(list, "the axis %s must be a list of one or more values", name.Value)
			continue
		}
		if names = append(names, name.Value); cells == nil {
			cells = []Cell{nil}
		}
		if len(cells)*len(list.Content) > 16*maxCells {
			l.report(list, "the matrix has far more than %d cells; use fewer values", maxCells)
			return nil, names
		}
		values := make([]Axis, len(list.Content))
		for i, value := range list.Content {
			values[i] = l.axis(name, value)
		}
		l.allow(values...)
		var grown []Cell
		for _, cell := range cells {
			for _, value := range values {
				grown = append(grown, append(slices.Clip(cell), value))
			}
		}
		cells = grown
	}
	return cells, names
}

// extend adds an include's own keys to the cells that agree with it on the axes.
func extend(cells []Cell, included Cell, axes []string) (extended bool) {
	shared := slices.DeleteFunc(slices.Clone(included), func(a Axis) bool { return !slices.Contains(axes, a.Name) })
	for i, cell := range cells {
		if !cell.has(shared) {
			continue
		}
		extended, cell = true, slices.Clone(cell)
		for _, axis := range included {
			if at := slices.IndexFunc(cell, func(a Axis) bool { return a.Name == axis.Name }); at >= 0 {
				cell[at] = axis
			} else {
				cell = append(cell, axis)
			}
		}
		cells[i] = cell
	}
	return extended
}

// allow makes values known to the flow's expressions.
func (l *loader) allow(values ...Axis) {
	for _, axis := range values {
		l.matrixFacts["matrix."+axis.Name] = append(l.matrixFacts["matrix."+axis.Name], axis.Value)
	}
}

func (l *loader) matrixEntries(list *yaml.Node) []*yaml.Node {
	if list == nil {
		return nil
	}
	if list.Kind != yaml.SequenceNode || len(list.Content) > maxCells {
		l.report(list, "this must be a list of at most %d cells, such as [{os: linux}]", maxCells)
		return nil
	}
	return list.Content
}

func (l *loader) cell(node *yaml.Node) Cell {
	var cell Cell
	if l.mapping(node, "a cell", nil) != nil {
		for pair := range slices.Chunk(node.Content, 2) {
			cell = append(cell, l.axis(pair[0], pair[1]))
		}
	}
	return cell
}

func (l *loader) axis(name, value *yaml.Node) Axis {
	if name.Value == "" || strings.Trim(strings.ToLower(name.Value), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		l.report(name, "an axis is named with letters, digits, _ and -")
	}
	if value.Kind != yaml.ScalarNode {
		l.report(value, "a matrix value is one word or number")
	}
	return Axis{Name: name.Value, Value: value.Value}
}
