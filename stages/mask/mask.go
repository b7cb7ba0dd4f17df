// Package mask hides secrets in text before it is stored, sent or shown.
package mask

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Marker stands in the place of a secret.
const Marker = "[MASKED]"

// shape is one way a secret looks. Its regexp's last group is the secret.
type shape struct {
	// hints are lower-case texts, one of which must be present before the regexp is compiled or run.
	hints  []string
	regexp func() *regexp.Regexp
	// secret has the last word on a match, given its groups and the text that follows it.
	secret func(groups []string, after string) bool
}

func compiled(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// Text masks every secret. It keeps the number of lines.
func Text(text string) string {
	for _, value := range knownValues() {
		text = strings.ReplaceAll(text, value, Marker)
	}
	text = privateKeys(text)
	lower := strings.ToLower(text)
	for _, s := range shapes {
		if slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = s.apply(text)
		}
	}
	return text
}

// Holds reports whether the text has a secret in it.
func Holds(text string) bool { return Text(text) != text }

// Present reports whether the text has a mask in it.
func Present(text string) bool { return strings.Contains(text, Marker) }

func (s shape) apply(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range s.regexp().FindAllStringSubmatchIndex(text, -1) {
		groups := make([]string, len(at)/2)
		for i := range groups {
			groups[i] = text[max(at[2*i], 0):max(at[2*i+1], 0)]
		}
		start, end := at[len(at)-2], at[len(at)-1]
		if !strings.HasPrefix(text[start:], Marker) && (s.secret == nil || s.secret(groups, text[end:])) {
			out.WriteString(text[done:start] + Marker)
			done = end
		}
	}
	return out.String() + text[done:]
}

var keyBody = compiled(`[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/]+=+`)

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

// minKnownLength keeps a short value, such as "true", from masking ordinary words.
const minKnownLength = 8

var known struct {
	sync.Mutex
	values []string
}

// Add makes exact values secret, whatever they look like.
func Add(values ...string) {
	known.Lock()
	defer known.Unlock()
	for _, value := range values {
		if len(value) >= minKnownLength && !strings.Contains(value, "\n") && !slices.Contains(known.values, value) {
			known.values = append(known.values, value)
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
