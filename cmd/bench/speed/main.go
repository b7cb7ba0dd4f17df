// Command speed times exitzero's diagnosis paths as whole processes, each beside a peer.
// Run it from the repository's root. It needs git, cat and rg.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"exitzero/cmd/bench/measure"
)

// bench is a scratch folder with the built programs in it.
type bench struct {
	dir, program, empty string
	logs                string
	largest             int
	only                *regexp.Regexp
}

func main() {
	logs := flag.String("logs", "testdata/logs", "a `folder` of real logs (*.log, *.txt), repeated to make the large inputs")
	largest := flag.Int("mb", 1000, "the size of the largest log, in `MB`; the others are a tenth and a hundredth of it")
	only := flag.String("only", "", "run the groups that match this `regexp`: small, large, hostile, jobs, wrap, sources")
	flag.Parse()
	if err := run(&bench{logs: *logs, largest: *largest, only: regexp.MustCompile(*only)}); err != nil {
		log.Fatal(err)
	}
}

func run(b *bench) (err error) {
	if b.dir, err = os.MkdirTemp("", "exitzero-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.program, b.empty = b.path("exitzero"), b.path("empty")
	if err := b.write("empty.go", "package main\n\nfunc main() {}\n"); err != nil {
		return err
	}
	for source, program := range map[string]string{"./cmd/exitzero": b.program, b.path("empty.go"): b.empty} {
		if err := measure.Build(source, program); err != nil {
			return err
		}
	}
	fmt.Println("| Path | exitzero | Memory | Peer | Its time | Ratio |\n|---|--:|--:|---|--:|--:|")
	for _, group := range []struct {
		name string
		run  func() error
	}{{"small", b.small}, {"large", b.large}, {"hostile", b.hostile}, {"jobs", b.jobs}, {"wrap", b.wrap}, {"sources", b.sources}} {
		if b.only.MatchString(group.name) {
			if err := group.run(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// exitzero is a run in a folder of the bench, with a home of its own and no model.
func (b *bench) exitzero(dir string, status int, args ...string) measure.Command {
	env := []string{"HOME=" + b.path("home"), "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=", "XDG_STATE_HOME=", "EXITZERO_LLM_BACKEND=none"}
	return measure.Command{Argv: append([]string{b.program}, args...), Dir: b.path(dir), Env: env, Status: status}
}

// row times our command beside a peer's, and prints the result.
func row(path string, rounds int, ours measure.Command, peerName string, peer measure.Command) error {
	timings, err := measure.Compare(rounds, ours, peer)
	if err != nil {
		return err
	}
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	fmt.Printf("| %s | %.1f ms | %d MB | %s | %.1f ms | %.2fx |\n",
		path, ms(timings[0].Wall), timings[0].PeakBytes/megabyte, peerName, ms(timings[1].Wall), ms(timings[0].Wall)/ms(timings[1].Wall))
	return nil
}
