package hooks

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"exitzero/pipeline"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/testkit"
)

func adapter(t testing.TB, name string) Adapter {
	t.Helper()
	found, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestBlocksEndUnderAHostThatReportsNoLoop(t *testing.T) {
	root, failed := t.TempDir(), &pipeline.Receipt{ExitCode: 1}
	blocks := func(session string) bool {
		call, _ := adapter(t, "gemini").ReadCall(StopEvent, strings.NewReader("\uFEFF{\"session_id\": \""+session+"\"}\r\n"))
		return call.Answer(root, failed, "why").Fields["decision"] == "block"
	}
	for i := range maxBlocks {
		if !blocks("a") {
			t.Fatalf("stop %d was not blocked", i+1)
		}
	}
	if !blocks("b") || blocks("a") || !blocks("a") {
		t.Error("the bound must end one session's loop, and leave its next turn and other sessions guarded")
	}
}

func TestBadInputIsNamedAndNotQuoted(t *testing.T) {
	for input, want := range map[string]string{
		"": "one JSON object", "null": "one JSON object", `["private"]`: "one JSON object", "{}{}": "one JSON object",
		`{"loop_count": -1}`: "invalid loop_count", `{"loop_count": "private"}`: "invalid loop_count",
		strings.Repeat(" ", maxInput) + "{}": "over the limit",
	} {
		call, _ := adapter(t, cursor).ReadCall(StopEvent, strings.NewReader(input))
		if err := call.InputError; err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%.30q: %v", input, err)
		}
	}
}

func TestHooksOfThePythonToolAreUnderstoodAndReplaced(t *testing.T) {
	const command = "/opt/é/python -P -m exitzero --root /p --policy exitzero.toml hooks run"
	root := testkit.Project(t, map[string]string{
		".claude/settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "` + command + ` --adapter claude --event stop", "timeout": 120}]}]}}`,
		// The digest is from Python's json.dumps(entry, sort_keys=True).
		ManifestPath:            `{"version": 1, "files": {}, "entries": {".claude/settings.json": "1ac936beb56b21a6fd140afc6815264cd7b34ff2d74e0b2de2bdf61ff220d09b"}}`,
		".git/hooks/pre-commit": "#!/bin/sh\n" + marker + "\nexec " + command + " --slot pre-commit\n",
	})
	testkit.Git(t, root, "init", "-q")
	if drifted, _, err := Drift(root); err != nil || drifted != nil {
		t.Fatalf("drift: %v, %v", drifted, err)
	}
	for _, name := range []string{"claude", "pre-commit"} {
		change, err := adapter(t, name).Install(t.Context(), Target{Root: root, Policy: defaultPolicy, Longest: time.Hour})
		if err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(filepath.Join(root, change.File))
		if text := string(content); strings.Contains(text, "/opt/") || strings.Count(text, "hooks run") != 1 || name == "claude" && !strings.Contains(text, "3660") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
	if exists(root, ".git/hooks/pre-commit"+keptSuffix) {
		t.Error("the Python tool's hook would run a second gate")
	}
}

func TestTheAgyHookOfThePythonToolIsNoDrift(t *testing.T) {
	const entry = `{"command": "exitzero hooks run --adapter agy", "timeout": 120, "type": "command"}`
	for event, want := range map[string]int{"Stop": 0, "Start": 1} {
		root := testkit.Project(t, map[string]string{
			".agents/hooks.json": `{"exitzero": {"` + event + `": [` + entry + `]}}`,
			ManifestPath:         `{"version": 1, "files": {}, "entries": {".agents/hooks.json": "` + fileset.Digest([]byte(entry)) + `"}}`,
		})
		if drifted, _, err := Drift(root); err != nil || len(drifted) != want {
			t.Errorf("under %s: drift %v, %v", event, drifted, err)
		}
	}
}

func TestAHookWrittenOverOursLosesNothing(t *testing.T) {
	root := t.TempDir()
	testkit.Git(t, root, "init", "-q")
	hook := filepath.Join(root, ".git", "hooks", "pre-commit")
	for _, text := range []string{"first", "second"} {
		if err := os.WriteFile(hook, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
		if _, err := adapter(t, "pre-commit").Install(t.Context(), Target{Root: root, Policy: defaultPolicy}); err != nil {
			t.Fatal(err)
		}
	}
	for suffix, want := range map[string]string{keptSuffix: "second", keptSuffix + ".saved-1": "first"} {
		if got, _ := os.ReadFile(hook + suffix); string(got) != want {
			t.Errorf("%s holds %q, want %q", suffix, got, want)
		}
	}
}

func TestScriptsReadBackAsWritten(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z'" $|\\é/-]{1,12}`)
		want := script{
			slot:  rapid.SampledFrom([]pipeline.Slot{pipeline.PreCommit, pipeline.PrePush}).Draw(t, "slot"),
			shell: rapid.SampledFrom([]string{"", "sh", "bash -e"}).Draw(t, "shell"),
		}
		for _, root := range rapid.SliceOfN(name, 1, 3).Draw(t, "roots") {
			want.gates = append(want.gates, gitHook{slot: want.slot, prefix: root}.gate(name.Draw(t, "policy")))
		}
		if got, intact := parseScript(want.slot, want.String()); !intact || !reflect.DeepEqual(got, want) {
			t.Fatalf("read %+v from:\n%s", got, want)
		}
	})
}

// FuzzSettings holds that whatever settings we accept, installing twice is installing once, and
// uninstalling takes our entry out again.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{"", "{}", "null", `{"hooks": null}`, `{"a": 1, "hooks": {"Stop": [{"matcher": "", "hooks": [{"command": "x"}]}, {}], "B": []}}`} {
		f.Add(seed)
	}
	claude := adapter(f, "claude")
	entry := claude.entry(Target{Policy: defaultPolicy})
	f.Fuzz(func(t *testing.T, old string) {
		once, _, err := claude.merge([]byte(old), entry)
		if err != nil {
			return
		}
		twice, found, err := claude.merge(encode(once), entry)
		if err != nil || !found || string(encode(twice)) != string(encode(once)) {
			t.Fatalf("%v, %v:\n%s\nbecame\n%s", found, err, encode(once), encode(twice))
		}
		removed, _, err := claude.merge(encode(once), nil)
		if err != nil || !json.Valid(encode(removed)) || holdsEntry(encode(removed), entryDigest(encode(entry))) {
			t.Fatalf("%v:\n%s", err, encode(removed))
		}
	})
}
