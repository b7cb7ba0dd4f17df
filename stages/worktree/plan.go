package worktree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"exitzero/rules"
	"exitzero/stages/diff"
)

// Edit is one file before and after a change.
type Edit struct {
	Target
	Before, After Version
}

// Plan is a patch whose every hunk has been placed. Making one writes nothing.
type Plan []Edit

// Plan works out what a patch would do to the tree as it is now.
func (e *Editor) Plan(patch string) (Plan, error) {
	files, err := diff.Parse(patch)
	if err != nil {
		return nil, err
	}
	var plan Plan
	seen := map[string]bool{}
	for _, file := range files {
		edits, err := e.planFile(file)
		if err != nil {
			return nil, err
		}
		for _, edit := range edits {
			folded := strings.ToLower(edit.Path)
			if seen[folded] {
				return nil, fmt.Errorf("the patch names %s twice, in different ways", edit.Path)
			}
			seen[folded] = true
		}
		plan = append(plan, edits...)
	}
	if plan = slices.DeleteFunc(plan, Edit.idle); len(plan) == 0 {
		return nil, errors.New("the patch changes nothing")
	}
	return plan, nil
}

// Replan carries a plan over to files that have since changed on other lines.
func (e *Editor) Replan(earlier Plan) (Plan, error) {
	plan := slices.Clone(earlier)
	for i, edit := range plan {
		now, err := e.read(edit.Path)
		if err != nil {
			return nil, err
		}
		if now.mark() == edit.Before.mark() {
			continue
		}
		merged := diff.Merge(edit.Before.Content, now.Content, edit.After.Content)
		if merged == nil || !now.Exists() || !edit.After.Exists() || now.Mode != edit.Before.Mode {
			return nil, fmt.Errorf("%s %w", edit.Path, ErrStale)
		}
		plan[i].Before, plan[i].After.Content = now, merged
	}
	return plan, nil
}

// planFile gives one edit, or two for a rename.
func (e *Editor) planFile(file *diff.File) ([]Edit, error) {
	source, err := e.startEdit(cmp.Or(file.From, file.To), file.From != "")
	if err != nil {
		return nil, err
	}
	content, err := file.Apply(source.Before.Content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Path, err)
	}
	after := Version{Content: content, Mode: withExecutable(cmp.Or(source.Before.Mode, 0o644), file.Executable)}
	switch {
	case file.To == "" && len(content) > 0 && !bytes.Equal(content, source.Before.Content):
		return nil, fmt.Errorf("%s: the patch deletes the file but lists only some of its lines", source.Path)
	case file.To == "":
		return []Edit{source}, nil
	case file.From == "" || file.From == file.To:
		source.After = after
		return []Edit{source}, nil
	}
	renamed, err := e.startEdit(file.To, false)
	renamed.After = after
	return []Edit{source, renamed}, err
}

func (e *Editor) startEdit(name string, mustExist bool) (Edit, error) {
	target, err := e.Locate(name)
	if err != nil {
		return Edit{}, err
	}
	before, err := e.read(target.Path)
	switch {
	case err != nil:
	case mustExist && !before.Exists():
		err = fmt.Errorf("%s does not exist", name)
	case !mustExist && before.Exists():
		err = fmt.Errorf("%s already exists", name)
	}
	return Edit{Target: target, Before: before}, err
}

func withExecutable(mode fs.FileMode, executable *bool) fs.FileMode {
	switch {
	case executable == nil || *executable == (mode&0o100 != 0):
		return mode
	case *executable:
		return mode | mode&0o444>>2 // whoever may read it
	}
	return mode &^ 0o111
}

func (edit Edit) idle() bool { return edit.Before.mark() == edit.After.mark() }

// Blocks lists the edit's changed lines.
func (edit Edit) Blocks() diff.Blocks { return diff.Compare(edit.Before.Content, edit.After.Content) }

// Diff is the plan exactly as it will apply.
func (p Plan) Diff() string {
	var text strings.Builder
	for _, edit := range p {
		if edit.After.Exists() {
			text.WriteString(diff.MakeMode(edit.Path, edit.Before.Mode, edit.After.Mode))
		}
		text.WriteString(diff.Make(edit.Path, edit.Before.Content, edit.After.Content))
	}
	return text.String()
}

// Overlaps reports whether two plans change the same lines in different ways.
func (p Plan) Overlaps(other Plan) bool {
	for _, a := range p {
		for _, b := range other {
			if a.Path == b.Path && a.After.mark() != b.After.mark() && a.Blocks().Overlaps(b.Blocks()) {
				return true
			}
		}
	}
	return false
}

func (p Plan) refusal() error {
	for _, edit := range p {
		if edit.Decision.Verdict != rules.Allow && edit.Decision.Verdict != rules.Ask {
			return fmt.Errorf("protected path %s", edit.Decision.Why)
		}
	}
	return nil
}
