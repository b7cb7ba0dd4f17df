package hooks

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"

	"exitzero/pipeline"
	"exitzero/stages/policy/fileset"
)

// ManifestPath is the record of the installed hooks, by which the harness lint notices a change to one.
const ManifestPath = ".exitzero/hooks.json"

const manifestVersion = 1

type manifest struct {
	// Entries has the digest of our entry in a file that holds other settings too, and Files that of a whole file.
	Entries map[string]string `json:"entries,omitempty"`
	Files   map[string]string `json:"files"`
	// SharedHooks has our command in each git hook that lies outside the root.
	SharedHooks map[pipeline.Slot]string `json:"shared_hooks,omitempty"`
	TrustBase   string                   `json:"trust_base,omitempty"`
	Version     int                      `json:"version"`
}

func readManifest(root string) (*manifest, error) {
	m := &manifest{Entries: map[string]string{}, Files: map[string]string{}, SharedHooks: map[pipeline.Slot]string{}}
	content, err := fileset.Read(fileset.Tree(root), ManifestPath)
	switch {
	case fileset.IsMissing(err):
		return m, nil
	case err != nil:
		return nil, err
	case json.Unmarshal(withoutBOM(content), m) != nil || m.Version != manifestVersion || m.Files == nil || m.Entries == nil || m.SharedHooks == nil:
		return nil, fmt.Errorf(`%s is not a hook manifest of version %d; delete it and run "exitzero hooks install" again`, ManifestPath, manifestVersion)
	case m.TrustBase != "":
		return nil, fmt.Errorf(`%s has a trust_base, which is not supported; delete the file and run "exitzero hooks install" again`, ManifestPath)
	}
	return m, nil
}

// forget also drops a git hook's record from before core.hooksPath changed.
func (m *manifest) forget(adapter Adapter, name string) {
	delete(m.Entries, name)
	delete(m.SharedHooks, adapter.GitSlot)
	maps.DeleteFunc(m.Files, func(file, _ string) bool { return file == name || path.Base(file) == string(adapter.GitSlot) })
}

func (m *manifest) write(root string) error {
	if len(m.Files)+len(m.Entries)+len(m.SharedHooks) > 0 {
		m.Version = manifestVersion
		return fileset.Write(root, ManifestPath, encode(m), 0o644)
	}
	file, err := fileset.Safe(root, ManifestPath)
	if err == nil && exists(root, ManifestPath) {
		err = os.Remove(file)
	}
	return err
}

// Drift lists the installed hooks that are gone or changed, and the files under the root that it read.
func Drift(root string) (drifted, inputs []string, err error) {
	m, err := readManifest(root)
	if err != nil || m.Version == 0 {
		return nil, nil, err
	}
	inputs = []string{ManifestPath}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(m.Files)), slices.Sorted(maps.Keys(m.Entries))) {
		content, err := fileset.Read(fileset.Tree(root), name)
		if fileset.IsMissing(err) {
			drifted = append(drifted, name)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		inputs = append(inputs, name)
		if !m.matches(root, name, content) {
			drifted = append(drifted, name)
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(m.SharedHooks)) {
		if slot != pipeline.PreCommit && slot != pipeline.PrePush {
			return nil, nil, fmt.Errorf("%s lists a git hook that exitzero does not install", ManifestPath)
		}
		hook, err := locateGitHook(context.Background(), root, slot)
		if err != nil {
			return nil, nil, err
		}
		if s, _, intact, _ := hook.read(); !intact || !slices.Contains(s.gates, m.SharedHooks[slot]) || !executable(hook.file) {
			drifted = append(drifted, hook.name)
		}
	}
	return slices.Compact(drifted), slices.Compact(inputs), nil
}

func (m *manifest) matches(root, name string, content []byte) bool {
	if want, listed := m.Entries[name]; listed {
		return holdsEntry(withoutBOM(content), want)
	}
	if strings.HasPrefix(string(content), "#!") && !executable(path.Join(root, name)) {
		return false
	}
	// Git may check a tracked file out again with other line ends.
	return m.Files[name] == fileset.Digest(content) || m.Files[name] == fileset.Digest([]byte(strings.ReplaceAll(string(content), "\r\n", "\n")))
}

func executable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && (runtime.GOOS == "windows" || info.Mode()&0o100 != 0)
}

// holdsEntry looks only under the events that end a turn: anywhere else the entry guards nothing.
func holdsEntry(settings []byte, want string) bool {
	var file struct {
		Hooks map[string]json.RawMessage
		// Exitzero is where the Python tool's agy adapter puts its entry.
		Exitzero struct{ Stop []json.RawMessage }
	}
	if json.Unmarshal(settings, &file) != nil {
		return false
	}
	entries := file.Exitzero.Stop
	for _, adapter := range adapters {
		var groups []struct{ Hooks []json.RawMessage }
		_ = json.Unmarshal(file.Hooks[adapter.stopEvent], &groups) // a malformed list holds no entry
		for _, group := range groups {
			entries = append(entries, group.Hooks...)
		}
	}
	return slices.ContainsFunc(entries, func(entry json.RawMessage) bool { return entryDigest(entry) == want })
}

// entryDigest hashes a flat entry in the Python tool's spelling: sorted keys, spaced separators, ASCII.
func entryDigest(entry []byte) string {
	var fields map[string]any
	_ = json.Unmarshal(entry, &fields) // anything else gets the digest of no entry
	var members []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		members = append(members, strings.TrimSpace(string(encode(key)))+": "+strings.TrimSpace(string(encode(fields[key]))))
	}
	var ascii []byte
	for _, unit := range utf16.Encode([]rune("{" + strings.Join(members, ", ") + "}")) {
		if unit < 0x80 {
			ascii = append(ascii, byte(unit))
		} else {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return fileset.Digest(ascii)
}
