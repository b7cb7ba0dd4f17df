package inquiry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitzero/rules"
	"exitzero/stages/llm"
	"exitzero/stages/llm/jsonfix"
	"exitzero/stages/llm/tools"
)

// schema describes an answer. Strict servers need every field required. The explanation comes first so
// that the model has reasoned before it edits. With paths or lines given, edits can name no others.
func schema(paths, lines []string) json.RawMessage {
	const text, optionalText = `{"type":"string"}`, `{"type":["string","null"]}`
	oneOf := func(values []string) string {
		if len(values) == 0 {
			return text
		}
		return enum(values)
	}
	object := func(pairs ...string) string {
		var properties, required []string
		for pair := range slices.Chunk(pairs, 2) {
			properties, required = append(properties, fmt.Sprintf("%q:%s", pair[0], pair[1])), append(required, pair[0])
		}
		return fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`, strings.Join(properties, ","), quotedList(required))
	}
	list := `{"type":"array","items":`
	if len(lines) > 0 { // held to a few lines, a small model may go round them until its output is spent
		list = `{"type":"array","maxItems":8,"items":`
	}
	return json.RawMessage(object(
		"plain_english", text,
		"fix_explanation", text,
		"edits", list+object("path", oneOf(paths), "faulty_line", oneOf(lines), "fixed_line", text)+`}`,
		"patch_diff", optionalText,
		"shell_fix", optionalText,
		"category", enum(rules.Categories),
		"confidence", enum(rules.Confidences),
		"done", `{"type":"boolean"}`,
		"tool", `{"anyOf":[{"type":"null"},`+object("name", enum(tools.Names()), "arguments", text)+`]}`,
	))
}

func enum[T ~string](values []T) string { return `{"type":"string","enum":` + quotedList(values) + `}` }

func quotedList[T ~string](values []T) string {
	list, _ := json.Marshal(values) // strings always encode
	return string(list)
}

// answer is what a reply says, before any of it is believed.
type answer struct {
	plainEnglish, fixExplanation string
	category                     rules.Category
	confidence                   rules.Confidence
	edits                        []edit
	patch, command               string
	// wantsMore is set by "done": false, with or without calls.
	wantsMore bool
	calls     []toolCall
	cut       bool
}

type toolCall struct {
	name      string
	arguments any
}

// fields is a JSON object with folded keys.
type fields map[string]any

func fieldsOf(value any) fields {
	object, _ := value.(map[string]any)
	folded := fields{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		folded[tools.Fold(key)] = object[key]
	}
	return folded
}

// first returns the value of the first of the keys that has one.
func (f fields) first(keys ...string) any {
	for _, key := range keys {
		if value := f[key]; value != nil && value != "" {
			return value
		}
	}
	return nil
}

// exact returns a string as written.
func (f fields) exact(keys ...string) string {
	text, _ := f.first(keys...).(string)
	return text
}

// text returns a string, or "" for the words that models write in place of null.
func (f fields) text(keys ...string) string {
	text := f.exact(keys...)
	if slices.Contains([]string{"", "null", "none", "n/a", "nil"}, strings.ToLower(strings.TrimSpace(text))) {
		return ""
	}
	return text
}

// list returns an array's items, or a lone value as one item.
func (f fields) list(keys ...string) []any {
	switch value := f.first(keys...).(type) {
	case nil:
		return nil
	case []any:
		return value
	default:
		return []any{value}
	}
}

// parse reads a reply. Of several objects the last usable one counts, as those before it are drafts or quotations.
func parse(reply llm.Reply) (answer, bool) {
	if len(reply.Calls) > 0 && !reply.Cut {
		a := answer{wantsMore: true}
		for _, call := range reply.Calls {
			a.calls = append(a.calls, toolCall{name: call.Name, arguments: decoded(call.Arguments)})
		}
		return a, true
	}
	objects := jsonfix.Objects(reply.Content)
	for _, object := range slices.Backward(objects) {
		a := answerIn(fieldsOf(object.Fields))
		if reply.Cut || objects[len(objects)-1].Cut {
			a.cut, a.wantsMore, a.calls, a.edits, a.patch, a.command = true, false, nil, nil, "", ""
		}
		if a.wantsMore || a.plainEnglish != "" {
			return a, true
		}
	}
	return answer{}, false
}

func answerIn(f fields) answer {
	if inner := fieldsOf(f.first("diagnosis", "answer", "result")); inner["plainenglish"] != nil {
		maps.Copy(f, inner)
	}
	a := answer{
		plainEnglish:   strings.TrimSpace(cmp.Or(f.text("plainenglish", "explanation"), f.text("fixexplanation"))),
		fixExplanation: strings.TrimSpace(f.text("fixexplanation")),
		category:       member(f.text("category"), rules.Categories, rules.Unknown),
		confidence:     member(f.text("confidence"), rules.Confidences, rules.Low),
		patch:          f.text("patchdiff", "patch", "diff"),
		command:        strings.TrimSpace(f.text("shellfix")),
	}
	for _, item := range f.list("edits") {
		e := fieldsOf(item)
		search := e.exact("faultyline", "search")
		// An edit with no new text at all is a mistake, not a deletion.
		if replace, ok := cmp.Or(e["fixedline"], e["replace"]).(string); ok && replace != search {
			a.edits = append(a.edits, edit{path: e.exact("path", "file", "filepath"), search: search, replace: replace})
		}
	}
	switch done := strings.ToLower(fmt.Sprint(f["done"])); {
	case done == "false":
		a.wantsMore, a.calls = true, callsIn(f)
	case done != "true" && len(a.edits) == 0 && a.patch+a.command == "":
		a.calls = callsIn(f)
		a.wantsMore = len(a.calls) > 0
	}
	return a
}

// member returns the value of an enum that text spells in any case, or else the cautious one.
func member[T ~string](text string, values []T, cautious T) T {
	for _, value := range values {
		if tools.Fold(text) == tools.Fold(string(value)) {
			return value
		}
	}
	return cautious
}

// callsIn finds tool calls in the shapes that models use: under "tool" or "tool_calls", or as the object itself.
func callsIn(f fields) []toolCall {
	var calls []toolCall
	for _, item := range f.list("toolcalls", "toolcall", "functioncall", "tool", "function", "action") {
		calls = append(calls, callsIn(fieldsOf(item))...)
	}
	name := f.text("tool", "toolname", "action", "function", "name")
	if len(calls) > 0 || name == "" {
		return calls
	}
	arguments := f.first("arguments", "argument", "args", "toolargs", "toolarguments", "toolinput", "actioninput", "parameters", "params", "input")
	switch given := arguments.(type) {
	case string:
		arguments = decoded(given)
	case nil: // the arguments stand beside the name
		maps.DeleteFunc(f, func(_ string, value any) bool { return value == name })
		arguments = map[string]any(f)
	}
	return []toolCall{{name: name, arguments: arguments}}
}

// decoded reads arguments that came inside a string: an object, or else the one argument itself.
func decoded(arguments string) any {
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") {
		return strings.Trim(arguments, `"`)
	}
	if objects := jsonfix.Objects(arguments); len(objects) == 1 && !objects[0].Cut {
		return objects[0].Fields
	}
	return nil
}
