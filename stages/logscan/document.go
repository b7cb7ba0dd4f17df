package logscan

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"exitzero/rules"
)

// maxLineBytes is how much of one line the regexps see and the user is shown.
const maxLineBytes = 1000

// line is a cleaned line and what is known of it.
type line struct {
	framing
	number   int
	text     string
	hits     []hit
	afterGap bool // the lines before it were not kept
	// muted marks what the job did not print, such as an echoed script, and the output of a build step that passed.
	muted bool

	signal   *signal
	patterns []*rules.Pattern // those whose regexp matches, highest priority first
}

func (l *line) blank() bool { return l.text == "" }

func (l *line) indent() int { return len(l.text) - len(strings.TrimLeft(l.text, " \t")) }

// document is the part of a log that is analysed.
type document struct {
	Options
	lines  []line
	filter *prefilter // owns the lines' hits
	// printedByPassing holds the shapes of lines that passing steps printed.
	printedByPassing map[uint64]bool
}

func newDocument(pages []*page, options Options) *document {
	size, count := 0, 0
	for _, p := range pages {
		size, count = size+len(p.data)+1, count+bytes.Count(p.data, []byte{'\n'})+1
	}
	d := &document{Options: options, lines: make([]line, 0, count), filter: options.Patterns.lineFilters.Get().(*prefilter)}
	text, ends := make([]byte, 0, size), make([]int, 0, count)
	var clean cleaner
	lineStart := 0
	for i, p := range pages {
		number, afterGap := p.firstLine, i > 0 && pages[i-1].offset+int64(len(pages[i-1].data)) != p.offset
		for raw := range bytes.Lines(p.data) {
			cleaned, f := clean.line(raw)
			if f.continues && len(ends) > 0 && !afterGap && len(text)-lineStart < maxLineBytes {
				text, ends = text[:len(text)-1], ends[:len(ends)-1]
			} else {
				d.lines = append(d.lines, line{framing: f, number: number, afterGap: afterGap})
				lineStart = len(text)
			}
			text = append(d.clip(text, cleaned), '\n')
			ends = append(ends, len(text)-1)
			number, afterGap = number+1, false
		}
	}
	d.share(string(text), ends, d.filter.find(text))
	d.untangleStreams()
	return d
}

func (d *document) release() { d.Patterns.lineFilters.Put(d.filter) }

// share gives each line its part of the text and of the hits.
func (d *document) share(text string, ends []int, hits []hit) {
	start := 0
	for i, end := range ends {
		n := 0
		for n < len(hits) && int(hits[n].end) <= end {
			n++
		}
		l := &d.lines[i]
		l.text, l.hits, hits = text[start:end], hits[:n], hits[n:]
		for j := range l.hits {
			l.hits[j].end -= int32(start)
		}
		start = end + 1
	}
}

// clip appends a line to text. Of a long one it keeps the end, and the start or else the part around its first literal.
func (d *document) clip(text, line []byte) []byte {
	const kept, ellipsis = maxLineBytes * 3 / 4, " … "
	if len(line) <= maxLineBytes {
		return append(text, line...)
	}
	from, tail := 0, len(line)-(maxLineBytes-kept-len(ellipsis))
	hits := d.filter.find(line)
	if i := slices.IndexFunc(hits, func(h hit) bool { return isTelling(d.Patterns.literals[h.literal]) }); i >= 0 && hits[i].end > kept {
		from = min(int(hits[i].end)-kept/4, tail-kept)
	}
	text = append(text, line[runeStart(line, from):runeStart(line, from+kept)]...)
	return append(append(text, ellipsis...), line[runeStart(line, tail):]...)
}

func runeStart(text []byte, i int) int {
	for i > 0 && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// untangleStreams puts each writer's lines together wherever several take turns, so that blocks are whole.
func (d *document) untangleStreams() {
	for start := 0; start < len(d.lines); start++ {
		if d.lines[start].stream == 0 {
			continue
		}
		end, last := start, map[uint32]int{}
		for i := start; i < len(d.lines) && (d.lines[i].stream != 0 || d.lines[i].blank() || d.lines[i].text[0] == '#' && !strings.HasPrefix(d.lines[i].text, "##")); i++ {
			if d.lines[i].stream != 0 {
				end, last[d.lines[i].stream] = i+1, i
			}
		}
		run := d.lines[start:end]
		slices.SortStableFunc(run, func(a, b line) int { return cmp.Compare(last[a.stream], last[b.stream]) })
		for i := range run {
			if status := &run[i]; status.stream != 0 && strings.HasPrefix(status.text, "#") && (strings.Contains(status.text, " DONE ") || strings.HasSuffix(status.text, " CANCELED")) {
				for j := i; j >= 0 && run[j].stream == status.stream && !run[j].muted; j-- {
					run[j].muted = true
				}
			}
		}
		start = end - 1
	}
}

// match returns the first signal of a table that fits the line.
func (d *document) match(l *line, t table) *signal {
	var buffer [16]int32
	for _, rule := range d.Patterns.rulesFor(buffer[:0], l.hits, t) {
		s := d.Patterns.signals[rule].signal()
		if (s.Regexp.Matches(l.text) || s.Regexp == nil && d.holdsPhrase(l, rule)) && !s.Unless.Matches(l.text) {
			return s
		}
	}
	return nil
}

// holdsPhrase serves the signals that are only a list of phrases.
func (d *document) holdsPhrase(l *line, rule int32) bool {
	return slices.ContainsFunc(l.hits, func(h hit) bool {
		start := int(h.end) - len(d.Patterns.literals[h.literal])
		return slices.Contains(d.Patterns.owners[h.literal], rule) && isProse(l.text, start, int(h.end))
	})
}

// sightingsExamined bounds the regexps' work: a line is examined if it is among this many first or last
// lines of a step to hold one of its literals.
const sightingsExamined = 60

// classify finds the signal and the patterns of a step's lines.
func (d *document) classify(s *step) {
	total, seen := make([]int32, len(d.Patterns.literals)), make([]int32, len(d.Patterns.literals))
	lines := d.lines[s.start:s.end]
	for i := range lines {
		for _, h := range lines[i].hits {
			total[h.literal]++
		}
	}
	for i := range lines {
		l, rare := &lines[i], false
		for _, h := range l.hits {
			seen[h.literal]++
			rare = rare || seen[h.literal] <= sightingsExamined || total[h.literal]-seen[h.literal] < sightingsExamined
		}
		if rare && !l.muted {
			d.examine(l)
		}
	}
}

func (d *document) examine(l *line) {
	if l.signal, l.patterns = d.match(l, lineTable), nil; l.signal.is(passing) {
		return
	}
	var buffer [16]int32
	for _, rule := range d.Patterns.rulesFor(buffer[:0], l.hits, patternTable) {
		if pattern := d.Patterns.pattern(rule); pattern.Matches(l.text) {
			l.patterns = append(l.patterns, pattern)
		}
	}
	slices.SortStableFunc(l.patterns, func(a, b *rules.Pattern) int { return b.Priority - a.Priority })
}

func (d *document) join(start, end int) string {
	var text strings.Builder
	for i := start; i < end; i++ {
		text.WriteString(d.lines[i].text)
		text.WriteByte('\n')
	}
	return strings.TrimSuffix(text.String(), "\n")
}
