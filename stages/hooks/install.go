package hooks

import (
	"context"
	"errors"
	"strings"
	"time"

	"exitzero/stages/policy/fileset"
)

// Target is the policy that a hook runs.
type Target struct {
	// Root is absolute, and Policy relative to it with forward slashes.
	Root, Policy string
	// Longest is the time that the policy's commands may take together.
	Longest time.Duration
}

// Change is what installing or uninstalling did.
type Change struct {
	// File is the hook or settings file. After Uninstall it is empty if there was no hook.
	File  string
	Notes []string
}

// Install adds the hook, keeps whatever else is there, and records it in the manifest.
func (a Adapter) Install(ctx context.Context, target Target) (Change, error) {
	if a.Name == Generic {
		return Change{}, errors.New(`the generic adapter has nothing to install; call "exitzero hooks run" from your own hook`)
	}
	if strings.ContainsAny(target.Policy, "\r\n") {
		return Change{}, errors.New("a hook cannot name a policy with a line break in its path")
	}
	manifest, err := readManifest(target.Root)
	if err != nil {
		return Change{}, err
	}
	if a.IsAgent() {
		entry := a.entry(target)
		content, _, err := a.editSettings(target.Root, entry)
		if err != nil {
			return Change{}, err
		}
		manifest.forget(a, a.Settings)
		if a.sharedSettings {
			manifest.Entries[a.Settings] = entryDigest(encode(entry))
		} else {
			manifest.Files[a.Settings] = fileset.Digest(content)
		}
		return Change{File: a.Settings, Notes: a.afterInstall}, manifest.write(target.Root)
	}
	hook, err := locateGitHook(ctx, target.Root, a.GitSlot)
	if err != nil {
		return Change{}, err
	}
	text, notes, err := hook.install(target.Policy)
	if err != nil {
		return Change{Notes: notes}, err
	}
	manifest.forget(a, hook.name)
	if hook.inRoot() {
		manifest.Files[hook.name] = fileset.Digest([]byte(text))
	} else {
		manifest.SharedHooks[a.GitSlot] = hook.gate(target.Policy)
	}
	return Change{File: hook.name, Notes: notes}, manifest.write(target.Root)
}

// Uninstall removes the hook and nothing else. It needs no valid policy.
func (a Adapter) Uninstall(ctx context.Context, target Target) (Change, error) {
	manifest, err := readManifest(target.Root)
	if err != nil || a.Name == Generic {
		return Change{}, err
	}
	change, found := Change{File: a.Settings}, false
	if a.IsAgent() {
		_, found, err = a.editSettings(target.Root, nil)
	} else {
		var hook gitHook
		if hook, err = locateGitHook(ctx, target.Root, a.GitSlot); err == nil {
			change.File = hook.name
			found, change.Notes, err = hook.uninstall(target.Policy)
		}
	}
	if err != nil {
		return Change{}, err
	}
	if found || len(change.Notes) == 0 {
		manifest.forget(a, change.File)
	}
	if !found {
		change.File = ""
	}
	return change, manifest.write(target.Root)
}
