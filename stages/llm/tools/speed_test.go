//go:build unix

package tools

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"exitzero/stages/proc"
	"exitzero/stages/worktree"
)

// timed also reports the processor time, git's included, which a busy machine distorts less.
func timed(work func(*testing.B)) func(*testing.B) {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage) // both are valid
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	return func(b *testing.B) {
		before := used()
		for b.Loop() {
			work(b)
		}
		b.ReportMetric(float64((used()-before).Milliseconds())/float64(b.N), "cpu-ms/op")
	}
}

// BenchmarkSearch reads all of a 100,000-file repository for a text that one file has.
func BenchmarkSearch(b *testing.B) {
	files := map[string]string{"z/last.py": "def needle():\n    pass\n"}
	for i := range 100_000 {
		files[fmt.Sprintf("pkg%d/module%d.py", i/100, i)] = strings.Repeat(fmt.Sprintf("def work(x):\n    return x + %d\n", i%500), 40)
	}
	root := repository(b, files)
	tool := func(name string, project func() Project) func(*testing.B) {
		return timed(func(b *testing.B) {
			if text := project().Call(b.Context(), name, "needle").Text; !strings.Contains(text, "z/last.py:1:") {
				b.Fatal(text)
			}
		})
	}
	gitGrep := func(flags ...string) func(*testing.B) {
		return timed(func(b *testing.B) {
			if _, err := proc.Git(b.Context(), root, append([]string{"grep", "-nIF", "-e", "needle"}, flags...)...); err != nil {
				b.Fatal(err)
			}
		})
	}
	fresh, listed := func() Project { return open(b, root) }, open(b, root)
	listed.Tree.Files(b.Context())
	b.Run("git grep", gitGrep())
	b.Run("git grep --untracked", gitGrep("--untracked"))
	b.Run("first search", tool("search_codebase", fresh))
	b.Run("later search", tool("search_codebase", func() Project { return listed }))
	b.Run("first find_symbol", tool("find_symbol", fresh))
	b.Run("a source by its bare name", timed(func(b *testing.B) {
		if _, ok := fresh().Tree.Resolve(b.Context(), worktree.Mention{Path: "last.py", Line: 1, Symbol: "needle"}); !ok {
			b.Fatal("not found")
		}
	}))
}
