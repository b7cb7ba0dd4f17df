package inquiry

import (
	"slices"
	"strings"

	"exitzero/rules"
	"exitzero/stages/diff"
)

const literal = `-?\b\d+(?:\.\d+)?\b|"[^"\n]*"|'[^'\n]*'`

var (
	literals       = rules.LazyRegexp(literal)
	returnsLiteral = rules.LazyRegexp(`(?m)\breturn (` + literal + `|(?i:true|false)|\[(?:` + literal + `|[, ])+\])(?:[;} \r]*$| if )`)
)

// parrots reports whether a patch hands a failing test its own values in place of working them out.
// A rerun cannot tell that from a fix.
func (q *Inquiry) parrots(patch string) bool {
	if !q.brief.assertionFailed() {
		return false
	}
	var checks []string
	for _, p := range q.brief.places {
		if p.inTest {
			checks = append(checks, p.file.Excerpt(p.line-1, p.line).Text)
		}
	}
	asserted := valuesIn(strings.Join(checks, "\n"))
	files, _ := diff.Parse(patch) // patchOf has read it
	for _, file := range files {
		before, _ := q.project.Tree.ReadFile(file.From) // a new file has no content
		after, err := file.Apply(before)
		if err == nil && slices.ContainsFunc(diff.Compare(before, after), func(b diff.Block) bool { return echoes(b, asserted) }) {
			return true
		}
	}
	return false
}

// echoes finds a computed result that gives way to the test's value, or a branch for several of the test's arguments.
func echoes(block diff.Block, asserted []string) bool {
	added, removed := strings.Join(block.Added, ""), strings.Join(block.Removed, "")
	result := returnsLiteral().FindStringSubmatch(added)
	if result == nil || returnsLiteral().MatchString(removed) {
		return false
	}
	fromTest := func(text string) int {
		return len(slices.DeleteFunc(valuesIn(text), func(value string) bool { return !slices.Contains(asserted, value) }))
	}
	if strings.Contains(removed, "return ") && strings.Count(added, "return ") == 1 && !strings.Contains(added, "if ") {
		return fromTest(result[1]) > 0 || len(valuesIn(result[1])) == 0
	}
	const argumentsAndResult = 3
	return strings.Contains(added, "==") && fromTest(added)-fromTest(removed) >= argumentsAndResult
}

// valuesIn lists the distinct numbers and strings of some code.
func valuesIn(code string) []string {
	values := literals().FindAllString(strings.ReplaceAll(code, "'", `"`), -1)
	slices.Sort(values)
	return slices.Compact(values)
}
