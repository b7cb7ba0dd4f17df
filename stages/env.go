// Package stages holds the steps that flows can name. Each is a thin layer over the engines in its subfolders.
package stages

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/mask"
	"exitzero/stages/proc"
	"exitzero/stages/render"
	"exitzero/stages/settings"
	"exitzero/stages/store"
	"exitzero/stages/worktree"
)

// Options is what the user asked for.
type Options struct {
	// Root is the project's folder. Empty means git's top level, else the current folder.
	Root    string
	Policy  string
	Files   []string
	Command []string
	// Logs replaces every other input, for callers that hold a log already.
	Logs                          []pipeline.Log
	Validate, Baseline, RulesFile string
	DryRun, NoApply, Yes, Offline bool
	ShowPrompt, Trace             bool
	// NoReceipt says that the user asked for nothing to be written. A machine format only implies NoApply.
	NoReceipt bool
	// Machine says that stdout is reserved for a machine format.
	Machine bool
}

// Streams is where a run reads and writes. With a nil Stdin, it reads no log from there and asks no questions.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Env is what the stages of one invocation share. Whatever is costly is made on first use.
type Env struct {
	Options
	Streams
	// Dir is the current folder, with links resolved.
	Dir      string
	Tree     *worktree.Tree
	Settings func() (settings.Settings, error)
	Rules    func() (*rules.Set, error)
	// FlowText is the flow that runs. Its steps decide what a diagnosis is worth, so it is part of the cache key.
	FlowText string
	// Progress is the spinner. Hide it before writing to the terminal.
	Progress *render.Progress

	asking sync.Mutex
	cache  cacheState
	slice  sliceState
	model  modelState
	repair repairState
	policy policyState
}

// NewEnv opens the project. Close the Env when its runs are over.
func NewEnv(options Options, streams Streams) (*Env, error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	if options.Root == "" {
		options.Root = worktree.FindRoot(dir)
	}
	tree, err := worktree.Open(options.Root)
	if err != nil {
		return nil, err
	}
	options.Root = tree.Root()
	e := &Env{Options: options, Streams: streams, Dir: dir, Tree: tree, Progress: render.NewProgress(streams.Stderr)}
	e.Settings, e.Rules = sync.OnceValues(e.loadSettings), sync.OnceValues(e.loadRules)
	return e, nil
}

// Close ends the display, saves what the runs learnt and drops their captured output.
func (e *Env) Close() {
	e.Progress.Hide()
	if err := e.saveCache(); err != nil {
		e.Say("The cache was not saved: %v", err)
	}
	proc.Cleanup()
}

// commandOutput is where a command's own standard output goes.
func (e *Env) commandOutput() io.Writer {
	if e.Machine {
		return e.Stderr
	}
	return e.Stdout
}

func (e *Env) loadSettings() (settings.Settings, error) {
	loaded, err := settings.Load(e.Dir, e.Root, func(path string) bool { return worktree.Tracked(context.Background(), path) })
	mask.Add(loaded.APIKey, loaded.OpenRouterKey)
	return loaded, err
}

func (e *Env) loadRules() (*rules.Set, error) {
	var sources []rules.Source
	if dir, err := settings.ConfigDir(); err == nil {
		sources = append(sources, rules.Source{Origin: rules.Origin{Layer: rules.User, File: filepath.Join(dir, rules.FileName)}})
	}
	own := e.Tree.Abs(rules.FileName)
	if _, err := e.Tree.Rel(own); errors.Is(err, worktree.ErrOutside) {
		return nil, errors.New(rules.FileName + " is a link that leaves the project; make it a file, or name it with --rules")
	}
	if !sameFile(own, e.RulesFile) {
		trusted := func(text string) bool { return Trusted(own, text) }
		sources = append(sources, rules.Source{Origin: rules.Origin{Layer: rules.Repository, File: e.Shown(own)}, Trusted: trusted})
	}
	if e.RulesFile != "" {
		sources = append(sources, rules.Source{Origin: rules.Origin{Layer: rules.Flag, File: e.RulesFile}})
	}
	set, err := rules.Load(sources...)
	if err == nil {
		set.Thorough = e.Trace
	}
	return set, err
}

// Shown gives an absolute path relative to the current folder.
func (e *Env) Shown(path string) string {
	if relative, err := filepath.Rel(e.Dir, path); err == nil {
		return relative
	}
	return path
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// TrustStore is where the user's approvals are kept, outside any repository.
func TrustStore() (store.Trust, error) {
	dir, err := settings.StateDir()
	return store.Trust(filepath.Join(dir, "trust")), err
}

// Trusted reports whether the user has approved this text of the file at an absolute path.
func Trusted(path, text string) bool {
	trust, err := TrustStore()
	return err == nil && trust.Holds(path, text)
}
