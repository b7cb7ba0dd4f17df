package inquiry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitzero/stages/diff"
	"exitzero/stages/llm/tools"
	"exitzero/stages/mask"
)

var errMasked = errors.New("it would write " + mask.Marker + " in place of a secret")

// patchOf turns an answer's edits or diff into a diff of the real files. Whether it may be applied is the gate's business.
func patchOf(ctx context.Context, project tools.Project, a answer) (string, error) {
	if len(a.edits) > 0 {
		patch, err := patchFromEdits(ctx, project, a.edits)
		if err == nil || a.patch == "" {
			return patch, err
		}
	}
	if a.patch == "" {
		return "", nil
	}
	files, err := diff.Parse(a.patch)
	if err != nil || !mask.Present(a.patch) {
		return a.patch, err
	}
	var patch strings.Builder
	for _, change := range files {
		if change.From != change.To {
			return "", errMasked
		}
		text, err := rewrite(ctx, project, change.From, true, func(content string) (string, error) {
			changed, err := change.Apply([]byte(content))
			return string(changed), err
		})
		if err != nil {
			return "", err
		}
		patch.WriteString(text)
	}
	return patch.String(), nil
}

func patchFromEdits(ctx context.Context, project tools.Project, edits []edit) (string, error) {
	byFile := map[string][]edit{}
	for _, e := range edits {
		if e.path = project.Name(e.path); !slices.Contains(byFile[e.path], e) {
			byFile[e.path] = append(byFile[e.path], e)
		}
	}
	var patch strings.Builder
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		masked := slices.ContainsFunc(byFile[name], func(e edit) bool { return mask.Present(e.search + e.replace) })
		text, err := rewrite(ctx, project, name, masked, func(content string) (string, error) { return applyAll(byFile[name], content) })
		if err != nil {
			return "", err
		}
		patch.WriteString(text)
	}
	return patch.String(), nil
}

// rewrite makes the diff of a change to one file. A change that quotes a mask is made to the masked
// text, which is what the model saw, and its changed lines alone are carried over to the real text.
func rewrite(ctx context.Context, project tools.Project, name string, masked bool, change func(string) (string, error)) (string, error) {
	file, err := project.Open(ctx, name)
	if err != nil {
		return "", fmt.Errorf("cannot change %.200s: %w", name, err)
	}
	seen := file.Content
	if masked {
		seen = mask.Text(seen)
	}
	changed, err := change(seen)
	if err != nil {
		return "", fmt.Errorf("in %s, %w", name, err)
	}
	lines := strings.SplitAfter(file.Content, "\n")
	for _, block := range slices.Backward(diff.Compare([]byte(seen), []byte(changed))) {
		if masked && slices.ContainsFunc(block.Added, mask.Present) {
			return "", errMasked
		}
		lines = slices.Replace(lines, block.OldLine-1, block.OldLine-1+len(block.Removed), block.Added...)
	}
	return diff.Make(name, []byte(file.Content), []byte(strings.Join(lines, ""))), nil
}

// effect identifies what a patch does, so that two spellings of one change compare equal.
func effect(project tools.Project, patch string) string {
	files, err := diff.Parse(patch)
	if err != nil {
		return patch
	}
	var changes []string
	for _, file := range files {
		before, _ := project.Tree.ReadFile(file.From) // a new file has no content
		after, err := file.Apply(before)
		if err != nil {
			return patch
		}
		changes = append(changes, file.From+"\n"+diff.Make(file.To, before, after))
	}
	slices.Sort(changes)
	return strings.Join(changes, "")
}
