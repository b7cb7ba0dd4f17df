package kinds

import (
	"context"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/integrity"
	"exitzero/stages/policy/fileset"
)

// testIntegrity compares the tests with those of a base commit.
type testIntegrity struct {
	*Task
	base    string
	options integrity.Options
}

func newIntegrity(t *Task) {
	c := &testIntegrity{Task: t, base: t.Options.String("base", "HEAD"), options: integrity.Options{
		AllowDeletions:       t.Options.Bool("allow_deletions", false),
		AllowSkipMarkers:     t.Options.Bool("allow_skip_markers", false),
		MaxRemovedAssertions: int(t.Options.Int("max_removed_assertions", 0)),
	}}
	if strings.TrimSpace(c.base) == "" || strings.HasPrefix(c.base, "-") {
		t.Options.Reject("base", `must name a commit, such as "HEAD" or "origin/main"`)
	}
	if c.options.MaxRemovedAssertions < 0 {
		t.Options.Reject("max_removed_assertions", "must be 0 or more")
	}
	t.Run = c.run
	t.Circumstances = func(ctx context.Context, project *Project) string {
		commit, _ := fileset.Commit(ctx, project.Root(), c.base)
		return commit
	}
}

func newNodeIntegrity(t *Task) {
	newIntegrity(t)
	standard := []string{"test", "it", "describe", "suite"}
	functions := t.Options.Strings("functions", func(string) error { return nil })
	if slices.ContainsFunc(functions, func(name string) bool { return !slices.Contains(standard, name) }) {
		t.Options.Unsupported("functions", "test functions beyond "+strings.Join(standard, ", "))
	}
}

func (c *testIntegrity) run(ctx context.Context, project *Project) (outcome Outcome, err error) {
	commit, err := fileset.Commit(ctx, project.Root(), c.base)
	if err != nil {
		return outcome, c.Options.Errorf("base", "cannot be read: %v", err)
	} else if commit == "" {
		return outcome, nil // before the first commit there is no test to lose
	}
	edits, err := fileset.Edits(ctx, project.Source, commit)
	if err != nil {
		return outcome, err
	}
	edits = slices.DeleteFunc(edits, func(edit fileset.Edit) bool { return !c.covers(edit.Path) })
	ids := make([]string, len(edits))
	for i, edit := range edits {
		ids[i] = edit.Blob
	}
	before, err := fileset.Blobs(ctx, project.Root(), ids)
	if err != nil {
		return outcome, err
	}
	for i, edit := range edits {
		var after []byte
		where := edit.Path
		if edit.NewPath != "" && c.covers(edit.NewPath) && !integrity.Hides(edit.Path, edit.NewPath) { // any other move deletes its tests
			if after, err = fileset.Read(project.Source, edit.NewPath); err != nil {
				return outcome, err
			}
			where = edit.NewPath
		}
		for _, found := range integrity.Compare(edit.Path, before[i], after, c.options) {
			if after == nil && edit.NewPath != "" {
				found.Message = "the test file was moved to " + edit.NewPath + ", where its tests are not run or not watched"
			}
			outcome.Findings = append(outcome.Findings, c.violation(where, found.Line, "%s", found.Message))
		}
	}
	added, err := c.newConftests(ctx, project, commit, edits)
	outcome.Findings = append(outcome.Findings, added...)
	return outcome, err
}

// newConftests judges the one kind of added file that can switch off the tests of others.
func (c *testIntegrity) newConftests(ctx context.Context, project *Project, commit string, edits []fileset.Edit) (findings []pipeline.Finding, err error) {
	conftests := fileset.Group{Patterns: []string{"**/conftest.py"}, Lenient: true}
	lists := [][]string{fileset.Filter(c.Files, conftests.Patterns)}
	if len(c.Paths) == 0 {
		if lists, err = project.Select(ctx, []fileset.Group{conftests}); err != nil {
			return nil, err
		}
	}
	for _, rel := range lists[0] {
		content, err := fileset.ReadSelected(project.Source, rel)
		if err != nil {
			return nil, err
		}
		switches := integrity.Compare(rel, nil, content, c.options)
		moved := slices.ContainsFunc(edits, func(edit fileset.Edit) bool { return edit.NewPath == rel })
		if len(switches) > 0 && !moved && !fileset.Holds(ctx, project.Root(), commit, rel) && !fileset.IsIgnored(ctx, project.Root(), rel) {
			findings = append(findings, c.violation(rel, switches[0].Line, "%s", switches[0].Message))
		}
	}
	return findings, nil
}

// covers reports whether the check watches a path. Without paths it watches every test it can read.
func (c *testIntegrity) covers(rel string) bool {
	if len(c.Paths) == 0 {
		return fileset.Selectable(rel) && integrity.Supported(rel)
	}
	return len(fileset.Filter([]string{rel}, c.Paths)) > 0
}
