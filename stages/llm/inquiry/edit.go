package inquiry

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"exitzero/stages/diff"
	"exitzero/stages/llm/tools"
)

// edit is a search and replace, which small models write far more reliably than a diff.
type edit struct{ path, search, replace string }

// applyAll makes the edits in turn. One that an earlier edit has confused, as in a swap, is placed by the original text.
func applyAll(edits []edit, original string) (string, error) {
	content := original
	for _, e := range edits {
		next, err := e.apply(content)
		if err != nil {
			base := []byte(original)
			alone, aloneErr := e.apply(original)
			if aloneErr != nil || diff.Compare(base, []byte(alone)).Overlaps(diff.Compare(base, []byte(content))) {
				return "", err
			}
			next = string(diff.Merge(base, []byte(content), []byte(alone)))
		}
		content = next
	}
	return content, nil
}

// apply replaces the one place that the edit names: whole lines at any indentation, or else any text with its words.
func (e edit) apply(content string) (string, error) {
	search, replace := editLines(e.search), editLines(e.replace)
	if len(search) == 0 {
		return "", errors.New(`"faulty_line" is empty`)
	}
	body, hasBOM := strings.CutPrefix(content, byteOrderMark)
	if hasBOM {
		changed, err := e.apply(body)
		return byteOrderMark + changed, err
	}
	lines := strings.SplitAfter(content, "\n")
	same := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	var matches []int
	for at := 0; at+len(search) <= len(lines); at++ {
		if slices.EqualFunc(lines[at:at+len(search)], search, same) {
			matches = append(matches, at)
		}
	}
	if len(matches) == 1 {
		start, end := matches[0], matches[0]+len(search)
		text := strings.Join(reindented(replace, search, lines[start:end]), cmp.Or(lineEnd(lines[start]), lineEnd(lines[0]), "\n"))
		if len(search) == 1 && rewritesFunction(replace, search[0]) {
			end = start + functionLength(lines[start:])
		}
		if len(replace) > 0 {
			text += lineEnd(lines[end-1])
		}
		return strings.Join(slices.Replace(lines, start, end, text), ""), nil
	}
	// Models also run several lines together.
	words := strings.Fields(regexp.QuoteMeta(e.search))
	spaced, err := regexp.Compile(strings.Join(words, `\s+`))
	if err != nil {
		return "", errors.New(`"faulty_line" is too long, or is not text`)
	}
	switch found := spaced.FindAllStringIndex(content, 2); {
	case len(found) == 1:
		text := strings.TrimSpace(strings.Join(replace, cmp.Or(lineEnd(lines[0]), "\n")))
		return content[:found[0][0]] + text + content[found[0][1]:], nil
	case len(found)+len(matches) == 0:
		return "", fmt.Errorf("there is no text %.120q: copy it exactly from the file", e.search)
	}
	return "", fmt.Errorf("the text %.120q is in more than one place: add a line that tells them apart", e.search)
}

// rewritesFunction reports whether the new lines are all of the function of which the model quoted only the first line.
func rewritesFunction(replace []string, first string) bool {
	name := tools.DefinedName(first)
	if len(replace) == 0 || name == "" || name != tools.DefinedName(replace[0]) {
		return false
	}
	last := replace[len(replace)-1]
	if strings.HasSuffix(strings.TrimSpace(first), "{") {
		text := strings.Join(replace, "")
		return strings.HasSuffix(strings.TrimRight(text, "; "), "}") && strings.Count(text, "{") == strings.Count(text, "}")
	}
	return len(replace) > 1 && strings.HasSuffix(strings.TrimSpace(first), ":") && margin(last) == margin(replace[1]) && strings.HasPrefix(strings.TrimSpace(last), "return ")
}

// functionLength counts a function's first line, its indented body and its closing brace.
func functionLength(lines []string) int {
	length := 1
	for i, line := range lines[1:] {
		switch text := strings.TrimSpace(line); {
		case text == "":
		case indent(line) > indent(lines[0]):
			length = i + 2
		case text[0] == '}':
			return i + 2
		default:
			return length
		}
	}
	return length
}

const byteOrderMark = "\ufeff"

func lineEnd(line string) string { return line[len(strings.TrimRight(line, "\r\n")):] }

func editLines(text string) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return strings.Split(strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}

func margin(line string) string { return line[:max(indent(line), 0)] }

// reindented gives the new lines the indentation that the model's quotation of the old ones lost.
func reindented(replace, search, found []string) []string {
	quoted, actual := margin(search[0]), margin(found[0])
	if len(replace) == 0 || margin(replace[0]) == actual {
		return replace
	}
	lines := slices.Clone(replace)
	shifted := len(lines)
	if quoted == "" && onlyFirstIsBare(replace, search, found) {
		shifted = 1
	}
	for i, line := range lines[:shifted] {
		if indent(line) >= 0 {
			lines[i] = actual + strings.TrimPrefix(line, quoted)
		}
	}
	return lines
}

// onlyFirstIsBare reports whether the model began at the first word, and indented the other lines as the file does.
func onlyFirstIsBare(replace, search, found []string) bool {
	if len(search) > 1 && indent(search[1]) >= 0 {
		return margin(search[1]) == margin(found[1])
	}
	least := indent(found[0])
	if len(replace) > 1 && strings.ContainsAny(replace[0][max(len(replace[0])-1, 0):], ":{") && indent(replace[1]) <= least {
		return false // the body of the block would not be inside it
	}
	return !slices.ContainsFunc(replace[1:], func(line string) bool { return indent(line) >= 0 && indent(line) < least })
}
