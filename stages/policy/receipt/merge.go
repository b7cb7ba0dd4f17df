package receipt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"exitzero/pipeline"
)

const maxShards = 1000

// ParseShard reads I/N.
func ParseShard(text string) (*pipeline.Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	shard := &pipeline.Shard{Index: index, Count: count}
	if indexErr != nil || countErr != nil || !isValidShard(*shard) {
		return nil, fmt.Errorf("--shard takes I/N, such as 1/3, with I from 1 to N and N at most %d", maxShards)
	}
	return shard, nil
}

func isValidShard(s pipeline.Shard) bool {
	return 1 <= s.Index && s.Index <= s.Count && s.Count <= maxShards
}

// InShard reports whether the check at this position of the policy belongs to the shard. Checks are
// dealt out in turn.
func InShard(position int, shard *pipeline.Shard) bool {
	return shard == nil || position%shard.Count == shard.Index-1
}

func shardOf(r *pipeline.Receipt) pipeline.Shard {
	return *cmp.Or(r.Shard, &pipeline.Shard{Index: 1, Count: 1})
}

// Merge makes one receipt, not yet saved, from those of all the shards of a run. There is at least one.
func Merge(shards []*pipeline.Receipt, toolVersion string) *pipeline.Receipt {
	shards = slices.Clone(shards)
	slices.SortStableFunc(shards, func(a, b *pipeline.Receipt) int { return shardOf(a).Index - shardOf(b).Index })
	first := shards[0]
	merged := New(CheckCommand, toolVersion, time.Now())
	merged.PolicySHA256, merged.Diff, merged.HookSlot = first.PolicySHA256, first.Diff, first.HookSlot
	merged.Plugins = append(merged.Plugins, first.Plugins...)
	merged.Requirements = slices.Clone(first.Requirements)
	maps.Copy(merged.Inputs, first.Inputs)

	type placed struct {
		position int
		entry    pipeline.CheckEntry
	}
	var entries []placed
	for _, shard := range shards {
		merged.MergedFrom = append(merged.MergedFrom, shard.RunID)
		merged.DurationMS = max(merged.DurationMS, shard.DurationMS)
		position := shardOf(shard).Index
		for _, entry := range shard.Checks {
			if entry.Kind != LintKind {
				entries = append(entries, placed{position, entry})
				position += shardOf(shard).Count
			} else if shard == first {
				entries = append(entries, placed{0, entry})
			}
		}
		merged.Findings = append(merged.Findings, newFindings(shard, merged.Findings)...)
	}
	slices.SortStableFunc(entries, func(a, b placed) int { return a.position - b.position })
	for _, e := range entries {
		merged.Checks = append(merged.Checks, e.entry)
	}
	for _, message := range shardProblems(shards) {
		merged.Findings = append(merged.Findings, Problem(BadShards, "", 0, "%s", message))
	}
	SettleRequirements(merged)
	return merged
}

// newFindings leaves out what every shard repeats, such as the lint's findings, and what the merge settles itself.
func newFindings(shard *pipeline.Receipt, earlier []pipeline.Finding) []pipeline.Finding {
	seen := map[pipeline.Finding]bool{}
	for _, finding := range earlier {
		seen[finding] = true
	}
	return slices.DeleteFunc(slices.Clone(shard.Findings), func(f pipeline.Finding) bool {
		return seen[f] || f.Rule == RequirementFailed || f.Rule == RequirementUnverified
	})
}

// shardProblems says why the receipts are not exactly the parts of one run.
func shardProblems(shards []*pipeline.Receipt) []string {
	var problems []string
	first, count := shards[0], shardOf(shards[0]).Count
	seen := map[int]bool{}
	for _, r := range shards {
		shard := shardOf(r)
		problem := mismatch(r, first)
		if problem == "" && seen[shard.Index] {
			problem = "is given twice; pass one receipt for each shard"
		}
		if problem != "" {
			problems = append(problems, fmt.Sprintf("shard %d/%d (run %s) %s", shard.Index, shard.Count, r.RunID, problem))
		}
		seen[shard.Index] = true
	}
	for index := 1; index <= min(count, maxShards); index++ {
		if !seen[index] {
			problems = append(problems, fmt.Sprintf("shard %d/%d is missing; run it and pass its receipt too", index, count))
		}
	}
	return problems
}

func mismatch(r, first *pipeline.Receipt) string {
	switch {
	case r.Command != CheckCommand || !isValidShard(shardOf(r)):
		return "is not a run of `exitzero check`"
	case !HasError(r.Findings) && (r.ExitCode != 0 || slices.ContainsFunc(r.Checks, isBlocking)):
		return "did not pass, yet holds no finding"
	case shardOf(r).Count != shardOf(first).Count:
		return "belongs to a split into another number of shards"
	case r.PolicySHA256 != first.PolicySHA256:
		return "ran a different policy"
	case r.ToolVersion != first.ToolVersion || r.Diff != first.Diff:
		return "ran with a different version of exitzero or a different --diff"
	}
	for _, inputs := range []map[string]string{r.Inputs, first.Inputs} {
		for _, rel := range slices.Sorted(maps.Keys(inputs)) {
			if r.Inputs[rel] != first.Inputs[rel] {
				return "ran on different inputs, such as " + rel
			}
		}
	}
	return ""
}

// ReadAll loads the receipts in these files and, at any depth, folders. The receipts of earlier merges
// are left out, as a merge stores its own beside the shards'.
func ReadAll(paths []string) ([]*pipeline.Receipt, error) {
	var receipts []*pipeline.Receipt
	for _, named := range paths {
		err := filepath.WalkDir(named, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || path != named && filepath.Ext(path) != ".json" {
				return err
			}
			r, err := Read(path)
			if err != nil && path != named && !isRunID(strings.TrimSuffix(entry.Name(), ".json")) {
				return nil // other JSON; were it a damaged receipt, its shard would be missing
			}
			if err == nil && r.MergedFrom == nil {
				receipts = append(receipts, r)
			}
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errors.New("there is no receipt or folder " + named)
		} else if err != nil {
			return nil, err
		}
	}
	if receipts == nil {
		return nil, errors.New("there is no shard's receipt in " + strings.Join(paths, ", "))
	}
	return receipts, nil
}
