package mask

import (
	"slices"
	"strings"
)

// kind is what a name says about its value.
type kind int

const (
	ordinary kind = iota
	// maybeKey is a name such as "key" or "login", whose value is secret only if it is random.
	maybeKey
	// maybeToken is a name that parsers and test runners use too, whose value must look generated.
	maybeToken
	// credential is a key or token that a service issued.
	credential
	// password may be any word.
	password
)

// nameHints are texts, one of which every name of a secret holds.
var nameHints = []string{"pass", "pw", "secret", "token", "key", "credential", "auth", "login", "pat"}

var (
	// qualifiers may follow the word that names a secret. Others, as in password_prompt, name something else.
	qualifiers = []string{"", "value", "base", "id", "data", "str", "string", "b", "hex", "plain", "raw", "for", "ci", "dev", "test", "stage", "staging", "prod", "production", "live", "local", "old", "new", "admin"}
	keyUses    = []string{"api", "access", "account", "private", "secret", "signing", "encryption", "license", "master", "auth", "app", "client", "subscription"}
	// parsersTokens are the words that stand before "token" in parsers and tokenizers.
	parsersTokens = strings.Fields("next last first second prev previous current cur start end left right open close expected unexpected syntax native eos bos pad unk sep cls mask")
)

func hasHint(text string, hints []string) bool {
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) })
}

func kindOf(name string) kind {
	if !hasHint(strings.ToLower(name), nameHints) {
		return ordinary
	}
	words := append([]string{"", ""}, wordsOf(name)...)
	for len(words) > 2 && slices.Contains(qualifiers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	before, word := words[len(words)-2], words[len(words)-1]
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	switch {
	case ends("password", "passwd", "passphrase", "pwd", "secret", "storepass", "keypass"), (word == "pass" || word == "pw") && before != "":
		return password
	case word == "token" && (before == "" || slices.Contains(parsersTokens, before) || strings.HasSuffix(name, ".value")), word == "pass", word == "pw", word == "credentials" && before == "", word == "auth" && before == "" && name != "_auth":
		return maybeToken
	case ends("token", "credential", "credentials"), word == "auth", word == "pat" && before != "" && isUpper(name),
		word == "key" && slices.Contains(keyUses, before), ends("key") && slices.Contains(keyUses, strings.TrimSuffix(word, "key")):
		return credential
	case word == "key", word == "login":
		return maybeKey
	}
	return ordinary
}

// wordsOf splits a name at punctuation, digits and the humps of camel case, and lowers it.
func wordsOf(name string) []string {
	var spaced []byte
	for i := range len(name) {
		if i > 0 && classOf(name[i]) == upper && classOf(name[i-1]) == lower {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, name[i])
	}
	return strings.FieldsFunc(strings.ToLower(string(spaced)), func(r rune) bool { return r < 'a' || r > 'z' })
}

type class int

const (
	other class = iota
	lower
	upper
	digit
)

func classOf(c byte) class {
	switch {
	case 'a' <= c && c <= 'z':
		return lower
	case 'A' <= c && c <= 'Z':
		return upper
	case '0' <= c && c <= '9':
		return digit
	}
	return other
}

func isUpper(name string) bool { return name == strings.ToUpper(name) }

func hasDigit(value string) bool { return strings.ContainsAny(value, "0123456789") }

func hasLetter(value string) bool { return strings.ToLower(value) != strings.ToUpper(value) }

// isRandom tells a generated key from words, paths and hexadecimal hashes by how often its kind of character changes.
func isRandom(value string) bool {
	const shortest = 20
	changes, seen := 0, [digit + 1]bool{}
	if last := value[strings.LastIndexAny(value, "-_")+1:]; len(last) >= shortest && strings.Trim(last, "0123456789abcdef") == "" {
		return false // a cache's key
	}
	for i := 1; i < len(value); i++ {
		previous, this := classOf(value[i-1]), classOf(value[i])
		if seen[this] = true; previous != this && previous != other && this != other && (previous != upper || this != lower) {
			changes++
		}
	}
	return len(value) >= shortest && seen[lower] && seen[upper] && seen[digit] && changes >= len(value)/4
}
