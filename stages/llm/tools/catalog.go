package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"exitzero/stages/llm"
)

// MaxResultBytes bounds what one call returns.
const MaxResultBytes = 4000

// Result is what a call gave.
type Result struct {
	Tool, Text string
	// Read lists the source in Text. Fact says what was observed, and is empty after a call that failed.
	Read []Excerpt
	Fact string
}

// parameter is an argument, with the other names that models give it in lower case and without separators.
type parameter struct {
	name, kind, example string
	aliases             []string
}

var (
	pathNames = []string{"file", "filepath", "filename", "pathname", "relativepath", "targetfile", "dir", "directory", "folder"}
	textNames = []string{"query", "pattern", "text", "term", "search", "searchterm", "searchquery", "keyword", "regex", "string", "q",
		"name", "symbol", "symbolname", "identifier", "function", "functionname", "class", "classname"}

	pathParameter  = parameter{"path", "string", `"src/app.py"`, pathNames}
	startParameter = parameter{"start_line", "integer", "1", []string{"start", "line", "from", "fromline", "linestart", "linenumber", "offset"}}
	endParameter   = parameter{"end_line", "integer", "80", []string{"end", "to", "toline", "lineend"}}
)

type tool struct {
	name, doc string
	// The first parameter takes an argument that has no name.
	parameters []parameter
	required   bool
	run        func(Project, context.Context, arguments) (Result, error)
}

// arguments holds a call's values by their proper names.
type arguments map[string]string

func (a arguments) number(name string) int {
	n, _ := strconv.Atoi(a[name])
	return n
}

var catalog = []tool{
	{"read_file", "Read a file, or list a folder.", []parameter{pathParameter, startParameter, endParameter}, true, Project.readFile},
	{"search_codebase", "Find the lines that hold an exact text.", []parameter{{"query", "string", `"some text"`, textNames}, pathParameter}, true, Project.searchCodebase},
	{"find_symbol", "Show the definition of a function, class or type.", []parameter{{"name", "string", `"parse_date"`, textNames}}, true, Project.findSymbol},
	{"get_git_diff", "Show the uncommitted changes.", []parameter{pathParameter}, false, Project.gitDiff},
	{"get_git_status", "List the branch and the changed files.", nil, false, Project.gitStatus},
	{"inspect_dependencies", "List the declared Python, Node, Go, Rust and Java dependencies.", []parameter{pathParameter}, false, Project.dependencies},
}

// Names lists the tools.
func Names() []string {
	var names []string
	for _, t := range catalog {
		names = append(names, t.name)
	}
	return names
}

// Declarations describes the tools for native tool calls.
func Declarations() []llm.Tool {
	var declared []llm.Tool
	for _, t := range catalog {
		properties, required := map[string]any{}, []string{}
		for _, p := range t.parameters {
			properties[p.name] = map[string]string{"type": p.kind}
		}
		if t.required {
			required = append(required, t.parameters[0].name)
		}
		schema, _ := json.Marshal(map[string]any{"type": "object", "properties": properties, "required": required}) // strings always encode
		declared = append(declared, llm.Tool{Name: t.name, Description: t.doc, Parameters: schema})
	}
	return declared
}

// Fold reduces a name to lower case without separators, so that filePath and file_path are one.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// Call runs a tool on decoded JSON arguments. A call that cannot run gets an answer that shows the right form.
func (p Project) Call(ctx context.Context, name string, given any) Result {
	name = name[strings.LastIndexByte(name, '.')+1:] // as in "functions.read_file"
	at := slices.IndexFunc(catalog, func(t tool) bool { return Fold(t.name) == Fold(name) })
	if at < 0 {
		text := fmt.Sprintf("Error: there is no tool %.60q. The tools are %s. The form is %s", name, strings.Join(Names(), ", "), catalog[0].form())
		return Result{Tool: "an unknown tool", Text: text}
	}
	t := catalog[at]
	args := t.bind(given)
	if t.required && args[t.parameters[0].name] == "" {
		return Result{Tool: t.name, Text: fmt.Sprintf("Error: %s needs %q. The form is %s", t.name, t.parameters[0].name, t.form())}
	}
	result, err := t.run(p, ctx, args)
	if err != nil {
		result = Result{Text: "Error: " + err.Error()}
	}
	result.Tool, result.Text = t.name, Clip(result.Text, MaxResultBytes)
	return result
}

func (t tool) form() string {
	var pairs []string
	for _, p := range t.parameters {
		pairs = append(pairs, fmt.Sprintf("%q: %s", p.name, p.example))
	}
	return fmt.Sprintf(`{"done": false, "tool": {"name": %q, "arguments": {%s}}}`, t.name, strings.Join(pairs, ", "))
}

func (t tool) bind(given any) arguments {
	args := arguments{}
	named, isObject := given.(map[string]any)
	if !isObject && len(t.parameters) > 0 {
		args[t.parameters[0].name] = scalar(given)
	}
	for _, key := range slices.Sorted(maps.Keys(named)) {
		for _, p := range t.parameters {
			if Fold(key) == Fold(p.name) || args[p.name] == "" && slices.Contains(p.aliases, Fold(key)) {
				args[p.name] = scalar(named[key])
			}
		}
	}
	return args
}

func scalar(value any) string {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		if len(value) > 0 {
			return scalar(value[0])
		}
	}
	return ""
}
