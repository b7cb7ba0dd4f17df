// Command gate times `exitzero check` as a whole process, beside its peers in the same run.
//
//	go run ./cmd/bench/gate -python-tool VENV/bin/exitzero
//
// A peer that is not installed is left out.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"exitzero/cmd/bench/measure"

	"github.com/jedib0t/go-pretty/v6/table"
)

type bench struct {
	exitzero, pythonTool, python, prek, lefthook string
	dir                                          string
	results                                      table.Writer
}

func main() {
	b := &bench{results: table.NewWriter()}
	flag.StringVar(&b.pythonTool, "python-tool", "python-exitzero", "the Python exitzero")
	flag.StringVar(&b.python, "python", "python3", "CPython's own binary, not a shim")
	flag.StringVar(&b.prek, "prek", "prek", "prek")
	flag.StringVar(&b.lefthook, "lefthook", "lefthook", "lefthook's own binary, not a launcher")
	flag.StringVar(&b.dir, "keep", "", "make the projects in this new absolute `folder` and leave them there")
	sizes := flag.String("sizes", "20,2000,20000", "the numbers of Python files")
	flag.Parse()
	if err := b.run(*sizes); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(b.results.RenderMarkdown())
}

func (b *bench) run(sizes string) (err error) {
	for _, program := range []*string{&b.pythonTool, &b.python, &b.prek, &b.lefthook} {
		path, err := exec.LookPath(*program)
		if err != nil {
			fmt.Printf("%s is not installed, so it is left out.\n\n", *program)
		} else if path, err = filepath.Abs(path); err != nil {
			return err
		}
		*program = path
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "exitzero-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	b.exitzero = filepath.Join(b.dir, "exitzero")
	if err := measure.Build("./cmd/exitzero", b.exitzero); err != nil {
		return err
	}
	b.results.AppendHeader(table.Row{"Case", "exitzero", "Its memory", "Peer", "Peer's time", "Ratio"})
	for size := range strings.SplitSeq(sizes, ",") {
		count, err := strconv.Atoi(size)
		if err == nil {
			err = b.pythonFiles(count)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(b.noOps(), b.manyReceipts())
}

// peer is a command to set beside ours. Its program is empty when it is not installed.
type peer struct {
	name string
	argv []string
}

// compare times commands that must all pass. The warm-up round leaves the receipt that --reuse needs.
func (b *bench) compare(name, dir string, rounds int, ours []string, peers ...peer) error {
	peers = slices.DeleteFunc(slices.Clone(peers), func(p peer) bool { return p.argv[0] == "" })
	commands := []measure.Command{{Argv: append([]string{b.exitzero}, ours...), Dir: dir}}
	for _, p := range peers {
		commands = append(commands, measure.Command{Argv: p.argv, Dir: dir})
	}
	timings, err := measure.Compare(rounds, commands...)
	if err != nil {
		return err
	}
	own, memory := timings[0].Wall, fmt.Sprintf("%d MB", timings[0].PeakBytes>>20)
	if len(peers) == 0 {
		b.results.AppendRow(table.Row{name, milliseconds(own), memory})
	}
	for i, p := range peers {
		theirs := timings[i+1].Wall
		b.results.AppendRow(table.Row{name, milliseconds(own), memory, p.name, milliseconds(theirs), fmt.Sprintf("%.1fx", float64(theirs)/float64(own))})
	}
	return nil
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func execute(dir string, argv ...string) error {
	_, err := measure.Command{Argv: argv, Dir: dir}.Run()
	return err
}
