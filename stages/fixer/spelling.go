package fixer

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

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
	// Up to shortName letters, changing one too often gives another word: rate and date, item and iter.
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
	switch {
	case distance > longName/2:
		return distant
	case meansOtherwise(wrong, right):
		return otherMeaning
	case isSwap(a, b) && size >= shortName-1:
		return oneSlip
	case distance == 1 && min(len(a), len(b)) >= shortName+1, distance == 1 && len(a) != len(b) && size >= shortName:
		return oneSlip
	case distance == 2 && size >= longName:
		return twoSlips
	}
	return distant
}

func lettersOf(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// isSwap reports whether two texts differ only in the order of two neighbouring letters.
func isSwap(a, b string) bool {
	if len(a) != len(b) || a == b {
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
	const word = `([A-Z]?[a-z]+|[A-Z]+)`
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

const toolSuggests = "the tool suggests"

// correct takes the tool's hint, or else the single close match among the names that are really there.
func correct(wrong, hint string, names []string) correction {
	if slices.Contains(names, wrong) {
		return correction{} // it exists, so the fault is not its spelling
	}
	closest, likest := closestNames(wrong, names)
	like := compareNames(wrong, hint)
	switch {
	case strings.HasSuffix(hint, "."+wrong): // self.name, this.name
		return correction{name: hint, why: toolSuggests}
	case len(closest) == 1 && (hint == "" || likest > like):
		return correction{name: closest[0], why: "the only close name there is"}
	case hint == "" || like == otherMeaning:
		return correction{}
	}
	rivalled := likest >= like && slices.ContainsFunc(closest, func(name string) bool { return name != hint })
	distance := levenshtein.ComputeDistance(wrong, hint)
	far := like == distant && (distance > 1 || len(wrong) == len(hint)) && distance*(shortName+1) > len(hint)
	return correction{name: hint, why: toolSuggests, doubtful: rivalled || far}
}

// closestNames lists the names that are most like a wrong one, if any is within two slips.
func closestNames(wrong string, names []string) (closest []string, likest likeness) {
	likest = twoSlips
	for _, name := range distinct(names) {
		if like := compareNames(wrong, name); like > likest {
			closest, likest = []string{name}, like
		} else if like == likest {
			closest = append(closest, name)
		}
	}
	// Of value, Value and _value, vlue means the first.
	if len(closest) > 1 && !slices.ContainsFunc(closest, func(name string) bool { return lettersOf(name) != lettersOf(closest[0]) }) {
		distance := func(name string) int { return levenshtein.ComputeDistance(wrong, name) }
		least := distance(slices.MinFunc(closest, func(a, b string) int { return distance(a) - distance(b) }))
		closest = slices.DeleteFunc(closest, func(name string) bool { return distance(name) > least })
	}
	return closest, likest
}

// identifiers lists the other names in a file. They include all that are in scope from it, and a
// compiler refuses the rest.
func (f *file) identifiers(except string) []string {
	names := strings.FieldsFunc(f.code(), func(r rune) bool { return r < utf8.RuneSelf && !isWordByte(byte(r)) })
	return slices.DeleteFunc(distinct(names), func(name string) bool { return name == except })
}

// checkHint weighs a compiler's hint against the names beside it, as a compiler names only one of
// several that are equally close.
func (j *job) checkHint(f *file, wrong, hint string, rivals ...string) correction {
	const homesRead = 4
	names := append(f.identifiers(wrong), rivals...)
	if hint != "" {
		homes := j.search(func(name string) bool {
			return name != f.path && (path.Ext(name) == path.Ext(f.path) || strings.HasPrefix(path.Ext(name), ".h"))
		}, hint)
		for _, home := range homes[:min(len(homes), homesRead)] {
			names = append(names, home.identifiers(wrong)...)
		}
	}
	return correct(wrong, hint, names)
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
	isParticiple := strings.HasSuffix(wrong, "ed") && (wrong == right.name+"d" || wrong == right.name+"ed") // reversed gives what reverse does not
	fix := f.patch(edits, "Write %s in place of %s.", right.name, wrong)
	if fix != nil {
		fix.Misspelling = wrong + " does not exist, and looks like a misspelling of " + right.name + "."
	}
	return fix.because(f.path, "line %d has %s, and %s %s", line, wrong, right.why, right.name).
		doubtedIf(right.doubtful || isParticiple || f.outnumbers(offsets, wrong, right.name))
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

// didYouMean corrects a pattern's name to its hint, or else to the single close name in the file.
func (j *job) didYouMean() *Fix {
	f, name, line := j.place(), j.capture("name"), j.Failure.LineNumber
	if f == nil {
		return nil
	}
	uses := f.reported(line, j.column(), name)
	if literals := wordOffsets(f.text, name, f.start(line), f.end(line)); len(uses) == 0 && len(literals) == 1 && f.code()[literals[0]] == ' ' {
		uses = literals // a string of a union type
	} else if len(uses) > 0 && f.isImport(line) {
		uses = f.bare(f.uses(name))
	}
	return f.respell(uses, name, j.checkHint(f, name, j.capture("hint")))
}
