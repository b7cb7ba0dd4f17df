package rules

import "strings"

// place names a key in the index-th record of a table. An empty key is the record's header.
type place struct {
	table string
	index int
	key   string
}

func (p place) with(key string) place {
	p.key = key
	return p
}

// keyPlaces gives the lines of a TOML file's keys, which the decoder does not keep.
type keyPlaces struct {
	lines []string
	at    map[place]int
}

func locateKeys(text string) keyPlaces {
	places := keyPlaces{lines: strings.Split(text, "\n"), at: map[place]int{}}
	var record place
	counts := map[string]int{}
	for number, line := range places.lines {
		line = strings.TrimSpace(line)
		found := record
		if header, isHeader := strings.CutPrefix(line, "["); isHeader {
			name, _, _ := strings.Cut(strings.TrimLeft(header, "[ "), "]")
			name = strings.TrimSpace(name)
			record = place{table: name, index: counts[name]}
			counts[name]++
			found = record
		} else if key, _, isKey := strings.Cut(line, "="); isKey {
			found.key = strings.TrimSpace(key)
		}
		if _, taken := places.at[found]; !taken {
			places.at[found] = number
		}
	}
	return places
}

// first returns the first record of a table that has the key, or else the table of the key's name.
func (k keyPlaces) first(table, key string) place {
	for index := range k.lines {
		if _, found := k.at[place{table, index, key}]; found {
			return place{table, index, key}
		}
	}
	return place{table: key}
}

// named returns the first key of a record that a message mentions.
func (k keyPlaces) named(record place, message string) string {
	for word := range strings.FieldsSeq(strings.ReplaceAll(message, ":", " ")) {
		if _, found := k.at[record.with(word)]; found {
			return word
		}
	}
	return ""
}

// find returns the position offset characters into a key's value, or of the key if offset is negative.
func (k keyPlaces) find(at place, offset int) (line, column int) {
	number, found := k.at[at]
	if !found || at.key == "" {
		return k.at[at.with("")] + 1, 1
	}
	text := k.lines[number]
	if offset < 0 {
		return number + 1, strings.Index(text, at.key) + 1
	}
	_, value, _ := strings.Cut(text, "=")
	value = strings.TrimLeft(value, " \t")
	quote := 1
	if strings.HasPrefix(value, "'''") || strings.HasPrefix(value, `"""`) {
		quote = 3
	}
	column = len(text) - len(value) + quote + offset
	if quote == 3 && len(value) == 3 {
		column++ // TOML drops the line break after an opening triple quote
	}
	for quote == 3 && number+1 < len(k.lines) && column > len([]rune(k.lines[number])) {
		column -= len([]rune(k.lines[number])) + 1
		number++
	}
	return number + 1, column + 1
}
