// Package logscan finds the root causes in a log.
//
// It reads the log in pages and keeps a bounded number of them (survey.go), cleans their lines (clean.go),
// finds the steps that failed (steps.go), grows each suspect line into a block (block.go), ranks the blocks
// (rank.go), and reports the winner and its peers (failure.go). What it knows of tools is in data/.
package logscan

import (
	"context"
	"io"
	"slices"

	"exitzero/pipeline"
)

// DefaultMaxFailures applies when Options.MaxFailures is 0.
const DefaultMaxFailures = 5

// Options steer a scan.
type Options struct {
	Patterns *Library
	// Failed says that the command is known to have failed, so the log's best lines are a failure whatever they say.
	Failed      bool
	MaxFailures int
	// Case names the test when the whole log is the report of its failure.
	Case string
	// Among is the number of logs in the run, which share the work of a close reading.
	Among int
	// Baseline makes the lines that a passing run also printed count for less.
	Baseline *Baseline
}

// Result is what a log holds.
type Result struct {
	// Failures has one entry for each root cause, the most likely first.
	Failures []*pipeline.Failure
	Lines    int
	// Empty marks a log with nothing but white space.
	Empty bool
}

// Scan reads a log to its end, in bounded memory.
func Scan(ctx context.Context, r io.Reader, options Options) (Result, error) {
	if options.MaxFailures <= 0 {
		options.MaxFailures = DefaultMaxFailures
	}
	source := &pager{source: r}
	pages, err := readPages(ctx, source, options)
	if err != nil {
		return Result{}, err
	}
	d := newDocument(pages, options)
	defer d.release()
	recycle(pages...)
	return Result{
		Failures: d.failures(d.rank()),
		Lines:    source.lines(),
		Empty:    !slices.ContainsFunc(d.lines, func(l line) bool { return !l.blank() }),
	}, nil
}
