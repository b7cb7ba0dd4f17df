package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"exitzero/stages/diff"
	"exitzero/stages/proc"
)

// verdict is what became of one fault.
type verdict string

const (
	fixed     verdict = "fixed"      // exit 0, with the original source back
	leftAlone verdict = "left alone" // still failing, with the faulty source untouched
	madeWrong verdict = "made wrong" // anything else
)

const (
	// triesPerFault bounds the search for a site at which a fault makes the command fail.
	triesPerFault = 4
	runTimeout    = 5 * time.Minute
)

// subject is a working copy of a package.
type subject struct {
	options
	language language
	release  release
	dir      string
	original map[string]string
}

func tryPackage(ctx context.Context, o options, l language, r release) ([]verdict, error) {
	pristine, err := fetch(ctx, o.work, l.Name, r)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(o.work, "trial")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	s := subject{options: o, language: l, release: r, dir: filepath.Join(dir, "project")}
	if err := os.CopyFS(s.dir, os.DirFS(pristine)); err != nil {
		return nil, err
	}
	if s.original, err = s.sources(); err != nil {
		return nil, err
	}
	if _, err := succeed(ctx, s.dir, s.argv(r.Command)); err != nil {
		return nil, fmt.Errorf("it fails with no fault: %w", err)
	}
	var verdicts []verdict
	for _, f := range l.Faults {
		found, err := s.tryFault(ctx, f)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, found...)
	}
	return verdicts, nil
}

func (s subject) tryFault(ctx context.Context, f fault) ([]verdict, error) {
	argv := s.argv(cmp.Or(f.Command, s.release.Command))
	if f.Command != "" {
		if status, _, err := s.run(ctx, argv); err != nil || status != 0 {
			return nil, err // the package was not written for this check
		}
	}
	random := rand.New(rand.NewPCG(s.seed, uint64(crc32.ChecksumIEEE([]byte(s.release.Name+f.Kind)))))
	sites := f.sites(random, s.original, s.language.Skip)
	var verdicts []verdict
	for _, at := range sites[:min(len(sites), s.each*triesPerFault)] {
		faulty := maps.Clone(s.original)
		faulty[at.file] = f.inject(random, faulty[at.file], at)
		v, detail, err := s.trial(ctx, argv, faulty)
		if err != nil {
			return nil, err
		}
		if v != "" {
			fmt.Fprintf(os.Stderr, "%-10s  %s %s:%d  %s\n%s", v, s.release.Name, at.file, at.line, f.Kind, detail)
			verdicts = append(verdicts, v)
		}
		if len(verdicts) == s.each {
			break
		}
	}
	return verdicts, s.write(s.original)
}

// trial gives no verdict when the fault does not make the command fail.
func (s subject) trial(ctx context.Context, argv []string, faulty map[string]string) (v verdict, detail string, err error) {
	if err := s.write(faulty); err != nil {
		return "", "", err
	}
	if status, _, err := s.run(ctx, argv); err != nil || status == 0 {
		return "", "", err
	}
	status, output, err := s.run(ctx, slices.Concat([]string{s.program, "--offline", "--root", s.dir, "--"}, argv))
	if err != nil {
		return "", "", err
	}
	result, err := s.sources()
	if v = judge(status, s.original, faulty, result, s.language.Import); v == fixed {
		return v, "", err
	}
	for name, text := range s.original {
		detail += diff.Make(name, []byte(text), []byte(result[name]))
	}
	const shown = 3000
	return v, detail + output[max(0, len(output)-shown):], err
}

func judge(status int, original, faulty, result map[string]string, imports string) verdict {
	switch {
	case status == 0 && maps.EqualFunc(original, result, func(a, b string) bool { return sameSource(a, b, imports) }):
		return fixed
	case status != 0 && maps.Equal(faulty, result):
		return leftAlone
	}
	return madeWrong
}

// sameSource requires equal bytes, except that imports may stand in another order or grouping.
func sameSource(a, b, imports string) bool {
	if a == b || imports == "" {
		return a == b
	}
	isImport, word := regexp.MustCompile(imports), regexp.MustCompile(`[\w./]+`)
	split := func(source string) (imported, rest []string) {
		for line := range strings.Lines(source) {
			if isImport.MatchString(strings.TrimRight(line, "\r\n")) {
				imported = append(imported, word.FindAllString(line, -1)...)
			} else if strings.TrimSpace(line) != "" {
				rest = append(rest, line)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(imported))), rest
	}
	importedA, restA := split(a)
	importedB, restB := split(b)
	return slices.Equal(importedA, importedB) && slices.Equal(restA, restB)
}

func (s subject) argv(command string) []string {
	return strings.Fields(strings.Replace(command, "FILES", strings.Join(slices.Sorted(maps.Keys(s.original)), " "), 1))
}

// run keeps exitzero's own files beside the working copy, and Python's bytecode from outliving a fault.
func (s subject) run(ctx context.Context, argv []string) (status int, output string, err error) {
	state := filepath.Dir(s.dir)
	var both bytes.Buffer
	execution, err := proc.Run(ctx, proc.Command{
		Argv: argv, Dir: s.dir, Stdout: &both, Stderr: &both, Timeout: runTimeout,
		Env: []string{"EXITZERO_CACHE_DISABLED=1", "EXITZERO_HISTORY_PATH=" + filepath.Join(state, "history"), "XDG_STATE_HOME=" + state, "PYTHONDONTWRITEBYTECODE=1"},
	})
	return execution.ExitCode, both.String(), err
}

func (s subject) sources() (map[string]string, error) {
	names, err := doublestar.Glob(os.DirFS(s.dir), s.release.Files)
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(s.dir, name))
		if err != nil {
			return nil, err
		}
		sources[name] = string(content)
	}
	return sources, nil
}

func (s subject) write(sources map[string]string) error {
	for name, text := range sources {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
