package mask

import (
	"slices"
	"strings"
	"unicode/utf8"

	"exitzero/rules"
)

const (
	// reach bounds the look to either side of a name, which keeps the time linear on one long line.
	reach = 120
	// openingQuote captures the quote that starts a string, also inside another string.
	openingQuote = `[bru]?("""|'''|\\?["'` + "`" + `])`
)

// What may stand between a name and its value. Each is matched against the text after the name.
var (
	assignsString = rules.LazyRegexp(`^(?:(?:\\?["']\]?|\[\d*\])?(?:: ?&?[\w\[\]]+| string)?[ \t]*(?:(?::=|=>|=)\s*(?:\(\s*)?|:[ \t]*)|["']:\s*|" value=)` + openingQuote)
	usesString    = rules.LazyRegexp(`^(?:["']?[\])]? ?(?:[=!]==?|\|\||\?\?|or) ?|( )|(\()|["'](,) ?)` + openingQuote)
	assignsBare   = rules.LazyRegexp(`^(?:["']?([ \t]*[:=][ \t]*|:[ \t]*[|>]-?\r?\n[ \t]+|\r?\n[ \t+-]+value: +["']?|>)|( (?:is |provided: )?))[^\s"'=:&,;(){}\[\]<>\\|` + "`" + `]`)
	setter        = rules.LazyRegexp(`(?i)(?:env|\b(?:get|set|setdefault|define|add|put)|property|header)\(["']$`)
)

// mention is a secret's name in a text.
type mention struct {
	name string
	kind kind
	// before is the name's line up to it, and after is all the text that follows.
	before, after string
}

// assignedValues finds the values that code, settings and logs give to the names of secrets.
func assignedValues(text string) []span {
	inName := func(c byte) bool { return classOf(c) != other || c == '_' || c == '.' || c == '-' }
	var found []span
	for end := 0; end < len(text); {
		start := end
		for end < len(text) && inName(text[end]) {
			end++
		}
		m := mention{name: text[max(start, end-reach):end], after: text[end:]}
		if m.kind = kindOf(m.name); m.kind == ordinary {
			end++
			continue
		}
		m.before = text[max(start-reach, 0):start]
		m.before = m.before[strings.LastIndexByte(m.before, '\n')+1:]
		if value, ok := m.value(); ok && !strings.HasPrefix(m.after[value.start:], Marker) {
			found = append(found, span{end + value.start, end + value.end})
			end += value.end
		}
	}
	return found
}

// value finds the secret in m.after, if there is one.
func (m mention) value() (span, bool) {
	near := m.after[:min(len(m.after), reach)]
	if !strings.ContainsAny(near[:min(len(near), 1)], " \t\r\n:=\"'\\[(>!|?") {
		return span{}, false
	}
	if link := assignsString().FindStringSubmatch(near); link != nil {
		return m.quoted(link)
	}
	if link := usesString().FindStringSubmatch(near); link != nil {
		space, call, argument := link[1] != "", link[2] != "", link[3] != ""
		words := wordsOf(m.name[strings.LastIndexByte(m.name, '.')+1:])
		switch {
		case call && (len(words) < 2 || words[0] != "set" && words[0] != "with"), argument && !setter().MatchString(m.before):
			return span{}, false
		case space && !isUpper(m.name) && m.name != "password": // as in: secret "db" not found
			m.kind = maybeKey
		}
		return m.quoted(link)
	}
	if link := assignsBare().FindStringSubmatch(near); link != nil {
		_, width := utf8.DecodeLastRuneInString(link[0])
		at, ok := m.bare(len(link[0])-width, link[1])
		if ok && at.end-at.start > reach/2 { // only its start was judged
			for at.end < len(m.after) && !strings.ContainsAny(m.after[at.end:at.end+1], wordEnds+"&;,") {
				at.end++
			}
		}
		return at, ok
	}
	return span{}, false
}

// quoted judges the string that a link opens.
func (m mention) quoted(link []string) (span, bool) {
	start, quote := len(link[0]), last(link)
	end := start
	for end < len(m.after) && m.after[end] != '\n' && m.after[end] != '\r' && !strings.HasPrefix(m.after[end:], quote) {
		if end++; m.after[end-1] == '\\' && end < len(m.after) && m.after[end] != '\n' {
			end++
		}
	}
	value := m.after[start:end]
	// In input("Password: ") the quote ends a string.
	closes := strings.Count(m.before+link[0], quote)%2 == 0 && strings.ContainsAny(value[:min(len(value), 1)], "),;+%.]} ")
	switch {
	case closes, isPlaceholder(value):
		return span{}, false
	case m.kind == password, m.kind == credential:
		return span{start, end}, hasLetter(value) || hasDigit(value) || len(value) >= 4
	}
	return span{start, end}, m.looksGenerated(value)
}

func (m mention) looksGenerated(value string) bool {
	if strings.ContainsAny(value, " \t") || value[0] == '/' || value[0] == '#' {
		return false
	}
	mixed, plain := hasDigit(value) && hasLetter(value), !strings.ContainsAny(value, "_.:/-")
	if m.kind == maybeKey {
		return isRandom(value) || mixed && plain && len(value) >= 12 && len(wordsOf(m.name)) > 1 && isUpper(m.name)
	}
	return isRandom(value) || mixed && (len(value) >= 6 && plain || len(value) >= 8 && !isReference(value)) || len(value) >= 16 && !strings.ContainsAny(value, "_./") && (len(value) >= 24 || value == strings.ToLower(value))
}

