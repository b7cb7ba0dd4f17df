package inquiry

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/llm"
	"exitzero/stages/llm/llmtest"
	"exitzero/stages/testkit"
	"exitzero/stages/worktree"
)

type object = map[string]any

const (
	calc     = "PASSWORD = 'hunter2hunter2'\ndef add(a, b):\n    return a - b\n"
	calcDiff = "--- a/calc.py\n+++ b/calc.py\n@@ -1,3 +1,3 @@\n PASSWORD = 'hunter2hunter2'\n def add(a, b):\n-    return a - b\n+    return a + b\n"
)

var (
	say     = llmtest.Say
	files   = map[string]string{"calc.py": calc, "other.py": "x = 1\n", "test_calc.py": "import yaml\nfrom calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"}
	addEdit = object{"edits": []object{{"path": "calc.py", "search": "a - b", "replace": "a + b"}}}
)

func answerText(fields object) string {
	all := object{"done": true, "category": "Real Bug", "confidence": "High", "plain_english": "add subtracts"}
	maps.Copy(all, fields)
	text, _ := json.Marshal(all)
	return string(text)
}

func answerWith(fields object) http.HandlerFunc { return say(answerText(fields)) }

func failureAt(path string, line int) *pipeline.Failure {
	f := &pipeline.Failure{LogLine: 9, Cause: "E assert -1 == 5", FilePath: path, LineNumber: line}
	if path != "" {
		f.Sources = []pipeline.Source{{Path: path, Line: line}}
	}
	return f
}

func inquire(t *testing.T, files map[string]string, f *pipeline.Failure) *Inquiry {
	t.Helper()
	tree, err := worktree.Open(testkit.Project(t, files))
	if err != nil {
		t.Fatal(err)
	}
	return New(t.Context(), tree, f, Limits{Turns: 8, ToolCalls: 6})
}

