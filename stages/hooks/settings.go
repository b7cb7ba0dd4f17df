package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitzero/stages/policy/fileset"
)

// A host that stops a hook lets the agent go, so the hook gets more time than all the policy's commands.
const (
	leastTimeout  = 10 * time.Minute
	timeoutMargin = time.Minute
)

// entry is the innermost record of our hook in the agent's settings.
func (a Adapter) entry(target Target) object {
	var entry object
	if a.Name != cursor {
		entry.set("type", "command")
	}
	entry.set("command", commandLine(".", target.Policy, "--adapter", a.Name, "--event", StopEvent))
	if a.Name == cursor {
		entry.set("loop_limit", 1)
		entry.set("failClosed", true)
	}
	entry.set("timeout", int64(max(leastTimeout, target.Longest+timeoutMargin)/a.timeoutUnit))
	return entry
}

// owns also knows the entries of the Python tool and of other policies, which a new one replaces.
func (a Adapter) owns(entry object) bool {
	var command string
	return entry.get("command", &command) == nil && strings.Contains(command, "exitzero") &&
		strings.Contains(command, "hooks run") && strings.Contains(command+" ", "--adapter "+a.Name+" ")
}

// editSettings replaces our stop hook with an entry, or removes it if that is nil. It returns the new
// content, and whether the hook was there.
func (a Adapter) editSettings(root string, entry object) (content []byte, found bool, err error) {
	old, err := fileset.Read(fileset.Tree(root), a.Settings)
	if err != nil && !fileset.IsMissing(err) {
		return nil, false, err
	}
	settings, found, err := a.merge(withoutBOM(old), entry)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(withoutBOM(old)[:syntax.Offset], []byte("\n"))
		return nil, false, fmt.Errorf("%s:%d: %w; it must be plain JSON, and was left as it is", a.Settings, line, err)
	} else if err != nil {
		return nil, false, fmt.Errorf("%s: %w; it was left as it is", a.Settings, err)
	}
	if entry == nil && !found {
		return old, false, nil
	}
	if len(settings) == 0 || a.Name == cursor && len(settings) == 1 && settings[0].key == "version" {
		file := filepath.Join(root, a.Settings)
		err := os.Remove(file)
		_ = os.Remove(filepath.Dir(file)) // only if nothing else is in it
		return nil, found, err
	}
	content = encode(settings)
	return content, found, fileset.Write(root, a.Settings, content, 0o644)
}

func (a Adapter) merge(old []byte, entry object) (settings object, found bool, err error) {
	if len(bytes.TrimSpace(old)) > 0 {
		if err := json.Unmarshal(old, &settings); err != nil {
			return nil, false, err
		}
	}
	if version := 1; a.Name == cursor {
		if err := settings.get("version", &version); err != nil || version != 1 {
			return nil, false, errors.New(`"version" must be 1`)
		}
		settings.set("version", version)
	}
	var events object
	var list []object
	if err := settings.get("hooks", &events); err != nil {
		return nil, false, fmt.Errorf(`"hooks": %w`, err)
	}
	if err := events.get(a.stopEvent, &list); err != nil {
		return nil, false, fmt.Errorf("hooks.%s must be a list of objects", a.stopEvent)
	}
	list, placed := a.replace(list, entry)
	if !placed && entry != nil {
		if a.Name != cursor {
			entry = object{{"hooks", encode([]object{entry})}}
		}
		list = append(list, entry)
	}
	setList(&events, a.stopEvent, list)
	setList(&settings, "hooks", events)
	return settings, placed, nil
}

// replace puts the entry in the place of the first of ours, at any depth, and drops the others.
func (a Adapter) replace(list []object, entry object) (kept []object, found bool) {
	for _, item := range list {
		var group []object
		ours := a.owns(item)
		if ours {
			item = entry
		} else if item.get("hooks", &group) == nil {
			if group, ours = a.replace(group, entry); ours {
				item = slices.Clone(item)
				item.set("hooks", group)
			}
			if ours && len(group) == 0 {
				item = nil
			}
		}
		if item != nil || !ours {
			kept = append(kept, item)
		}
		if ours {
			found, entry = true, nil
		}
	}
	return kept, found
}
