package fixer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// likeness says how plausibly one name is a misspelling of another.
type likeness int

const (
	otherMeaning likeness = iota // near in letters, but another word: min_x and max_x, v1 and v2
	distant
	twoSlips
	oneSlip
	sameLetters // only letter case or underscores differ
)

const (
	// Below shortName letters, names are too often one letter apart by chance.
	shortName = 4
	// From longName letters on, two slips still leave a name recognisable.
	longName = 7
)

func compareNames(wrong, right string) likeness {
	a, b := lettersOf(wrong), lettersOf(right)
	switch {
	case a == b:
		return sameLetters
	case len(a) > len(b)+longName || len(b) > len(a)+longName:
		return distant
	}
	distance, size := levenshtein.ComputeDistance(a, b), max(len(a), len(b))
	if distance == 2 && isSwap(a, b) {
		distance, size = 1, size+1
	}
	switch {
	case distance > longName/2:
		return distant
	case meansOtherwise(wrong, right):
		return otherMeaning
	case distance == 1 && size >= shortName:
		return oneSlip
	case distance == 2 && size >= longName:
		return twoSlips
	}
	return distant
}

func lettersOf(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// isSwap reports whether two different texts differ by the order of two neighbouring letters.
func isSwap(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	at := 0
	for a[at] == b[at] {
		at++
	}
	return at+1 < len(a) && a[at] == b[at+1] && a[at+1] == b[at] && a[at+2:] == b[at+2:]
}

// meansOtherwise reports whether two names differ in a number, a one-letter label or a pair of contrasting words.
func meansOtherwise(wrong, right string) bool {
	if !slices.Equal(groups(`(\d+)`, wrong), groups(`(\d+)`, right)) {
		return true
	}
	const word = `([A-Z]?[a-z]+|[A-Z])`
	as, bs := groups(word, wrong), groups(word, right)
	if len(as) != len(bs) {
		return false
	}
	for i := range as {
		a, b := strings.ToLower(as[i]), strings.ToLower(bs[i])
		if a != b && (len(a) == 1 && len(b) == 1 || contrasts(a, b) || contrasts(b, a)) {
			return true
		}
	}
	return false
}

func contrasts(a, b string) bool {
	prefix, extends := strings.CutSuffix(a, b)
	return extends && slices.Contains(contrastTable()["-"], prefix) || slices.Contains(contrastTable()[a], b)
}

// correction is the name to write in place of a misspelt one. The zero value is none.
type correction struct {
	name, why string
	doubtful  bool
}

// correct takes the tool's hint, or else the single close match among the names that are really there.
func correct(wrong, hint string, names []string) correction {
	if slices.Contains(names, wrong) {
		return correction{} // it exists, so the fault is not its spelling
	}
	closest, likest := []string(nil), twoSlips
	for _, name := range distinct(names) {
		if like := compareNames(wrong, name); like > likest {
			closest, likest = []string{name}, like
		} else if like == likest {
			closest = append(closest, name)
		}
	}
	like := compareNames(wrong, hint)
	switch {
	case strings.HasSuffix(hint, "."+wrong): // self.name, this.name
		return correction{name: hint, why: "the tool suggests"}
	case len(closest) == 1 && (hint == "" || likest > like):
		return correction{name: closest[0], why: "the only close name there is"}
	case hint == "" || like == otherMeaning:
		return correction{}
	}
	rivalled := likest >= like && slices.ContainsFunc(closest, func(name string) bool { return name != hint })
	far := like == distant && levenshtein.ComputeDistance(wrong, hint) > min(2, max(len(wrong), len(hint))/3)
	return correction{name: hint, why: "the tool suggests", doubtful: rivalled || far}
}

// respell writes a correction at the given uses of a wrong name.
func (f *file) respell(offsets []int, wrong string, right correction) *Fix {
	if right.name == "" || len(offsets) == 0 {
		return nil
	}
	var edits []edit
	for _, offset := range offsets {
		edits = append(edits, edit{offset, offset + len(wrong), right.name})
	}
	line := f.lineAt(offsets[0])
	return f.patch(edits, "Write %s in place of %s.", right.name, wrong).
		because(f.path, "line %d has %s, and %s %s", line, wrong, right.why, right.name).
		doubtedIf(right.doubtful || f.outnumbers(offsets, wrong, right.name))
}

// outnumbers reports whether the file keeps using the wrong name and has the right one just once.
// That once is then a definition, and the slip may well be there.
func (f *file) outnumbers(corrected []int, wrong, right string) bool {
	rights := f.uses(right)
	return len(rights) == 1 && !f.isImport(f.lineAt(rights[0])) && !strings.HasSuffix(right, "."+wrong) &&
		slices.ContainsFunc(f.uses(wrong), func(use int) bool {
			return f.lineAt(use) > f.lineAt(corrected[len(corrected)-1]) && f.isMember(use) == f.isMember(corrected[0])
		})
}

func (f *file) isImport(line int) bool {
	return re(`^\s*(?:import|from|use)\b`).MatchString(f.line(line))
}

// reported picks the uses of a name that an error on this line means. A plain name is wrong wherever it
// stands; a member may be right on another value, so that takes the column, or one receiver throughout.
func (f *file) reported(line, column int, name string) []int {
	uses := f.usesOn(line, name)
	for _, offset := range uses {
		// Some tools point at the dot or arrow before a member.
		if f.atColumn(offset, column) || f.isMember(offset) && (f.atColumn(offset, column+1) || f.atColumn(offset, column+2)) {
			return f.alike(uses, offset)
		}
	}
	if len(uses) == 0 || len(f.alike(uses, uses[0])) != len(uses) {
		return nil
	}
	// Others give no column, or that of the name's qualifier.
	if qualifier := group(`([\w:.>-]*)$`, f.code()[f.start(line):uses[0]]); column > 0 && !f.atColumn(uses[0]-len(qualifier), column) {
		return nil
	}
	return uses
}

// alike keeps the uses that stand as one of them does: after the same receiver, as a key, or alone.
func (f *file) alike(uses []int, one int) []int {
	receiver := func(offset int) string {
		line := f.lineAt(offset)
		if re(`[{,]\s*$`).MatchString(f.code()[f.start(line):offset]) && re(`^\w+:[^:=]`).MatchString(f.code()[offset:f.end(line)]) {
			return ":"
		}
		return group(`([\w.]*[\])]?(?:\.|->))$`, f.code()[f.start(line):offset])
	}
	return slices.DeleteFunc(slices.Clone(uses), func(offset int) bool { return receiver(offset) != receiver(one) })
}

// respellReported corrects the name at the failure's place.
func (j *job) respellReported(f *file, wrong, hint string, names []string) *Fix {
	return f.respell(f.reported(j.Failure.LineNumber, j.column(), wrong), wrong, correct(wrong, hint, names))
}

func (j *job) column() int { return cmp.Or(number(j.capture("column")), j.Failure.Column) }

// didYouMean applies a pattern's hint to its name.
func (j *job) didYouMean() *Fix {
	f, name, line := j.place(), j.capture("name"), j.Failure.LineNumber
	if f == nil {
		return nil
	}
	if len(f.usesOn(line, name)) == 0 { // a string literal of a union type
		if offsets := wordOffsets(f.text, name, f.start(line), f.end(line)); len(offsets) == 1 {
			return f.respell(offsets, name, correct(name, j.capture("hint"), nil))
		}
	}
	if f.isImport(line) {
		return f.respell(f.bare(f.uses(name)), name, correct(name, j.capture("hint"), nil))
	}
	return j.respellReported(f, name, j.capture("hint"), nil)
}
