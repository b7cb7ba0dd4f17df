package tools

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maxDefinitions = 200

// definitionForms each capture the name that a line defines.
var definitionForms = sync.OnceValue(func() []*regexp.Regexp {
	const modifiers = `(?:(?:export|default|pub(?:\(\w+\))?|async|unsafe|const|static|public|private|protected|final|abstract|declare)\s+)*`
	return []*regexp.Regexp{
		regexp.MustCompile(`^\s*` + modifiers + `(?:def|class|func|fn|fun|function\*?|type|struct|enum|trait|interface|record|#define|macro_rules!)\s+(?:\([^)]*\)\s*)?([\w$]+)`),
		// A variable of the whole file, or a function given to a name.
		regexp.MustCompile(`^` + modifiers + `(?:(?:const|static|let|var)\s+|(?:module\.)?exports\.)?([\w$]+)\s*(?::[^=]+| [\w.\[\]*]+ )?=[^=]`),
		regexp.MustCompile(`^\s*(?:(?:const|let|var)\s+|[\w.]+\.)?([\w$]+)\s*[:=]\s*(?:async\s+)?(?:function\b|(?:\([^)]*\)|\w+)\s*=>)`),
		// A method of JavaScript, or anything in the family of C.
		regexp.MustCompile(`^\s*(?:[\w<>\[\],:]+[\s*&]+)*(?:\w+::)?([\w$]+)\s*\([^;"'()]*\)\s*(?:const\s*|throws [\w., ]+|:[^={;]+)?(?:\{|$)`),
	}
})

var statementWords = []string{"if", "else", "elif", "for", "while", "switch", "match", "catch", "return", "new", "await", "assert", "raise", "throw", "yield", "go", "defer"}

// DefinedName returns the name of the function, type or constant that a line defines, or "".
func DefinedName(line string) string {
	line = strings.TrimPrefix(line[:min(len(line), maxLineBytes)], "\ufeff")
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t(}", r) })
	if len(words) == 0 || slices.Contains(statementWords, words[0]) {
		return ""
	}
	forms := definitionForms()
	for i, form := range forms {
		match := form.FindStringSubmatch(line)
		// With neither a type before it nor a brace after it, the last form is a call.
		if match != nil && (i < len(forms)-1 || match[1] != words[0] || strings.HasSuffix(match[0], "{")) {
			return match[1]
		}
	}
	return ""
}

// languages groups the extensions of source files that can call each other.
var languages = [][]string{
	{".py", ".pyi"}, {".go"}, {".rs"}, {".rb"}, {".php"}, {".cs"}, {".swift"}, {".sh", ".bash"},
	{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte"},
	{".java", ".kt", ".scala", ".groovy"}, {".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"},
}

// IsSource reports whether a file is in a language whose definitions can be found.
func IsSource(name string) bool { return languageOf(name) >= 0 }

// SameLanguage reports whether two source files can call each other.
func SameLanguage(a, b string) bool { return languageOf(a) == languageOf(b) }

func languageOf(name string) int {
	extension := path.Ext(name)
	return slices.IndexFunc(languages, func(extensions []string) bool { return slices.Contains(extensions, extension) })
}

// Definitions finds where names are defined in the wanted files.
func (p Project) Definitions(ctx context.Context, wanted func(file string) bool, names ...string) []Hit {
	return p.search(ctx, query{
		needles: names, limit: maxDefinitions, file: wanted,
		line: func(text string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return mayDefine(text, name) }) && slices.Contains(names, DefinedName(text))
		},
	})
}

// mayDefine spares the regexps most uses of a name: no assignment stands before the name that a line
// defines, and a member is defined only by one.
func mayDefine(line, name string) bool {
	before, after, found := strings.Cut(line, name)
	return found && !strings.Contains(before, "=") && (!strings.HasSuffix(before, ".") || strings.Contains(after, "="))
}
