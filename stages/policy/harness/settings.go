package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
)

// object is a JSON object or a TOML table of an agent's settings.
type object = map[string]any

// decode reads a settings file. Its error is a *config.Error.
func (l *linter) decode(rel string) (object, error) {
	extension := strings.ToLower(path.Ext(rel))
	if extension != ".json" && extension != ".toml" {
		return nil, &config.Error{Message: "is neither .json nor .toml; remove it from harness.config_files"}
	}
	content, err := fileset.Read(l.source, rel)
	if err != nil {
		return nil, &config.Error{Message: "is missing or cannot be read; restore it or remove it from harness.config_files"}
	}
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	if extension == ".toml" {
		return config.DecodeTOML(rel, string(content))
	}
	var settings object
	err = json.Unmarshal(content, &settings)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(content[:max(0, syntax.Offset-1)], []byte("\n"))
		return nil, &config.Error{Line: line, Message: "is not valid JSON: " + syntax.Error()}
	} else if err != nil {
		return nil, &config.Error{Message: "must hold a JSON object"}
	}
	return settings, nil
}

func (l *linter) configFile(rel string) {
	settings, err := l.decode(rel)
	if unreadable, ok := errors.AsType[*config.Error](err); ok {
		l.report(ConfigRule, rel, unreadable.Line, "the file %s", unreadable.Message)
		return
	}
	s := settingsLint{root: l.source.Root(), reject: func(where, problem string) { l.report(ConfigRule, rel, 0, "%s %s", where, problem) }}
	serversKey, expected := "mcpServers", "hooks or mcpServers"
	_, hasHooks := settings["hooks"]
	if strings.EqualFold(path.Ext(rel), ".toml") {
		serversKey, expected, hasHooks = "mcp_servers", "an mcp_servers table", false
	}
	servers, hasServers := settings[serversKey]
	if hasHooks {
		s.hooks(settings)
	}
	if hasServers {
		s.servers(serversKey, servers)
	}
	if !hasHooks && !hasServers {
		s.reject("the file", "must have "+expected+"; otherwise remove it from harness.config_files")
	}
}

// settingsLint checks one file's hooks and MCP servers. Its messages never quote a command.
type settingsLint struct {
	root   string
	reject func(where, problem string)
}

func (s settingsLint) hooks(settings object) {
	events, ok := settings["hooks"].(object)
	if !ok {
		s.reject("hooks", "must be an object of events")
	}
	needsVersion := false
	for _, event := range slices.Sorted(maps.Keys(events)) {
		entries, _ := events[event].([]any)
		if len(entries) == 0 {
			s.reject("hooks."+event, "must be an array with at least one entry")
		}
		for i, raw := range entries {
			where := fmt.Sprintf("hooks.%s[%d]", event, i)
			switch entry, isObject := raw.(object); {
			case !isObject:
				s.reject(where, "must be an object")
			case has(entry, "hooks") || has(entry, "matcher") && !has(entry, "command", "prompt", "type"):
				s.nestedEntry(where, entry)
			default:
				needsVersion = true
				s.flatEntry(where, entry)
			}
		}
	}
	if (needsVersion || has(settings, "version")) && settings["version"] != 1.0 {
		s.reject("version", "must be 1")
	}
}

func has(entry object, anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(key string) bool {
		_, set := entry[key]
		return set
	})
}

// flatEntry checks a hook as Cursor writes it.
func (s settingsLint) flatEntry(where string, entry object) {
	switch kind := entry["type"]; {
	case kind == "command" || !has(entry, "type"):
		s.command(where, entry)
	case kind != "prompt":
		s.reject(where+".type", `must be "command" or "prompt"`)
	case isBlank(entry["prompt"]):
		s.reject(where+".prompt", "must be a string that is not blank")
	}
}

// nestedEntry checks a group of hooks as Claude Code writes it.
func (s settingsLint) nestedEntry(where string, entry object) {
	s.onlyKeys(where, entry, "matcher", "hooks", "disabled")
	if _, ok := entry["matcher"].(string); !ok && has(entry, "matcher") {
		s.reject(where+".matcher", "must be a string")
	}
	items, _ := entry["hooks"].([]any)
	if len(items) == 0 {
		s.reject(where+".hooks", "must be an array with at least one hook")
	}
	for i, raw := range items {
		where := fmt.Sprintf("%s.hooks[%d]", where, i)
		item, isObject := raw.(object)
		if !isObject {
			s.reject(where, "must be an object")
			continue
		}
		s.onlyKeys(where, item, "type", "command", "timeout")
		if has(item, "type") && item["type"] != "command" {
			s.reject(where+".type", `must be "command"`)
		}
		s.command(where, item)
	}
}

func (s settingsLint) onlyKeys(where string, entry object, known ...string) {
	for _, key := range unknownKeys(entry, known...) {
		s.reject(where+"."+key, "is not a known key; use only "+strings.Join(known, ", "))
	}
}

func (s settingsLint) command(where string, entry object) {
	if isBlank(entry["command"]) {
		s.reject(where+".command", "must be a string that is not blank")
		return
	}
	program := strings.Fields(entry["command"].(string))[0]
	if quote := program[:1]; (quote == `"` || quote == "'") && strings.HasSuffix(program, quote) {
		program = strings.Trim(program, quote)
	}
	if !strings.HasPrefix(program, "./") || strings.ContainsAny(program, "$`*?[{~;&|<>()\\\"'") {
		return
	}
	if info, err := os.Stat(filepath.Join(s.root, program)); err != nil || info.IsDir() {
		s.reject(where+".command", "starts a script that does not exist")
	}
}

func (s settingsLint) servers(key string, value any) {
	servers, ok := value.(object)
	if !ok {
		s.reject(key, "must be an object of servers")
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		where := key + "." + name
		server, isObject := servers[name].(object)
		if !isObject || isBlank(name) {
			s.reject(where, "must be an object with a name")
			continue
		}
		if has(server, "command") == has(server, "url") || isBlank(server["command"]) && isBlank(server["url"]) {
			s.reject(where, "must have either a command or a url")
		}
		if _, ok := config.StringList(server["args"]); !ok && has(server, "args") {
			s.reject(where+".args", "must be an array of strings")
		}
		env, isMap := server["env"].(object)
		if _, ok := config.StringList(slices.Collect(maps.Values(env))); (!ok || !isMap) && has(server, "env") {
			s.reject(where+".env", "must map names to strings")
		}
	}
}
