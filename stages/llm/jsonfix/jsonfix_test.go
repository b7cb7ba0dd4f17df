package jsonfix

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"exitzero/stages/testkit"

	"pgregory.net/rapid"
)

var repairs = []struct {
	name, reply, want string
	cut               bool
}{
	{name: "valid", reply: `{"a": "<think>x</think> {'b': 1,}"}`, want: `{"a": "<think>x</think> {'b': 1,}"}`},
	{name: "fence", reply: "Here:\n```json\n{\"a\": \"```go\\nx\\n```\"}\n```\nDone.", want: "{\"a\": \"```go\\nx\\n```\"}"},
	{name: "braces in prose", reply: `The set {1, 2} and f() { return } differ. {"a": 1}`, want: `{"a": 1}`},
	{name: "thinking", reply: `<think>{"a": 0} hm {</think>{"a": 1}`, want: `{"a": 1}`},
	{name: "thinking with no opening tag", reply: `{"a": 0} no</think>{"a": 1}`, want: `{"a": 1}`},
	{name: "single quotes", reply: `{'a': 'it's "x"', 'b': 'don\'t'}`, want: `{"a": "it's \"x\"", "b": "don't"}`},
	{name: "bare keys", reply: `{a: "x", b_2: High}`, want: `{"a": "x", "b_2": "High"}`},
	{name: "trailing commas", reply: `{"a": ["x", "y",], "b": "z",}`, want: `{"a": ["x", "y"], "b": "z"}`},
	{name: "missing comma", reply: "{\"a\": \"x\"\n \"b\": 2}", want: `{"a": "x", "b": 2}`},
	{name: "Python constants", reply: `{'a': True, 'b': None}`, want: `{"a": true, "b": null}`},
	{name: "comments", reply: "{\"a\": \"x\", // why\n /* b */ \"b\": 2 // two\n}", want: `{"a": "x", "b": 2}`},
	{name: "raw line breaks", reply: "{\"a\": \"-x\n+\ty\n\"}", want: `{"a": "-x\n+\ty\n"}`},
	{name: "triple quotes", reply: "{\"a\": \"\"\"x\ny\"\"\"}", want: `{"a": "x\ny"}`},
	{name: "unescaped quotes", reply: `{"a": "print("hi", n)", "b": 1}`, want: `{"a": "print(\"hi\", n)", "b": 1}`},
	{name: "escapes", reply: `{"a": "\d+ \ud83d\ude00 \u00e9",}`, want: `{"a": "\\d+ 😀 é"}`},
	{name: "cut in a string", reply: `{"a": 1, "b": "rm -rf ./bu`, want: `{"a": 1, "b": "rm -rf ./bu"}`, cut: true},
	{name: "cut in a key", reply: `{"a": "x", "b`, want: `{"a": "x"}`, cut: true},
	{name: "cut after a value", reply: `{"a": {"b": "x"}`, want: `{"a": {"b": "x"}}`, cut: true},
	{name: "cut at a fence", reply: "```\n{\"a\": \"x\"\n```", want: `{"a": "x"}`, cut: true},
}

func TestRepairs(t *testing.T) {
	for _, tc := range repairs {
		t.Run(tc.name, func(t *testing.T) {
			want := Object{Cut: tc.cut}
			if err := json.Unmarshal([]byte(tc.want), &want.Fields); err != nil {
				t.Fatal(err)
			}
			if got := Objects(tc.reply); !reflect.DeepEqual(got, []Object{want}) {
				t.Errorf("got %#v, want %#v", got, want)
			}
		})
	}
}

func TestRepliesWithNoObject(t *testing.T) {
	for _, reply := range []string{"", "I cannot help.", `<think>{"a": 1}`, "null", strings.Repeat("{", 1<<20), strings.Repeat(`{"a":[`, 1<<16)} {
		for _, object := range Objects(reply) {
			if !object.Cut {
				t.Errorf("%.20q gave %v", reply, object)
			}
		}
	}
}

func TestValidJSONSurvivesItsWrapping(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		code := rapid.StringOf(rapid.RuneFrom([]rune("{}[]\"',:\\`\n\t /#<>thinké"))).Draw(t, "code")
		want := map[string]any{"patch_diff": code}
		valid, _ := json.Marshal(want)
		got := Objects("<think>{</think>Sure:\n```json\n" + string(valid) + "\n```")
		if !reflect.DeepEqual(got, []Object{{Fields: want}}) {
			t.Fatalf("got %#v", got)
		}
	})
}

func TestEveryPrefixOfAnAnswerIsCut(t *testing.T) {
	const answer = `{"done": true, "edits": [{"search": "d = {\"k\": 1}", "replace": "}"}], "shell_fix": "rm -r build/tmp"}`
	for end := range len(answer) {
		for _, object := range Objects(answer[:end]) {
			if !object.Cut {
				t.Errorf("%q passed as whole: %v", answer[:end], object)
			}
		}
	}
}

func FuzzObjects(f *testing.F) {
	for _, tc := range repairs {
		f.Add(tc.reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		objects := Objects(reply)
		for _, object := range objects {
			if _, err := json.Marshal(object.Fields); err != nil {
				t.Fatalf("%q gave a value that is not JSON: %v", reply, err)
			}
		}
		var valid map[string]any
		if json.Unmarshal([]byte(reply), &valid) == nil && valid != nil && !reflect.DeepEqual(objects, []Object{{Fields: valid}}) {
			t.Fatalf("valid JSON %q became %v", reply, objects)
		}
	})
}
