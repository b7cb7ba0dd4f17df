package policy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"exitzero/pipeline"
	"exitzero/stages/policy/receipt"
)

// Reuse implements pipeline.Gate. Hooks never reuse.
func (g *Gate) Reuse(ctx context.Context) pipeline.Result {
	if !g.request.Reuse || g.request.Slot != "" {
		return pipeline.Skipped("--reuse was not given")
	}
	passes, count := receipt.OpenPasses(g.request.Root), 0
	for _, c := range g.ours() {
		if key := g.passKey(ctx, c); key != "" {
			c.reusedFrom = passes.Find(key, g.receipt, c.ID, c.inputs)
		}
		if c.reusedFrom != "" {
			c.status = pipeline.CheckReused
			count++
		}
	}
	g.plan()
	return pipeline.Done("%d reused", count)
}

// passKey sums up all that a check's verdict depends on. It is empty for a check that is never reused.
func (g *Gate) passKey(ctx context.Context, c *check) string {
	if !c.Reuse || len(c.inputs) == 0 {
		return ""
	}
	hash := sha256.New()
	fmt.Fprintln(hash, g.receipt.ToolVersion, g.receipt.PolicySHA256.Value, c.ID)
	if c.Circumstances != nil {
		fmt.Fprintln(hash, c.Circumstances(ctx, g.project))
	}
	var line []byte
	for _, rel := range c.inputs {
		line = append(append(append(line[:0], rel...), 0), g.receipt.Inputs[rel]...)
		hash.Write(line)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
