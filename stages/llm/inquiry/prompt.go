package inquiry

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/diff"
	"exitzero/stages/integrity"
	"exitzero/stages/llm/tools"
	"exitzero/stages/mask"
)

// The most bytes that each part of the first prompt takes. A token is about 3.5 bytes.
const (
	logBytes       = 4500
	logLineBytes   = 500
	sourceBytes    = 7000
	gitDiffBytes   = 1500
	rejectionBytes = 1800
	filesListed    = 30
)

//go:embed instructions.txt
var instructionsTemplate string

// instructions leaves out its advice when room is short, so that even a small prompt can shrink.
func instructions(room float64) string {
	text, advice, _ := strings.Cut(instructionsTemplate, "{advice}")
	if room == 1 {
		text += strings.TrimSpace(advice)
	}
	var categories []string
	for _, category := range rules.Categories {
		categories = append(categories, string(category))
	}
	return strings.NewReplacer("{categories}", strings.Join(categories, ", "), "{mask}", mask.Marker).Replace(strings.TrimSpace(text))
}

// brief is what the first prompt says of a failure.
type brief struct {
	failure *pipeline.Failure
	places  []place
	gitDiff string
	// files is the start of the project's listing, for a failure that names no source.
	files []string
}

// assertionFailed reports whether a test found the wrong value, and the code that gave it is shown.
func (b brief) assertionFailed() bool {
	failed := b.failure.Diagnosis.Category == rules.TestFailure
	if rejected := b.failure.Rejected; len(rejected) > 0 { // the category is now the model's, so go by where it saw the fault
		failed = !slices.ContainsFunc(diff.Paths(rejected[0].PatchDiff), integrity.IsTest)
	}
	return failed && len(b.places) > 0 && b.places[0].inTest &&
		slices.ContainsFunc(b.places, func(p place) bool { return p.underTest })
}

func scaled(size int, room float64) int { return int(float64(size) * room) }

// text writes the prompt within a share of its full size.
func (b brief) text(room float64) string {
	parts := []string{tagged("log", b.log(scaled(logBytes, room)))}
	for _, excerpt := range b.excerpts(room) {
		parts = append(parts, excerpt.String())
	}
	if b.gitDiff != "" {
		parts = append(parts, tagged("uncommitted_changes", tools.Clip(b.gitDiff, scaled(gitDiffBytes, room))))
	}
	if len(b.files) > 0 {
		parts = append(parts, tagged("some_project_files", tools.Clip(strings.Join(b.files, "\n"), scaled(gitDiffBytes, room))))
	}
	for _, rejected := range b.failure.Rejected {
		limit := scaled(rejectionBytes, room)
		parts = append(parts, "This fix was tried and undone, so do not repeat it: "+tools.Clip(rejected.Why, logLineBytes),
			tagged("rejected_fix", tools.Clip(rejected.PatchDiff+rejected.ShellFix, limit)))
		if rejected.Output != "" {
			parts = append(parts, tagged("output_with_that_fix", tools.Clip(rejected.Output, limit)))
		}
	}
	return strings.Join(append(parts, b.question()), "\n\n")
}

func tagged(tag, text string) string {
	return fmt.Sprintf("<%s>\n%s\n</%[1]s>", tag, strings.TrimRight(text, "\n"))
}

func (b brief) question() string {
	var question strings.Builder
	for _, p := range b.places {
		if p.underTest {
			fmt.Fprintf(&question, "The failing test uses %s in %s.\n", p.name, p.file.Path)
		} else if !p.inTest && p.file.Path == b.failure.FilePath && p.line == b.failure.LineNumber && p.line > 0 {
			fmt.Fprintf(&question, "It failed at %s:%d: %s\n", p.file.Path, p.line, strings.TrimSpace(p.file.Excerpt(p.line, p.line).Text))
		}
	}
	if len(b.files) > 0 {
		question.WriteString("You have seen no source yet. If the cause is in the code, use a tool to read it before you edit.\n")
	}
	return question.String() + "What exactly is wrong, and what should it be?"
}

// log keeps the most important lines that fit, and shows them in the order they were printed.
func (b brief) log(size int) string {
	lines := slices.Clone(b.failure.Excerpt)
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	// A key is recognised only with its lines together.
	for i, text := range strings.Split(mask.Text(strings.Join(texts, "\n")), "\n")[:len(lines)] {
		lines[i].Text = text
	}
	kept := map[int]string{}
	for _, line := range append([]pipeline.Line{{Number: b.failure.LogLine, Text: b.failure.Cause}}, lines...) {
		if _, seen := kept[line.Number]; seen {
			continue
		}
		text := tools.Clip(line.Text, logLineBytes)
		if size -= len(text) + 1; size < 0 && len(kept) > 0 {
			break
		}
		kept[line.Number] = text
	}
	var shown []string
	numbers := slices.Sorted(maps.Keys(kept))
	for i, number := range numbers {
		if i > 0 && number > numbers[i-1]+1 {
			shown = append(shown, "...")
		}
		shown = append(shown, kept[number])
	}
	return strings.Join(shown, "\n")
}

// excerpts shares the room for source among the places, and joins ranges of one file that touch.
func (b brief) excerpts(room float64) []tools.Excerpt {
	const mostForOnePlace, mostForATest, importBytes = 3000, 1200, 400
	ranges := map[*tools.File][]pipeline.Span{}
	var files []*tools.File
	left := scaled(sourceBytes, room)
	for i, p := range b.places {
		size, before := min(left/(len(b.places)-i), mostForOnePlace), 0.6
		if p.underTest {
			before = 0.15
		} else if p.inTest {
			size = min(size, mostForATest)
		}
		if ranges[p.file] == nil {
			files = append(files, p.file)
			// Many fixes need the imports.
			_, end := p.file.Around(1, min(size/4, importBytes), 0)
			ranges[p.file] = []pipeline.Span{{1, end}}
		}
		first, last := p.file.Around(p.line, size, before)
		ranges[p.file] = append(ranges[p.file], pipeline.Span{first, last})
		left -= min(size, len(p.file.Content))
	}
	var excerpts []tools.Excerpt
	for _, file := range files {
		for _, span := range joined(ranges[file]) {
			excerpts = append(excerpts, file.Excerpt(span[0], span[1]))
		}
	}
	return excerpts
}

func joined(spans []pipeline.Span) []pipeline.Span {
	const smallGap = 3 // cheaper to show than a second header
	slices.SortFunc(spans, func(a, b pipeline.Span) int { return a[0] - b[0] })
	result := spans[:1]
	for _, span := range spans[1:] {
		if last := &result[len(result)-1]; span[0] <= last[1]+smallGap {
			last[1] = max(last[1], span[1])
		} else {
			result = append(result, span)
		}
	}
	return result
}
