// Package mask hides secrets in text before it is stored, sent or shown.
package mask

import (
	"os"
	"slices"
	"strings"
	"sync"

	"exitzero/rules"
)

// Marker stands in the place of a secret.
const Marker = "[MASKED]"

// span is where a secret is in a text.
type span struct{ start, end int }

// Text masks every secret. It keeps the number of lines.
func Text(text string) string { return hide(text, func(string) {}) }

// Learn makes the secrets of a text known, so that they are also masked where no name gives them away.
// A plain word is left out, as it also stands in logs as itself.
func Learn(text string) {
	hide(text, func(secret string) {
		if hasDigit(secret) && hasLetter(secret) && !Present(secret) {
			Add(secret)
		}
	})
}

func hide(text string, found func(secret string)) string {
	for _, value := range knownValues() {
		text = strings.ReplaceAll(text, value, Marker)
	}
	text = privateKeys(text)
	replace := func(secrets []span) {
		var out strings.Builder
		done := 0
		for _, secret := range secrets {
			found(text[secret.start:secret.end])
			out.WriteString(text[done:secret.start] + Marker)
			done = secret.end
		}
		text = out.String() + text[done:]
	}
	lowered := strings.ToLower(text)
	for _, s := range shapes {
		if hasHint(lowered, s.hints) {
			replace(s.find(text))
		}
	}
	if hasHint(lowered, nameHints) {
		replace(assignedValues(text))
	}
	return text
}

// Holds reports whether the text has a secret in it.
func Holds(text string) bool { return Text(text) != text }

// Present reports whether the text has a mask in it.
func Present(text string) bool { return strings.Contains(text, Marker) }

var keyBody = rules.LazyRegexp(`[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/]+=+`)

// privateKeys masks the body of each PEM key, also where the text holds only its start or its end.
func privateKeys(text string) string {
	if !strings.Contains(text, "PRIVATE KEY") {
		return text
	}
	parts := strings.Split(text, "-----")
	for i := range parts {
		opened := i > 0 && strings.HasPrefix(parts[i-1], "BEGIN") && strings.Contains(parts[i-1], "PRIVATE KEY")
		closed := i+1 < len(parts) && strings.HasPrefix(parts[i+1], "END") && strings.Contains(parts[i+1], "PRIVATE KEY")
		if opened || closed {
			parts[i] = keyBody().ReplaceAllString(parts[i], Marker)
		}
	}
	return strings.Join(parts, "-----")
}

const (
	// minKnownLength keeps a short value, such as "true", from masking ordinary words.
	minKnownLength = 8
	maxKnown       = 1000
)

var known struct {
	sync.Mutex
	values []string
}

// Add makes exact values secret, whatever they look like.
func Add(values ...string) {
	known.Lock()
	defer known.Unlock()
	for _, value := range values {
		if len(value) >= minKnownLength && len(known.values) < maxKnown && !strings.Contains(value, "\n") && !slices.Contains(known.values, value) {
			// The longest comes first, as one secret may hold another. Readers keep the old list.
			known.values = slices.SortedFunc(slices.Values(append(slices.Clip(known.values), value)), func(a, b string) int { return len(b) - len(a) })
		}
	}
}

var addEnvironment = sync.OnceFunc(func() {
	endings := []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "_KEY", "APIKEY", "_PAT", "WEBHOOK", "WEBHOOK_URL"}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		// A plain word, such as the usual test password "postgres", also stands in logs as itself.
		word := len(value) < 12 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
		if !word && slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(strings.ToUpper(name), end) }) {
			Add(value)
		}
	}
})

func knownValues() []string {
	addEnvironment()
	known.Lock()
	defer known.Unlock()
	return known.values
}
