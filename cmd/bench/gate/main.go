// Command gate times `exitzero check` as a whole process, beside its peers in the same run.
//
//	go run ./cmd/bench/gate -exitzero ./exitzero -python-tool VENV/bin/exitzero
//
// A peer that is not installed is left out.
package main

import (
	"bytes"
	"context"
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

	"exitzero/stages/proc"

	"github.com/jedib0t/go-pretty/v6/table"
)

// slowEnough is the time after which a command is not run again.
const slowEnough = 20 * time.Second

type bench struct {
	exitzero, pythonTool, prek, lefthook string
	runs                                 int
	dir                                  string
	results                              table.Writer
}

func main() {
	b := &bench{results: table.NewWriter()}
	flag.StringVar(&b.exitzero, "exitzero", "./exitzero", "the program to time")
	flag.StringVar(&b.pythonTool, "python-tool", "python-exitzero", "the Python exitzero")
	flag.StringVar(&b.prek, "prek", "prek", "prek")
	flag.StringVar(&b.lefthook, "lefthook", "lefthook", "lefthook's own binary, not a launcher")
	flag.IntVar(&b.runs, "runs", 15, "the most runs of each command")
	flag.StringVar(&b.dir, "keep", "", "make the projects in this new `folder` and leave them there")
	sizes := flag.String("sizes", "20,2000,20000", "the numbers of Python files")
	flag.Parse()
	if err := b.run(*sizes); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(b.results.RenderMarkdown())
}

func (b *bench) run(sizes string) (err error) {
	for _, program := range []*string{&b.exitzero, &b.pythonTool, &b.prek, &b.lefthook} {
		if *program, _ = exec.LookPath(*program); *program != "" {
			*program, _ = filepath.Abs(*program)
		}
	}
	if b.exitzero == "" {
		return errors.New("build exitzero first, or name it with -exitzero")
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "exitzero-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	b.results.AppendHeader(table.Row{"Case", "exitzero", "Peer", "Peer's time", "Ratio"})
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

func (b *bench) compare(name, dir string, ours []string, peers ...peer) error {
	own, err := b.median(dir, append([]string{b.exitzero}, ours...))
	if err != nil {
		return err
	}
	for _, p := range peers {
		row := table.Row{name, milliseconds(own), p.name, "not installed", ""}
		if p.argv[0] != "" {
			theirs, err := b.median(dir, p.argv)
			if err != nil {
				return err
			}
			row[3], row[4] = milliseconds(theirs), fmt.Sprintf("%.1fx", float64(theirs)/float64(own))
		}
		b.results.AppendRow(row)
	}
	return nil
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// median times a command that must pass, after one run that warms the file cache and leaves a receipt.
func (b *bench) median(dir string, argv []string) (time.Duration, error) {
	if _, err := execute(dir, argv...); err != nil {
		return 0, err
	}
	var times []time.Duration
	for start := time.Now(); len(times) == 0 || len(times) < b.runs && time.Since(start) < slowEnough; {
		took, err := execute(dir, argv...)
		if err != nil {
			return 0, err
		}
		times = append(times, took)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func execute(dir string, argv ...string) (time.Duration, error) {
	var output bytes.Buffer
	execution, err := proc.Run(context.Background(), proc.Command{Argv: argv, Dir: dir, Stdout: &output, Stderr: &output})
	if err == nil && execution.ExitCode != 0 {
		err = fmt.Errorf("%s exited %d:\n%.2000s", strings.Join(argv, " "), execution.ExitCode, &output)
	}
	return execution.Duration, err
}
