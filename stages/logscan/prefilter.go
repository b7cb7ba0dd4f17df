package logscan

import "math"

// hit is one occurrence of a literal; end is the offset just past it.
type hit struct{ end, literal int32 }

// prefilter finds many literals at once, in any ASCII letter case. It is an Aho-Corasick automaton whose
// table is filled in as the text asks for it, so a small log pays for few states and a large one runs
// from a plain table.
type prefilter struct {
	literals []string // lower case and distinct
	class    [256]uint8
	longest  int
	width    int32
	// table holds one row for each state. An entry is the next row's offset, complemented if literals end there.
	table  []int32
	states []state
	lanes  [lanes][]hit
}

// state is a prefix of some literals.
type state struct {
	longer   []int32 // the literals that go on beyond it
	ends     []int32 // the literals that end here
	depth    int32
	fallback int32 // the row of the longest proper suffix that is a state
}

const (
	lanes    = 4
	unfilled = math.MinInt32
)

func newPrefilter(literals []string) *prefilter {
	p := &prefilter{literals: literals, width: 1}
	root := state{longer: make([]int32, len(literals))}
	for n, literal := range literals {
		root.longer[n] = int32(n)
		p.longest = max(p.longest, len(literal))
		for i := range len(literal) {
			if p.class[literal[i]] == 0 {
				p.class[literal[i]] = uint8(p.width)
				p.width++
			}
		}
	}
	copy(p.class['A':'Z'+1], p.class['a':'z'+1])
	p.add(root)
	return p
}

func (p *prefilter) add(s state) (row int32) {
	row = int32(len(p.table))
	if len(p.table)+int(p.width) > cap(p.table) {
		// One size serves a small log and the next a survey, as each step leaves garbage.
		rows := max(1024, min(8*len(p.states), 8192), len(p.states)*3/2)
		p.table = append(make([]int32, 0, rows*int(p.width)), p.table...)
	}
	p.table = p.table[:row+p.width]
	for i := range p.width {
		p.table[row+i] = unfilled
	}
	p.states = append(p.states, s)
	return row
}

// shrink empties a table that has more than so many states.
func (p *prefilter) shrink(most int) {
	if root := p.states[0]; len(p.states) > most {
		p.table, p.states = p.table[:0], p.states[:0]
		p.add(root)
	}
}

// entry returns the table's entry for a byte, working it out on first use.
func (p *prefilter) entry(row int32, b byte) int32 {
	at := row + int32(p.class[b])
	if p.table[at] != unfilled {
		return p.table[at]
	}
	s, entry := p.states[row/p.width], int32(0)
	if row != 0 {
		entry = p.entry(s.fallback, b)
	}
	if next := p.extend(&s, lower(b)); len(next.longer)+len(next.ends) > 0 {
		next.fallback = rowOf(entry)
		next.ends = append(next.ends, p.states[next.fallback/p.width].ends...)
		if entry = p.add(next); len(next.ends) > 0 {
			entry = ^entry
		}
	}
	p.table[at] = entry
	return entry
}

// extend returns the state of the literals that go on from s with b.
func (p *prefilter) extend(s *state, b byte) state {
	next := state{depth: s.depth + 1}
	for i, n := range s.longer {
		switch literal := p.literals[n]; {
		case literal[s.depth] != b:
		case len(literal) == int(next.depth):
			next.ends = []int32{n}
		case next.longer == nil:
			next.longer = s.longer[i : i+1 : i+1] // most states have one literal, and need no list of their own
		default:
			next.longer = append(next.longer, n)
		}
	}
	return next
}

func rowOf(entry int32) int32 { return max(entry, ^entry) }

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// find returns the hits in order; they are valid until the next call. One lane's table look-ups wait for
// each other, so it cuts the text in four and steps the parts at once.
func (p *prefilter) find(text []byte) []hit {
	size := len(text) / lanes
	var rows [lanes]int32
	for lane := range lanes {
		p.lanes[lane] = p.lanes[lane][:0]
		for _, b := range text[max(0, lane*size-p.longest) : lane*size] { // a literal may straddle the cut
			rows[lane] = rowOf(p.entry(rows[lane], b))
		}
	}
	for i := p.glide(text, &rows, 0); i < size; i = p.glide(text, &rows, i+1) {
		for lane, row := range rows {
			if rows[lane] = p.table[row+int32(p.class[text[lane*size+i]])]; rows[lane] < 0 {
				rows[lane] = p.step(lane, row, text, lane*size+i)
			}
		}
	}
	for i := lanes * size; i < len(text); i++ {
		rows[lanes-1] = p.step(lanes-1, rows[lanes-1], text, i)
	}
	for _, hits := range p.lanes[1:] {
		p.lanes[0] = append(p.lanes[0], hits...)
	}
	return p.lanes[0]
}

// glide advances all lanes from offset i until one meets a hit or an unfilled entry.
func (p *prefilter) glide(text []byte, rows *[lanes]int32, i int) int {
	size := len(text) / lanes
	t0, t1, t2, t3 := text[:size], text[size:][:size], text[2*size:][:size], text[3*size:][:size]
	r0, r1, r2, r3 := rows[0], rows[1], rows[2], rows[3]
	table, class := p.table, &p.class
	for ; uint(i) < uint(size); i++ {
		n0, n1 := table[uint32(r0)+uint32(class[t0[i]])], table[uint32(r1)+uint32(class[t1[i]])]
		n2, n3 := table[uint32(r2)+uint32(class[t2[i]])], table[uint32(r3)+uint32(class[t3[i]])]
		if n0|n1|n2|n3 < 0 {
			break
		}
		r0, r1, r2, r3 = n0, n1, n2, n3
	}
	*rows = [lanes]int32{r0, r1, r2, r3}
	return i
}

// step advances one lane over text[i], noting the literals that end there.
func (p *prefilter) step(lane int, row int32, text []byte, i int) int32 {
	entry := p.entry(row, text[i])
	if entry >= 0 {
		return entry
	}
	for _, literal := range p.states[^entry/p.width].ends {
		p.lanes[lane] = append(p.lanes[lane], hit{int32(i + 1), literal})
	}
	return ^entry
}
