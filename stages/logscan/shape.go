package logscan

import "io"

// shapeOf hashes a line without its spacing and its words that hold a digit, so that two printings of one
// message agree. A lone 0 is kept: "0 failed" is not "3 failed".
func shapeOf[T string | []byte](text T) uint64 {
	const prime = 1099511628211
	hash := uint64(14695981039346656037)
	for i := 0; i < len(text); {
		if !isAlphanumeric(text[i]) {
			if text[i] > ' ' {
				hash = (hash ^ uint64(text[i])) * prime
			}
			i++
			continue
		}
		start, word, numeric := i, hash, false
		for ; i < len(text) && isAlphanumeric(text[i]); i++ {
			word = (word ^ uint64(text[i])) * prime
			numeric = numeric || text[i] <= '9'
		}
		if numeric && (i-start > 1 || text[start] != '0') {
			word = hash * prime
		}
		hash = word
	}
	return hash ^ hash>>29
}

func isDigit(b byte) bool        { return b-'0' < 10 }
func isUpper(b byte) bool        { return b-'A' < 26 }
func isLetter(b byte) bool       { return (b|0x20)-'a' < 26 }
func isAlphanumeric(b byte) bool { return isLetter(b) || isDigit(b) }

// shapeSet is a Bloom filter. With two shapes for each of its words, about one look-up in 1,000 is a false yes.
type shapeSet []uint64

func (s shapeSet) locate(shape uint64) (word *uint64, mask uint64) {
	shape *= 0x9e3779b97f4a7c15
	return &s[shape>>32*uint64(len(s))>>32], 1<<(shape>>26&63) | 1<<(shape>>20&63) | 1<<(shape>>14&63) | 1<<(shape>>8&63)
}

func (s shapeSet) has(shape uint64) bool {
	word, mask := s.locate(shape)
	return *word&mask == mask
}

// add reports whether the shape is new.
func (s shapeSet) add(shape uint64) bool {
	word, mask := s.locate(shape)
	novel := *word&mask != mask
	*word |= mask
	return novel
}

// comparedBytes is a start of a line that clipping leaves alone.
const comparedBytes = maxLineBytes / 2

// Baseline is what a passing run printed.
type Baseline struct{ shapes shapeSet }

// ReadBaseline reads the log of a passing run.
func ReadBaseline(r io.Reader) (*Baseline, error) {
	baseline := &Baseline{make(shapeSet, 1<<19)}
	err := Lines(r, func(_ int, text []byte) { baseline.shapes.add(shapeOf(text[:min(len(text), comparedBytes)])) })
	return baseline, err
}

func (b *Baseline) printed(text string) bool {
	return b != nil && b.shapes.has(shapeOf(text[:min(len(text), comparedBytes)]))
}
