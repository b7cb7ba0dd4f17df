package harness

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/receipt"
)

// The lint's rules. ConfigRule is also the id of its entry in a receipt.
const (
	ConfigRule      = "harness.config"
	agentsRule      = "harness.agents"
	markersRule     = "harness.agents.markers"
	driftRule       = "harness.agents.drift"
	rulesRule       = "harness.rules"
	hooksDriftRule  = "harness.hooks-drift"
	managedOnlyRule = "harness.hooks-managed-only"
)

const (
	cursorHooksPath    = ".cursor/hooks.json"
	claudeSettingsPath = ".claude/settings.json"
)

// Inputs lists the files that the lint reads if they are there, those of installed hooks aside.
func Inputs(policy *config.Policy) []string {
	return append([]string{AgentsPath, cursorHooksPath}, policy.ConfigFiles...)
}

type linter struct {
	source   fileset.Source
	policy   *config.Policy
	findings []pipeline.Finding
}

// Lint checks the agent setup. driftedHooks are the installed hooks that have since changed.
func Lint(source fileset.Source, policy *config.Policy, driftedHooks []string) ([]pipeline.Finding, error) {
	l := &linter{source: source, policy: policy}
	if err := l.agents(); err != nil {
		return nil, err
	}
	l.harnessKeys()
	for _, rel := range policy.ConfigFiles {
		l.configFile(rel)
	}
	l.rules()
	for _, rel := range driftedHooks {
		l.report(hooksDriftRule, rel, 0, "this hook is gone or has changed since it was installed; run `exitzero hooks install` again")
	}
	l.managedHooksOnly()
	return l.findings, nil
}

func (l *linter) report(rule, path string, line int, format string, args ...any) {
	l.findings = append(l.findings, receipt.Problem(rule, path, line, format, args...))
}

func (l *linter) agents() error {
	content, err := fileset.Read(l.source, AgentsPath)
	if fileset.IsMissing(err) || errors.Is(err, fileset.ErrNotFile) {
		l.report(agentsRule, AgentsPath, 0, "the file is missing; run `exitzero init --sync`")
		return nil
	} else if err != nil {
		return err
	}
	text := trimLineEnds(string(content))
	if start, end, malformed := findSection(text); malformed != nil {
		l.report(markersRule, AgentsPath, 0, "the file %v", malformed)
	} else if found, want := text[start:end], trimLineEnds(section(l.policy, text[start:end])); found != want {
		same := 0
		for same < min(len(found), len(want)) && found[same] == want[same] {
			same++
		}
		line := 1 + strings.Count(text[:start+same], "\n")
		l.report(driftRule, AgentsPath, line, "the policy section no longer matches %s; run `exitzero init --sync`", l.policy.Path)
	}
	return nil
}

// reportPolicy places a finding at a key of the policy's harness table.
func (l *linter) reportPolicy(rule string, at []any, format string, args ...any) {
	line := 0
	if len(l.findings) < 20 { // placing a key parses the policy again
		line = l.policy.LineOf(append([]any{"harness"}, at...)...)
	}
	l.report(rule, l.policy.Path, line, format, args...)
}

func unknownKeys(table map[string]any, known ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(table)), func(key string) bool { return slices.Contains(known, key) })
}

func (l *linter) harnessKeys() {
	known := []string{"config_files", "rules"}
	for _, key := range unknownKeys(l.policy.Harness, known...) {
		l.reportPolicy(ConfigRule, []any{key}, "harness.%s is not a known key%s", key, rules.Suggest(key, known))
	}
	if _, ok := config.StringList(l.policy.Harness["config_files"]); !ok && has(l.policy.Harness, "config_files") {
		l.reportPolicy(ConfigRule, []any{"config_files"}, "harness.config_files must be an array of paths")
	}
	if _, ok := config.List(l.policy.Harness["rules"]); !ok && has(l.policy.Harness, "rules") {
		l.reportPolicy(ConfigRule, []any{"rules"}, "harness.rules must be an array of tables")
	}
}

func (l *linter) rules() {
	entries, _ := config.List(l.policy.Harness["rules"])
	seen := map[string]bool{}
	for i, entry := range entries {
		reject := func(problem string) { l.reportPolicy(rulesRule, []any{"rules", i}, "rule %d %s", i+1, problem) }
		fields, isTable := entry.(map[string]any)
		if !isTable {
			reject(`must be a table, such as {id = "style", value = "Use tabs."}`)
			continue
		}
		for _, key := range unknownKeys(fields, "id", "value") {
			reject("has the unknown field " + key + "; only id and value are allowed")
		}
		id, _ := fields["id"].(string)
		_, hasValue := fields["value"].(string)
		switch {
		case isBlank(id):
			reject("needs an id")
		case !hasValue:
			reject("needs a value that is a string")
		case seen[id]:
			reject("repeats the id " + id + "; keep one of them")
		default:
			seen[id] = true
		}
	}
}

func (l *linter) managedHooksOnly() {
	settings, _ := l.decode(claudeSettingsPath) // a file that cannot be read turns nothing off
	for _, key := range []string{"allowManagedHooksOnly", "disableAllHooks"} {
		if settings[key] == true {
			warning := receipt.Problem(managedOnlyRule, claudeSettingsPath, 0, "%s keeps this project's hooks from running", key)
			warning.Severity = pipeline.SeverityWarning
			l.findings = append(l.findings, warning)
		}
	}
}

// isBlank reports whether a value is anything but a string with something in it.
func isBlank(value any) bool {
	text, _ := value.(string)
	return strings.TrimSpace(text) == ""
}
