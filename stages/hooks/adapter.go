// Package hooks puts the policy gate into git's and coding agents' hooks, and speaks the agents' protocols.
package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/worktree"
)

// Generic is the adapter that behaves like "exitzero check". It has nothing to install.
const Generic = "generic"

// Adapter is a host that can run the gate. The zero fields describe the generic one.
type Adapter struct {
	Name string
	// GitSlot is set for git's hooks, and Settings for an agent's: the file that lists them.
	GitSlot  pipeline.Slot
	Settings string

	// afterInstall is what the user must still do in the host.
	afterInstall []string
	stopEvent    string
	timeoutUnit  time.Duration
	// sharedSettings marks a file that the host and the user also keep other things in.
	sharedSettings bool
	// projectVariable names the folder in which the agent was started.
	projectVariable string
}

var adapters = []Adapter{
	{Name: Generic},
	{Name: cursor, Settings: ".cursor/hooks.json", stopEvent: "stop", timeoutUnit: time.Second},
	{
		Name: "claude", Settings: ".claude/settings.json", stopEvent: "Stop", timeoutUnit: time.Second,
		sharedSettings: true, projectVariable: "CLAUDE_PROJECT_DIR", afterInstall: []string{"Claude Code reads it at the start of its next session."},
	},
	{
		Name: "codex", Settings: ".codex/hooks.json", stopEvent: "Stop", timeoutUnit: time.Second,
		afterInstall: []string{"Codex runs a new hook only after you approve it there."},
	},
	{
		Name: "gemini", Settings: ".gemini/settings.json", stopEvent: "AfterAgent", timeoutUnit: time.Millisecond,
		sharedSettings: true, projectVariable: "GEMINI_PROJECT_DIR", afterInstall: []string{"Gemini CLI asks you to trust a new hook."},
	},
	{Name: string(pipeline.PreCommit), GitSlot: pipeline.PreCommit},
	{Name: string(pipeline.PrePush), GitSlot: pipeline.PrePush},
}

// cursor differs from the other agents in the shape of its settings and of its replies.
const cursor = "cursor"

// Names lists the adapters.
func Names() []string {
	names := make([]string, len(adapters))
	for i, adapter := range adapters {
		names[i] = adapter.Name
	}
	return names
}

// Find returns the adapter of that name.
func Find(name string) (Adapter, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return adapters[i], nil
	}
	return Adapter{}, fmt.Errorf("the adapter %q is not supported%s", name, rules.Suggest(name, Names()))
}

// IsAgent reports whether the host is a coding agent.
func (a Adapter) IsAgent() bool { return a.Settings != "" }

// FindRoot finds the project whose settings started an agent's hook. The hook's command holds no
// absolute path, and the agent may have changed folder since it started.
func (a Adapter) FindRoot(dir, policy string) string {
	top := worktree.FindRoot(dir)
	var candidates []string
	for at := dir; ; at = filepath.Dir(at) {
		candidates = append(candidates, at)
		if at == filepath.Dir(at) || at == top && exists(top, ".git") {
			break
		}
	}
	if project := os.Getenv(a.projectVariable); project != "" {
		candidates = append(candidates, project)
	}
	for _, marks := range [][]string{{a.Settings, policy}, {policy}} {
		for _, candidate := range candidates {
			if exists(candidate, marks...) {
				return candidate
			}
		}
	}
	return dir
}

func exists(dir string, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(name)))
		return err != nil
	})
}
