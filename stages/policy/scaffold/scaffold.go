// Package scaffold sets a project up for the gate: `exitzero init`.
package scaffold

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/harness"
)

const (
	ignorePath = ".gitignore"
	samplePath = "exitzero_sample.py"
	sample     = `"""Gives the new policy something to check. Delete it once the project has code."""


def add(first: int, second: int) -> int:
    return first + second
`
)

// file is something to write.
type file struct {
	path    string
	content []byte
}

// Init writes a policy and what goes with it, and returns the paths written. It writes nothing unless
// all of it can be made.
func Init(ctx context.Context, root, policyPath string, options Options) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the root %s is not a folder", root)
	}
	if _, err := fileset.Read(fileset.Tree(root), policyPath); err == nil {
		return nil, fmt.Errorf("%s exists already; edit it, then run `exitzero init --sync`", policyPath)
	} else if !fileset.IsMissing(err) {
		return nil, err
	}
	plan, err := options.plan(ctx, root)
	if err != nil {
		return nil, err
	}
	text := plan.policy()
	policy, err := config.Parse(policyPath, text)
	if err != nil {
		return nil, err
	}
	files, err := ignoring(root, append([]string{"/.exitzero/"}, plan.ignores...))
	if err != nil {
		return nil, err
	}
	if plan.needsPython && !hasFiles(ctx, root, "**/*.py") {
		files = append(files, file{samplePath, []byte(sample)})
	}
	agents, err := harness.Synced(root, policy)
	if err != nil {
		return nil, err
	}
	// The policy comes last, so that an init that fails half way can be run again.
	return write(root, append(files, file{harness.AgentsPath, agents}, file{policyPath, text}))
}

// Sync brings the section in AGENTS.md up to date, and returns the paths written.
func Sync(root, policyPath string) ([]string, error) {
	policy, err := config.Load(root, policyPath)
	if err != nil {
		return nil, err
	}
	agents, err := harness.Synced(root, policy)
	if err != nil {
		return nil, err
	}
	return write(root, []file{{harness.AgentsPath, agents}})
}

func write(root string, files []file) (written []string, err error) {
	for _, f := range files {
		if present, _ := fileset.Read(fileset.Tree(root), f.path); bytes.Equal(present, f.content) {
			continue
		}
		if err := fileset.Write(root, f.path, f.content, 0o666); err != nil {
			return written, err
		}
		written = append(written, f.path)
	}
	return written, nil
}

// ignoring gives .gitignore with those of the lines added that it lacks.
func ignoring(root string, lines []string) ([]file, error) {
	content, err := fileset.Read(fileset.Tree(root), ignorePath)
	if err != nil && !fileset.IsMissing(err) {
		return nil, err
	}
	text, newline := string(content), "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	for _, line := range lines {
		if slices.Contains(strings.Split(strings.TrimPrefix(text, "\uFEFF"), newline), line) {
			continue
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += newline
		}
		text += line + newline
	}
	return []file{{ignorePath, []byte(text)}}, nil
}

func hasFiles(ctx context.Context, root string, patterns ...string) bool {
	lists, err := fileset.Tree(root).Select(ctx, []fileset.Group{{Patterns: patterns, Lenient: true}})
	return err == nil && len(lists[0]) > 0
}