// isPlaceholder spares a reference to a secret, and one that is already hidden.
func isPlaceholder(value string) bool {
	name, isVariable := strings.CutPrefix(value, "$")
	return strings.Trim(value, "* ") == "" || value[0] == '{' || value[0] == '<' || value == "%s" ||
		isVariable && (name == "" || name[0] == '{' || name[0] == '(' || !hasDigit(name) || isUpper(name) || len(name) == 1)
}

var (
	// plainValues are the keywords, types and states that follow the name of a secret and are none.
	plainValues = strings.Fields(`none null nil true false undefined str string bytes int bool any await new yes no required optional
		read write inherit missing invalid empty unset expired denied forbidden unauthorized failed eof timeout`)
	receivers = strings.Fields(`self this os process env args opts options cfg conf config settings req request form user data params props var secrets`)
)

// isReference reports whether a value is a path of names that code would write, such as cfg.key or user.password.
func isReference(value string) bool {
	first, rest, dotted := strings.Cut(strings.ToLower(value), ".")
	return dotted && strings.Trim(first+rest, "abcdefghijklmnopqrstuvwxyz0123456789_.?!") == "" && classOf(value[0]) != digit && !isRandom(value) &&
		(slices.Contains(receivers, first) || !hasDigit(first) && len(rest) < 30 && hasHint(rest, nameHints) && !strings.HasSuffix(rest, "pass"))
}

// bare judges a value with no quotes, which is a secret in a setting, URL or command line, but an expression in code.
func (m mention) bare(start int, separator string) (span, bool) {
	value := m.word(start, separator)
	after := m.after[start+len(value):]
	after, _, _ = strings.Cut(after[:min(len(after), reach)], "\n")
	after = strings.TrimSpace(after)
	at, lowered := span{start, start + len(value)}, strings.ToLower(value)
	switch {
	case isPlaceholder(value), slices.Contains(plainValues, lowered), isReference(value), Present(value), strings.Contains(value, "://"),
		value[0] == '/' && !isRandom(value), strings.HasPrefix(value, "./"), strings.HasPrefix(value, "~/"), isCall(value),
		separator == ">" && !strings.HasPrefix(after, "</"), separator == ": " && typeName().MatchString(value):
		return at, false
	case separator == "": // prose, or a command's argument
		isFlag := m.name[0] == '-' && value[0] != '-' && len(value) >= 4 && !slices.Contains(aboutFlags, value)
		return at, isRandom(value) || isFlag && (m.kind >= credential || m.kind == maybeToken && (hasDigit(value) || len(value) >= 8 && strings.HasSuffix(m.name, "token"))) ||
			(m.kind >= credential && (isUpper(m.name) || len(value) >= 20 && !strings.Contains(value, ".")) || strings.HasSuffix(m.name, "password")) && m.looksGenerated(value)
	case m.kind == maybeKey:
		return at, m.looksGenerated(value)
	case m.looksGenerated(value):
		return at, true
	}
	inCode := strings.ContainsAny(after[:min(len(after), 1)], ",)")
	isVariable := strings.ContainsAny(value, "_.") || hasHint(lowered, nameHints)
	switch sign := strings.TrimSpace(separator); {
	case separator == "=" && inCode: // a keyword argument, or the fields of an object as it prints
		return at, m.kind == password && len(value) >= 6 && !isVariable
	case separator == "=":
		return at, m.name != value && (m.kind == password || hasLetter(value) && (m.kind == credential || len(value) >= 4 && strings.EqualFold(strings.TrimLeft(m.name, "-"), "token")))
	case m.kind < credential:
		return at, false
	case sign != "=" && sign != ":":
		return at, true
	case after != "" && !strings.HasPrefix(after, "#") && !strings.HasPrefix(after, "(") || m.kind == credential && !hasLetter(value):
		return at, false
	case sign == "=": // outside an INI file this is code
		return at, m.kind == password && strings.Trim(m.before, "+-") == "" && !isVariable && !strings.HasPrefix(m.name, "self.")
	}
	isSetting := strings.Trim(m.before, " \t+-#") == ""
	return at, isSetting || isUpper(m.name) || m.kind == password && !strings.HasSuffix(m.name, "secret")
}

// aboutFlags are the words that follow a flag in a message about it.
var aboutFlags = strings.Fields(`flag option argument must requires instead string with when from cannot provided specified parameter`)

// word reads a bare value. Punctuation ends it only where more settings or code follow, as passwords hold any.
func (m mention) word(start int, separator string) string {
	rest := m.after[start:]
	end := 0
	for ; end < min(len(rest), reach) && !strings.ContainsAny(rest[end:end+1], wordEnds); end++ {
		if strings.ContainsAny(rest[end:end+1], "&;,") && startsSetting().MatchString(rest[end+1:min(len(rest), end+reach)]) {
			break
		}
	}
	trailing := ",;)]}>:"
	if separator == "" {
		trailing += "."
	}
	if value := rest[:end]; isCall(value) {
		return value
	}
	return strings.TrimRight(rest[:end], trailing)
}

const wordEnds = " \t\r\n\"'`<\\"

var (
	startsSetting = rules.LazyRegexp(`^[\w.-]+[=:]`)
	typeName      = rules.LazyRegexp(`^[A-Z]\w*(?:Str|String|Bytes|Type|Field|Hash|PrivateKey|Auth|Credentials?)$|^(?:Password|Secret|Token)$`)
	call          = rules.LazyRegexp(`^[*!]?[A-Za-z_$][\w.$:?!]*(?:[(\[{]$|[(\[{].*[^\w!@#$%^&*]$|[(\[{][^)\]}]*$|[(\[{].*[)\]][.(\[])`)
)

// isCall reports whether a word is the start of a call, an index or a literal.
func isCall(word string) bool { return strings.ContainsAny(word, "([{") && call().MatchString(word) }
