package receipt

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/testkit"

	"pgregory.net/rapid"
)

// run gives the receipt of a shard, or of a whole run, of checks that fail as given.
func run(fails []bool, shard *pipeline.Shard) *pipeline.Receipt {
	r := New(CheckCommand, "1", time.Now())
	r.Shard, r.Requirements = shard, []pipeline.RequirementEntry{{ID: "all"}}
	for position, failed := range fails {
		entry := pipeline.CheckEntry{ID: fmt.Sprint("c", position), Status: pipeline.CheckPassed}
		r.Requirements[0].Checks = append(r.Requirements[0].Checks, entry.ID)
		if !InShard(position, shard) {
			continue
		}
		if failed {
			entry.Status, r.Findings = pipeline.CheckFailed, append(r.Findings, Problem(entry.ID, "", 0, "failed"))
		}
		r.Checks = append(r.Checks, entry)
	}
	SettleRequirements(r)
	Settle(r)
	return r
}

func TestMergedShardsEqualTheWholeRun(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		fails, count := rapid.SliceOfN(rapid.Bool(), 1, 8).Draw(t, "fails"), rapid.IntRange(2, 10).Draw(t, "count")
		var shards []*pipeline.Receipt
		for index := range count {
			shards = append(shards, run(fails, &pipeline.Shard{Index: index + 1, Count: count}))
		}
		shards = rapid.Permutation(shards).Draw(t, "order")
		merged, whole := Merge(shards, "1"), run(fails, nil)
		Settle(merged)
		if merged.ExitCode != whole.ExitCode || len(merged.Findings) != len(whole.Findings) ||
			!reflect.DeepEqual(merged.Checks, whole.Checks) || !reflect.DeepEqual(merged.Requirements, whole.Requirements) {
			t.Fatalf("merged %+v\nwhole  %+v", merged, whole)
		}
		if !isBroken(Merge(shards[1:], "1")) {
			t.Fatal("a missing shard went unnoticed")
		}
	})
}
