package policy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/hooks"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/harness"
	"exitzero/stages/policy/receipt"
)

// Hash implements pipeline.Gate. Every shard hashes the inputs of all, so that a merge can compare them.
func (g *Gate) Hash(ctx context.Context) ([]*pipeline.CheckRun, pipeline.Result) {
	if err := g.hash(ctx); err != nil {
		return nil, g.halt(err)
	}
	runs := []*pipeline.CheckRun{}
	for _, c := range g.ours() {
		if c.NeedsFiles && len(c.Files) == 0 && !c.untouched {
			return nil, g.halt(c.Errorf("paths", "of %s select no file; correct the patterns or remove the check", c.ID))
		}
		runs = append(runs, &pipeline.CheckRun{ID: c.ID, Kind: c.Kind, Exclusive: c.External && !c.Parallel})
	}
	g.plan()
	if err := g.compareWithGit(ctx); err != nil {
		return nil, g.halt(err)
	}
	return runs, pipeline.Done("%d files", len(g.receipt.Inputs))
}

func (g *Gate) hash(ctx context.Context) (err error) {
	if g.request.Diff != "" {
		if g.changed, err = fileset.Changed(ctx, g.request.Root, g.request.Diff); err != nil {
			return fmt.Errorf("cannot use --diff: %w", err)
		}
	}
	selections, err := g.selectFiles(ctx)
	if err != nil {
		return err
	}
	var inputs []string
	for i, c := range g.checks {
		s := selections[i]
		c.Files, c.Consulted, c.inputs, c.untouched = s.files, s.consulted, fileset.Union(s.files, s.consulted), s.untouched
		inputs = fileset.Union(inputs, c.inputs)
	}
	if g.snapshot, err = fileset.Take(g.project.Source, inputs); err != nil {
		return err
	}
	if g.setupDigests, err = g.hashSetup(); err != nil {
		return err
	}
	maps.Copy(g.receipt.Inputs, g.snapshot.Digests)
	maps.Copy(g.receipt.Inputs, g.setupDigests)
	g.receipt.Inputs[g.policy.Path] = g.receipt.PolicySHA256.Value // the bytes that were parsed
	return nil
}

// ours lists the checks that this run answers for.
func (g *Gate) ours() []*check {
	return slices.DeleteFunc(slices.Clone(g.checks), func(c *check) bool { return c.elsewhere || g.request.LintOnly })
}

// plan tells the kinds which tasks are going to run.
func (g *Gate) plan() {
	g.project.Inputs, g.project.Tasks = g.receipt.Inputs, nil
	for _, c := range g.ours() {
		if !c.untouched && c.reusedFrom == "" {
			g.project.Tasks = append(g.project.Tasks, c.Task)
		}
	}
}

type selection struct {
	files, consulted []string
	untouched        bool
}

// selectFiles gives each check's files, from one walk.
func (g *Gate) selectFiles(ctx context.Context) ([]selection, error) {
	var groups []fileset.Group
	for _, c := range g.checks {
		groups = append(groups, fileset.Group{Patterns: c.Paths}, fileset.Group{Patterns: c.Consults, Lenient: true})
	}
	lists, err := g.project.Select(ctx, groups)
	if err != nil {
		return nil, err
	}
	selections := make([]selection, len(g.checks))
	for i, c := range g.checks {
		selections[i] = g.narrow(c, selection{files: fileset.Union(lists[2*i]), consulted: lists[2*i+1]})
	}
	return selections, nil
}

// narrow applies --diff. A check without paths may depend on anything, so it always runs.
func (g *Gate) narrow(c *check, s selection) selection {
	if g.request.Diff == "" || len(c.Paths) == 0 {
		return s
	}
	touched := fileset.Filter(g.changed, slices.Concat(c.Paths, c.Consults))
	if c.PerFile {
		s.files = slices.DeleteFunc(s.files, func(rel string) bool { return !fileset.Covers(touched, rel) })
	}
	if len(touched) == 0 || c.NeedsFiles && len(s.files) == 0 {
		return selection{files: []string{}, untouched: true}
	}
	return s
}

// hashSetup hashes the policy and those of the agents' settings that exist.
func (g *Gate) hashSetup() (map[string]string, error) {
	_, hookFiles, err := hooks.Drift(g.request.Root)
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for _, rel := range slices.Concat([]string{g.policy.Path}, harness.Inputs(g.policy), hookFiles) {
		content, err := fileset.Read(g.setup, rel)
		if err == nil {
			digests[path.Clean(rel)] = fileset.Digest(content)
		} else if !fileset.IsMissing(err) && !errors.Is(err, fileset.ErrNotFile) {
			return nil, err
		}
	}
	return digests, nil
}

// Rehash implements pipeline.Gate.
func (g *Gate) Rehash(ctx context.Context) pipeline.Result {
	selections, err := g.selectFiles(ctx)
	if err != nil {
		return g.halt(err)
	}
	setup, err := g.hashSetup()
	if err != nil {
		return g.halt(err)
	}
	var now []string
	for _, s := range selections {
		now = fileset.Union(now, s.files, s.consulted)
	}
	changed := g.snapshot.Changed(now)
	for _, digests := range []map[string]string{setup, g.setupDigests} {
		for rel := range digests {
			if setup[rel] != g.receipt.Inputs[rel] {
				changed = append(changed, rel)
			}
		}
	}
	if changed = fileset.Union(changed); len(changed) == 0 {
		return pipeline.Done("nothing changed")
	}
	g.after = append(g.after, receipt.Problem(receipt.InputsChanged, changed[0], 0,
		"%s changed while the checks ran, so their results prove nothing; a check must not edit its inputs", firstFew(changed)))
	return pipeline.Failed("%s changed", firstFew(changed))
}

// firstFew names some paths without listing them all.
func firstFew(paths []string) string {
	const shown = 3
	if len(paths) <= shown {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
}