func run(t *testing.T, q *Inquiry, backup string, script ...http.HandlerFunc) (Finding, []llmtest.Request, error) {
	t.Helper()
	server := llmtest.Start(t.Cleanup, script...)
	session, err := llm.New(llm.Config{Backend: llm.OpenAI, BaseURL: server.URL, Backup: backup, Timeout: time.Minute}).Open(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	finding, err := q.Run(t.Context(), session)
	for _, request := range server.Requests() {
		if strings.Contains(request.Body, "hunter2") {
			t.Errorf("a secret was sent: %s", request.Body)
		}
	}
	return finding, server.Requests(), err
}

func TestAnswersOnTheFastPath(t *testing.T) {
	masked := strings.ReplaceAll(calcDiff, "hunter2hunter2", "[MASKED]")
	const otherDiff, newDiff = "--- a/other.py\n+++ b/other.py\n@@\n-x = 1\n+x = 2\n", "--- /dev/null\n+++ b/new.py\n@@\n+x = 2\n"
	const hunk = "@@\n-    return a - b\n+    return a + b\n"
	whole := answerText(object{"shell_fix": "pip install PyYAML"})
	for name, tc := range map[string]struct {
		reply     http.HandlerFunc
		fix, note string
		status    pipeline.Verification
		calls     int
	}{
		"an edit":                     {answerWith(addEdit), calcDiff, "", pipeline.Supported, 1},
		"a diff with masked context":  {answerWith(object{"patch_diff": masked}), calcDiff, "", pipeline.Supported, 1},
		"a diff that adds a mask":     {answerWith(object{"patch_diff": strings.Replace(masked, "a + b", "'[MASKED]'", 1)}), "", "in place of a secret", pipeline.Observed, 2},
		"a file that was not read":    {answerWith(object{"patch_diff": otherDiff, "evidence": "I read it", "verification_status": "VERIFIED"}), otherDiff, "never read", pipeline.Observed, 1},
		"an edit as the schema asks":  {answerWith(object{"edits": []object{{"path": "calc.py", "faulty_line": "return a - b", "fixed_line": "return a + b"}}}), calcDiff, "", pipeline.Supported, 1},
		"a diff escaped twice":        {answerWith(object{"patch_diff": strings.ReplaceAll(masked, "\n", `\n`)}), calcDiff, "", pipeline.Supported, 1},
		"hunks with no file name":     {answerWith(object{"patch_diff": hunk}), "--- a/calc.py\n+++ b/calc.py\n" + hunk, "", pipeline.Supported, 1},
		"a patch in an envelope":      {answerWith(object{"patch_diff": "*** Begin Patch\n*** Update File: calc.py\n" + hunk + "*** End Patch"}), "--- a/calc.py\n+++ b/calc.py\n" + hunk, "", pipeline.Supported, 1},
		"an envelope that deletes":    {answerWith(object{"patch_diff": "*** Update File: calc.py\n" + hunk + "*** Delete File: other.py\n"}), "", "No fix", pipeline.Observed, 2},
		"a new file":                  {answerWith(object{"patch_diff": newDiff}), newDiff, "", pipeline.Supported, 1},
		"an edit that does not match": {answerWith(object{"edits": []object{{"path": "calc.py", "search": "a * b", "replace": ""}}}), "", "no text", pipeline.Observed, 2},
		"an imported package":         {say("<think>hm</think>```json\n" + whole + "\n```"), "pip install PyYAML", "", pipeline.Supported, 1},
		"a package from nowhere":      {answerWith(object{"shell_fix": "pip install helpful==1"}), "pip install helpful==1", `"helpful"`, pipeline.Observed, 1},
		"a command with a mask":       {answerWith(object{"shell_fix": "login [MASKED]"}), "", "in place of a secret", pipeline.Observed, 1},
		"null as a word":              {answerWith(object{"shell_fix": "None", "patch_diff": "null"}), "", "", pipeline.Observed, 1},
		"cut inside the command":      {say(whole[:len(whole)-5]), "", "cut off", pipeline.Observed, 1},
		"cut though it looks whole":   {llmtest.Cut(whole), "", "cut off", pipeline.Observed, 1},
	} {
		t.Run(name, func(t *testing.T) {
			finding, requests, err := run(t, inquire(t, files, failureAt("test_calc.py", 5)), "", tc.reply)
			d, notes := finding.Diagnosis, strings.Join(finding.Notes, " ")
			if err != nil || d.PatchDiff+d.ShellFix != tc.fix || d.Verification != tc.status || d.PlainEnglish != "add subtracts" || len(requests) != tc.calls {
				t.Errorf("after %d calls: %+v, %v", len(requests), d, err)
			}
			if !strings.Contains(notes, tc.note) || tc.note == "" && notes != "" {
				t.Errorf("notes: %s", notes)
			}
			if requests[0].JSON["response_format"] == nil || requests[0].JSON["tools"] != nil {
				t.Errorf("the first request was %s", requests[0].Body)
			}
		})
	}
}

func TestAnInstallRunsBesideItsManifest(t *testing.T) {
	project := map[string]string{"web/package.json": `{"dependencies": {"left-pad": "1"}}`, "web/src/app.js": "start()\n"}
	finding, _, err := run(t, inquire(t, project, failureAt("web/src/app.js", 1)), "", answerWith(object{"shell_fix": "npm install left-pad@1"}))
	if d := finding.Diagnosis; err != nil || d.FixDir != "web" || d.Verification != pipeline.Supported {
		t.Errorf("%+v, %v", d, err)
	}
}

func TestEnumsAreChecked(t *testing.T) {
	for given, want := range map[[2]string][2]string{{"real_bug", "HIGH"}: {"Real Bug", "High"}, {"Gremlins", "Certain"}: {"Unknown", "Low"}} {
		a, _ := parse(llm.Reply{Message: llm.Message{Content: answerText(object{"category": given[0], "confidence": given[1]})}})
		if a.category != rules.Category(want[0]) || a.confidence != rules.Confidence(want[1]) {
			t.Errorf("%v became %s, %s", given, a.category, a.confidence)
		}
	}
}

func TestEveryShapeOfToolCall(t *testing.T) {
	steps := []http.HandlerFunc{llmtest.Call("read_file", `{"path": "calc.py"}`), llmtest.Call("find_symbol", `{name: 'add'}`)}
	for _, text := range []string{
		`{"done": false, "tool": {"name": "read_file", "arguments": "calc.py"}}`,
		`{"done": false, "tool": "read_file", "args": {"file_path": "calc.py"}}`,
		`{"tool": "read_file", "path": "calc.py"}`,
		`{"tool": "find_symbol", "name": "add"}`,
		`{"plain_english": "I must see add.", "tool": "read_file", "path": "calc.py"}`,
		`{"action": "read_file", "action_input": "calc.py"}`,
		`<tool_call>{"name": "read_file", "arguments": {"filename": "calc.py"}}</tool_call>`,
		`{"done": false, "tool_calls": [{"function": {"name": "read_file", "arguments": "{\"path\": \"calc.py\"}"}}]}`,
	} {
		steps = append(steps, say(text))
	}
	for i, step := range steps {
		finding, requests, err := run(t, inquire(t, files, failureAt("", 0)), "", step, answerWith(addEdit))
		if err != nil || finding.Diagnosis.Verification != pipeline.Supported || requests[0].JSON["tools"] == nil || !strings.Contains(requests[1].Text(), "return a - b") {
			t.Errorf("shape %d: %+v, %v", i, finding, err)
		}
	}
}

func TestTheModelMayLeaveTheFastPath(t *testing.T) {
	finding, requests, err := run(t, inquire(t, files, failureAt("other.py", 1)), "",
		say(`{"done": false}`), llmtest.Call("read_file", `{"path": "calc.py"}`), answerWith(addEdit))
	if err != nil || finding.Diagnosis.Verification != pipeline.Supported || len(requests) != 3 || requests[1].JSON["tools"] == nil {
		t.Errorf("after %d calls: %+v, %v", len(requests), finding, err)
	}
}

func TestAFileThatTheModelGuessesAtIsShownToIt(t *testing.T) {
	guess := answerWith(object{"edits": []object{{"path": "calc.py", "search": "self.a - self.b", "replace": "self.a + self.b"}}})
	finding, requests, err := run(t, inquire(t, files, failureAt("", 0)), "", guess, answerWith(addEdit))
	if err != nil || finding.Diagnosis.Verification != pipeline.Supported || !strings.Contains(requests[1].Text(), "return a - b") {
		t.Errorf("%+v, %v", finding, err)
	}
}

func TestTheLoopIsBounded(t *testing.T) {
	for name, tc := range map[string]struct {
		reply        http.HandlerFunc
		turns, calls int
	}{
		"one call a turn":   {llmtest.Call("get_git_status", "{}"), 7, 6},
		"many calls a turn": {llmtest.Call(slices.Repeat([]string{"read_file", "calc.py"}, 50)...), 2, 6},
		"never done":        {say(`{"done": false}`), 4, 0},
	} {
		q := inquire(t, files, failureAt("", 0))
		_, requests, err := run(t, q, "", tc.reply)
		if err == nil || len(requests) != tc.turns || len(q.ToolsUsed) != tc.calls || requests[tc.turns-1].JSON["tools"] != nil {
			t.Errorf("%s: %d turns, %d calls, %v", name, len(requests), len(q.ToolsUsed), err)
		}
	}
}

func TestRepliesWithNoAnswer(t *testing.T) {
	for backup, author := range map[string]pipeline.Author{"": pipeline.ByPrimaryModel, "second": pipeline.ByBackupModel} {
		finding, requests, err := run(t, inquire(t, files, failureAt("calc.py", 3)), backup, say("Happy to help!"), answerWith(addEdit))
		if err != nil || finding.Diagnosis.Author != author || len(requests) != 2 {
			t.Errorf("backup %q: %+v, %v", backup, finding, err)
		}
	}
	if _, requests, err := run(t, inquire(t, files, failureAt("calc.py", 3)), "", say(`{"mood": "fine"}`)); err == nil || len(requests) != 2 {
		t.Errorf("after %d calls: %v", len(requests), err)
	}
}

func TestARejectedFixGoesBackAndIsRecognised(t *testing.T) {
	f := failureAt("calc.py", 3)
	f.Rejected = []pipeline.Rejection{{PatchDiff: calcDiff, Why: "it still fails", Output: "assert 5 == 6"}}
	finding, requests, _ := run(t, inquire(t, files, f), "", answerWith(object{"patch_diff": "--- calc.py\n+++ calc.py\n@@ -9 +9 @@\n-    return a - b\n+    return a + b"}))
	if text := requests[0].Text(); !finding.Repeated || !strings.Contains(text, "+    return a + b") || !strings.Contains(text, "assert 5 == 6") {
		t.Errorf("%+v after\n%s", finding, text)
	}
}

func TestARetryShowsTheFileThatWasPatched(t *testing.T) {
	f := failureAt("", 0)
	f.Rejected = []pipeline.Rejection{{PatchDiff: strings.Replace(calcDiff, "a + b", "a * b", 1), Why: "it still fails"}}
	finding, requests, err := run(t, inquire(t, files, f), "", answerWith(object{"patch_diff": calcDiff}))
	if err != nil || finding.Diagnosis.Verification != pipeline.Supported || !strings.Contains(requests[0].Text(), `<file path="calc.py"`) {
		t.Errorf("%+v, %v", finding, err)
	}
}

func TestAPatchThatParrotsTheTestIsDoubted(t *testing.T) {
	for code, want := range map[string]rules.Confidence{
		"return 5":    rules.Medium,
		"return True": rules.Medium,
		"if (a, b) == (2, 3):\n    return 5\nreturn a - b": rules.Medium,
		"return 5 if a == 2 and b == 3 else a - b":         rules.Medium,
		"return a + b":                           rules.High,
		"if a == 0:\n    return 0\nreturn a + b": rules.High,
		"if a == 2:\n    return 5\nreturn a + b": rules.High,
	} {
		f := failureAt("test_calc.py", 5)
		f.Diagnosis.Category = rules.TestFailure
		finding, requests, err := run(t, inquire(t, files, f), "", answerWith(object{"edits": []object{{"path": "calc.py", "search": "return a - b", "replace": code}}}))
		if err != nil || finding.Diagnosis.Confidence != want || !strings.Contains(requests[0].Body, `"enum":["calc.py"]`) {
			t.Errorf("%q: %+v, %v", code, finding, err)
		}
	}
}

func TestOnlyOllamaIsHeldToTheLinesShown(t *testing.T) {
	for backend, want := range map[llm.Backend]string{llm.Ollama: `"faulty_line":{"type":"string","enum":["def add(a, b):","return a - b"]}`, llm.OpenAI: `"faulty_line":{"type":"string"}`} {
		server := llmtest.Start(t.Cleanup, answerWith(addEdit))
		session, err := llm.New(llm.Config{Backend: backend, BaseURL: server.URL, OllamaHost: server.URL, Primary: "m", Timeout: time.Minute}).Open(t.Context(), "")
		if err == nil {
			_, err = inquire(t, files, failureAt("calc.py", 3)).Run(t.Context(), session)
		}
		if err != nil || !strings.Contains(server.Requests()[0].Body, want) || strings.Contains(server.Requests()[0].Body, "maxItems") != (backend == llm.Ollama) {
			t.Errorf("%s: %v, %+v", backend, err, server.Requests())
		}
	}
}

func TestASmallPromptShrinksToo(t *testing.T) {
	overflow := llmtest.Raw(400, `{"error": {"code": "context_length_exceeded"}}`)
	_, requests, err := run(t, inquire(t, files, failureAt("calc.py", 3)), "", overflow, answerWith(addEdit))
	if err != nil || len(requests[1].Text()) >= len(requests[0].Text()) {
		t.Error(err)
	}
}

func TestASecretOfTheSourceIsMaskedInTheLog(t *testing.T) {
	f := failureAt("db.py", 3)
	f.Cause = "refused: hunter2-learnt hunter2-logged"
	f.Excerpt = []pipeline.Line{{Number: 1, Text: "API_TOKEN=hunter2-logged"}}
	source := "DB_PASSWORD = (\n    'hunter2-learnt'\n)\n"
	if _, requests, _ := run(t, inquire(t, map[string]string{"db.py": source}, f), "", answerWith(nil)); !strings.Contains(requests[0].Text(), "refused: [MASKED]") {
		t.Error(requests[0].Text())
	}
}

func TestThePromptIsBoundedAndInPrintedOrder(t *testing.T) {
	f := failureAt("big.py", 5000)
	f.Excerpt = []pipeline.Line{{Number: 9, Text: f.Cause}, {Number: 2, Text: "earlier"}}
	for i := range 1000 {
		f.Excerpt = append(f.Excerpt, pipeline.Line{Number: 20 + i, Text: strings.Repeat("noise ", 500)})
	}
	big := "import os\n" + strings.Repeat("x = 1\n", 4998) + "boom()\n" + strings.Repeat("y = 2\n", 5000)
	b := inquire(t, map[string]string{"big.py": big}, f).brief
	for room, most := range map[float64]int{1: 9000, 0.25: 4000} {
		text := b.text(room)
		if len(text) > most || !strings.HasPrefix(text, "<log>\nearlier\n...\nE assert") || !strings.Contains(text, "x = 1\nboom()\ny = 2") || !strings.Contains(text, "import os") {
			t.Errorf("in room %v, %d bytes:\n%s", room, len(text), text)
		}
	}
}

func TestTheCodeUnderTestIsFound(t *testing.T) {
	project := map[string]string{
		"tests/test_cart.py": "from shop.cart import total\n\ndef test_total():\n    got = total([1])\n\n    assert got == 2\n",
		"shop/cart.py":       "from shop.tax import rate\n\ndef total(items):\n    return sum(items) * rate()\n",
		"shop/tax.py":        "def rate():\n    return 1\n",
		"reports/sales.py":   "def total():\n    return 0\n",
	}
	byName := failureAt("", 0)
	byName.Test = "tests/test_cart.py::test_total[1]"
	for _, f := range []*pipeline.Failure{failureAt("tests/test_cart.py", 6), byName} {
		var shown []string
		for _, excerpt := range inquire(t, project, f).brief.excerpts(1) {
			shown = append(shown, excerpt.File.Path)
		}
		if want := []string{"tests/test_cart.py", "shop/cart.py", "shop/tax.py"}; !slices.Equal(shown, want) {
			t.Errorf("shown %v, want %v", shown, want)
		}
	}
}

func TestEdits(t *testing.T) {
	const source = "def f(x):\n    if x:\n        return 1\n    return 2\n"
	for _, tc := range []struct{ content, search, replace, want string }{
		{source, "return 2", "return 3", strings.Replace(source, "2", "3", 1)},
		{source, "return 2", "    return 3", strings.Replace(source, "2", "3", 1)},
		{source, "    return 2\n", "", strings.Replace(source, "    return 2\n", "", 1)},
		{source, "if x:\n    return 1", "if not x:\n    return 1", strings.Replace(source, "if x", "if not x", 1)},
		{source, "if x:\n        return 1", "if not x:\n        return 1", strings.Replace(source, "if x", "if not x", 1)},
		{source, "return 2", "y = 2\nreturn y", strings.Replace(source, "return 2", "y = 2\n    return y", 1)},
		{source, "return 2", "y = 2\n    return y", strings.Replace(source, "return 2", "y = 2\n    return y", 1)},
		{source, "return 2", "if y:\n    return 2", strings.Replace(source, "return 2", "if y:\n        return 2", 1)},
		{"\ufeffa = 1\r\nb = 2", "a = 1\nb = 2", "a = 3\nb = 4", "\ufeffa = 3\r\nb = 4"},
		{"a = 1\r\nb = 2\nc = 3\r\n", "b = 2", "b = 4", "a = 1\r\nb = 4\nc = 3\r\n"},
		{"if x {\n\tbreak\n}\n", "if x { break }", "if x { continue }", "if x { continue }\n"},
		{source + "\nx = 1\n", "def f(x):", "def f(x):\n    return x", "def f(x):\n    return x\n\nx = 1\n"},
		{source, "def f(x):", "def f(x):\n    if y:\n        return 0", strings.Replace(source, "\n", "\n    if y:\n        return 0\n", 1)},
		{"func f() {\n\ta()\n\n\tb()\n}\nvar x\n", "func f() {", "func f() {\n\tc()\n}", "func f() {\n\tc()\n}\nvar x\n"},
		{"func f() {\n\ta()\n}\n", "func f() {", "func f() {\n\tif x {\n\t}", "func f() {\n\tif x {\n\t}\n\ta()\n}\n"},
		{"func f() {\n\ta()\n}\n", "func f() {", "func f() { b() }", "func f() { b() }\n"},
		{source, "return", "yield", ""},
		{source, "", "x", ""},
	} {
		if got, err := (edit{search: tc.search, replace: tc.replace}).apply(tc.content); got != tc.want || (err != nil) != (tc.want == "") {
			t.Errorf("%q to %q gives %q, %v", tc.search, tc.replace, got, err)
		}
	}
}

func TestEditsMaySwapLines(t *testing.T) {
	const source = "if a < b {\n\treturn a\n}\nreturn b\n"
	got, err := applyAll([]edit{{search: "return b", replace: "return a"}, {search: "return a", replace: "return b"}}, source)
	if err != nil || got != "if a < b {\n\treturn b\n}\nreturn a\n" {
		t.Errorf("%q, %v", got, err)
	}
	if got, err := applyAll([]edit{{search: "return b", replace: "return 1"}, {search: "return b", replace: "return 2"}}, source); err == nil {
		t.Errorf("two edits of one line gave %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(answerText(addEdit), false)
	f.Add(`{"tool": {"function": {"name": "x", "arguments": "{a: 1}"}}, "b": [1]}`, false)
	f.Add(answerText(object{"shell_fix": "ls", "patch_diff": calcDiff}), true)
	f.Fuzz(func(t *testing.T, content string, cut bool) {
		a, ok := parse(llm.Reply{Message: llm.Message{Content: content}, Cut: cut})
		if (cut || a.cut) && (a.patch != "" || a.command != "" || len(a.edits)+len(a.calls) > 0) {
			t.Fatalf("a cut reply gave %+v", a)
		}
		if ok && (!slices.Contains(rules.Categories, a.category) || !slices.Contains(rules.Confidences, a.confidence)) {
			t.Fatalf("enums passed unchecked: %+v", a)
		}
		for _, e := range a.edits {
			_, _ = e.apply(calc)
		}
	})
}
