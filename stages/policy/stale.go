package policy

import (
	"context"
	"maps"
	"slices"

	"exitzero/pipeline"
	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"

	"github.com/sourcegraph/conc/iter"
)

// Staleness names the inputs that have been edited, removed or added since a receipt was written.
// It is empty while the receipt still describes the tree.
func Staleness(ctx context.Context, root, policyPath string, r *pipeline.Receipt) string {
	recorded := maps.Clone(r.Inputs)
	if len(recorded) == 0 { // the run ended before it hashed anything else
		recorded = map[string]string{policyPath: r.PolicySHA256.Value}
	}
	changed := iter.Map(slices.Collect(maps.Keys(recorded)), func(rel *string) string {
		digest := ""
		if _, err := fileset.Safe(root, *rel); err == nil {
			digest, _ = fileset.DigestFile(fileset.Tree(root), *rel)
		}
		if digest == recorded[*rel] {
			return ""
		}
		return *rel
	})
	changed = slices.DeleteFunc(changed, func(rel string) bool { return rel == "" })
	return firstFew(fileset.Union(changed, added(ctx, root, policyPath, r)))
}

// added lists the files that the receipt's policy would now check and that the receipt lacks.
func added(ctx context.Context, root, policyPath string, r *pipeline.Receipt) []string {
	policy, err := config.Load(root, policyPath)
	if err != nil || r.Inputs[policy.Path] != r.PolicySHA256.Value {
		return nil
	}
	var patterns []string
	for _, check := range policy.Checks {
		patterns = append(patterns, check.Paths...)
	}
	var now []string
	if r.Diff != "" {
		changed, _ := fileset.Changed(ctx, root, r.Diff)
		now = slices.DeleteFunc(fileset.Filter(changed, patterns), func(rel string) bool {
			_, err := fileset.DigestFile(fileset.Tree(root), rel)
			return err != nil
		})
	} else if lists, err := fileset.Tree(root).Select(ctx, []fileset.Group{{Patterns: patterns, Lenient: true}}); err == nil {
		now = lists[0]
	}
	return slices.DeleteFunc(now, func(rel string) bool { return r.Inputs[rel] != "" })
}
