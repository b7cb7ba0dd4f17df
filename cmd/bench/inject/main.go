// Command inject measures the fixes that need no model. It seeds mechanical faults in published
// packages, runs exitzero on each, and judges the result against the original source.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/jedib0t/go-pretty/v6/table"

	"exitzero/stages/proc"
)

//go:embed plan.toml
var planText string

type language struct {
	Name string
	// Skip matches lines to leave alone, and Import those whose place in the file does not matter.
	Skip, Import string
	Faults       []fault
	Packages     []release
}

type options struct {
	program, work, only string
	seed                uint64
	each                int
}

func main() {
	var o options
	flag.StringVar(&o.program, "exitzero", "exitzero", "the program to measure")
	flag.StringVar(&o.work, "work", filepath.Join(os.TempDir(), "exitzero-inject"), "where packages are kept between runs")
	flag.StringVar(&o.only, "only", "", "one language of plan.toml")
	flag.Uint64Var(&o.seed, "seed", 1, "chooses the faults")
	flag.IntVar(&o.each, "each", 3, "faults of each kind in each package")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := measure(ctx, o)
	stop()
	proc.Cleanup()
	if err != nil {
		fmt.Fprintln(os.Stderr, "inject:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, o options) (err error) {
	var plan struct{ Language []language }
	if _, err = toml.Decode(planText, &plan); err != nil {
		return err
	}
	if o.work, err = filepath.Abs(o.work); err != nil {
		return err
	}
	if filepath.Base(o.program) != o.program {
		if o.program, err = filepath.Abs(o.program); err != nil {
			return err
		}
	}
	report := table.NewWriter()
	report.AppendHeader(table.Row{"Language", "Faults", "Fixed", "Left alone", "Made wrong"})
	total := tally{}
	for _, l := range plan.Language {
		if o.only != "" && !strings.EqualFold(o.only, l.Name) {
			continue
		}
		counts := tally{}
		for _, r := range l.Packages {
			verdicts, err := tryPackage(ctx, o, l, r)
			if err != nil {
				return fmt.Errorf("%s %s: %w", r.Name, r.Version, err)
			}
			for _, v := range verdicts {
				counts[v]++
				total[v]++
			}
		}
		report.AppendRow(counts.row(l.Name))
	}
	report.AppendRow(total.row("All"))
	fmt.Println(report.RenderMarkdown())
	if total[madeWrong] > 0 {
		return fmt.Errorf("%d faults were made wrong", total[madeWrong])
	}
	return nil
}

type tally map[verdict]int

func (t tally) row(name string) table.Row {
	return table.Row{name, t[fixed] + t[leftAlone] + t[madeWrong], t[fixed], t[leftAlone], t[madeWrong]}
}
