package policy

import (
	"context"
	"fmt"
	"path"

	"exitzero/pipeline"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/receipt"
)

// chooseSource makes a commit be judged by what is staged. A policy that was never committed and is not
// staged yet is read, with its section, from the work tree.
func (g *Gate) chooseSource(ctx context.Context) error {
	if g.request.Slot != pipeline.PreCommit {
		return nil
	}
	index, err := fileset.OpenIndex(ctx, g.request.Root)
	if err != nil {
		return fmt.Errorf("cannot read what is staged: %w", err)
	}
	g.project.Source = index
	if policy := path.Clean(g.request.Policy); index.Has(policy) || fileset.Holds(ctx, g.request.Root, "HEAD", policy) {
		g.setup = index
	}
	return nil
}

// compareWithGit reports where the checks would see something other than what is committed or pushed.
func (g *Gate) compareWithGit(ctx context.Context) error {
	if index, staged := g.project.Source.(*fileset.Index); staged {
		g.compareWithIndex(index.Unstaged())
	}
	if g.request.Slot != pipeline.PrePush {
		return nil
	}
	paths, err := fileset.Uncommitted(ctx, g.request.Root)
	if len(paths) > 0 {
		g.before = append(g.before, receipt.Problem(receipt.IndexMismatch, paths[0], 0,
			"the checks would see uncommitted changes (%s) and not what is pushed; commit or stash them", firstFew(paths)))
	}
	return err
}

// compareWithIndex concerns only the checks that another program does, as ours read the index itself.
func (g *Gate) compareWithIndex(unstaged []string) {
	var ids, paths []string
	remedy := "stage or stash them"
	for _, c := range g.ours() {
		if !c.External {
			continue
		}
		differing := fileset.Filter(unstaged, c.Paths)
		if len(c.Paths) == 0 { // it may read anything
			differing, remedy = unstaged, "stage or stash them, or say in the check's paths what it reads"
		}
		if len(differing) > 0 {
			ids, paths = append(ids, c.ID), fileset.Union(paths, differing)
		}
	}
	if len(ids) > 0 {
		g.before = append(g.before, receipt.Problem(receipt.IndexMismatch, paths[0], 0,
			"%s would see changes that are not staged (%s); %s", firstFew(ids), firstFew(paths), remedy))
	}
}

// pointOutUnstaged explains a finding that the user, who looks at the work tree, may be unable to see.
func (g *Gate) pointOutUnstaged(findings []pipeline.Finding) {
	index, staged := g.project.Source.(*fileset.Index)
	if !staged || len(findings) == 0 {
		return
	}
	unstaged := index.Unstaged()
	for i, finding := range findings {
		isCheck := g.byID[finding.Rule] != nil
		readIndex := isCheck && !g.byID[finding.Rule].External || !isCheck && g.setup == g.project.Source && finding.Rule != receipt.IndexMismatch
		if readIndex && fileset.Covers(unstaged, finding.Path.Value) {
			findings[i].Message += " (as staged; this file has changes that are not)"
		}
	}
}
