package harness

import (
	"slices"
	"strings"
	"testing"

	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/testkit"
)

func policyWith(t *testing.T, harness string) *config.Policy {
	t.Helper()
	policy, err := config.Parse("exitzero.toml", []byte("version = 1\nplugins = ['harness']\nchecks = [{id = 'a', kind = 'k'}]\n[harness]\n"+harness))
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func brokenRules(t *testing.T, policy *config.Policy, files map[string]string) []string {
	t.Helper()
	findings, err := Lint(fileset.Tree(testkit.Project(t, files)), policy, nil)
	if err != nil {
		t.Fatal(err)
	}
	var rules []string
	for _, finding := range findings {
		rules = append(rules, finding.Rule)
	}
	return rules
}

func TestSectionLint(t *testing.T) {
	policy := policyWith(t, "")
	good := section(policy, "")
	for text, want := range map[string]string{
		"\uFEFFMine\r\n" + strings.ReplaceAll(good, "\n", "\r\n"): "",
		strings.ReplaceAll(good, "\n", " \t\n"):                   "",
		"Mine":                                                    markersRule,
		good + good:                                               markersRule,
		endMarker + beginMarker:                                   markersRule,
		strings.Replace(good, "exits 0", "exits 1", 1):            driftRule,
		section(policyWith(t, "config_files = []"), ""):           driftRule,
	} {
		if got := strings.Join(brokenRules(t, policy, map[string]string{AgentsPath: text}), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSyncKeepsTheRestOfTheFile(t *testing.T) {
	policy := policyWith(t, "")
	good := section(policy, "")
	for before, want := range map[string]string{
		"":              good + "\n",
		"Mine \r\n\r\n": strings.ReplaceAll("Mine\n\n"+good+"\n", "\n", "\r\n"),
		"A\n" + beginMarker + "old" + endMarker + "\nB": "A\n" + good + "\nB",
		"A\n" + beginMarker + "\nB":                     "", // refused
	} {
		got, err := Synced(testkit.Project(t, map[string]string{AgentsPath: before}), policy)
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", before, got, err)
		}
	}
}

func TestRulesAndSettings(t *testing.T) {
	const listed = "config_files = ['a.json']"
	for _, c := range []struct {
		harness, settings, rule string
		count                   int
	}{
		{"rules = [3, {value = 'v'}, {id = 'a'}, {id = 'b', value = 'v', x = 1}, {id = 'b', value = 'v'}]", "", rulesRule, 5},
		{"rule = []\nconfig_files = [3]", "", ConfigRule, 2},
		{"config_files = ['gone.json', 'a.yaml']", "", ConfigRule, 2},
		{listed, "{\n,}", ConfigRule, 1},
		{listed, `{"permissions": {}}`, ConfigRule, 1},
		{listed, "\uFEFF" + `{"version": 1, "hooks": {"stop": [{"command": "x"}, {"type": "prompt", "prompt": "p"}]}}`, "", 0},
		{listed, `{"hooks": {"stop": [{"command": " "}]}}`, ConfigRule, 2},
		{listed, `{"hooks": {"Stop": [{"hooks": [{"command": "./a.json now"}, {"command": "'./gone.sh'"}]}]}}`, ConfigRule, 1},
		{listed, `{"mcpServers": {"a": {"url": "u", "env": {}}, "b": {"command": "c", "env": {"K": 1}}, "c": {}}}`, ConfigRule, 2},
	} {
		policy := policyWith(t, c.harness)
		got := brokenRules(t, policy, map[string]string{AgentsPath: section(policy, ""), "a.json": c.settings})
		if !slices.Equal(got, slices.Repeat([]string{c.rule}, c.count)) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestSettingsThatTurnHooksOff(t *testing.T) {
	policy := policyWith(t, "")
	for settings, want := range map[string]int{`{"allowManagedHooksOnly": true}`: 1, `{"disableAllHooks": true}`: 1, `{"disableAllHooks": false}`: 0} {
		got := brokenRules(t, policy, map[string]string{AgentsPath: section(policy, ""), claudeSettingsPath: settings})
		if !slices.Equal(got, slices.Repeat([]string{managedOnlyRule}, want)) {
			t.Errorf("%s: got %q", settings, got)
		}
	}
}
