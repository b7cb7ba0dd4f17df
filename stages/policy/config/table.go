package config

import (
	"fmt"
	"maps"
	"slices"

	"exitzero/rules"
)

// Table reads typed values from one TOML table. A wrong value is recorded for Err, and reading goes on.
type Table struct {
	Values map[string]any
	*document
	// at is the way from the top: keys, and indexes into arrays.
	at    []any
	known []string
}

// Has reports whether the key is set.
func (t *Table) Has(key string) bool {
	_, set := t.Values[key]
	return set
}

// Accept marks a key as known and returns its value, or nil.
func (t *Table) Accept(key string) any {
	t.known = append(t.known, key)
	return t.Values[key]
}

// Reject records a problem with a key. Only the first problem of each key is kept.
func (t *Table) Reject(key, format string, args ...any) {
	t.record(t.below(key), fmt.Sprintf(format, args...))
}

// Errorf returns an error placed at a key, for a problem that shows only when the policy is used.
func (t *Table) Errorf(key, format string, args ...any) error {
	return t.errorOf([]problem{{t.below(key), fmt.Sprintf(format, args...)}})
}

// Unsupported refuses a key that switches on a feature which this program lacks.
func (t *Table) Unsupported(key, feature string) {
	if t.Has(key) {
		t.Reject(key, "is not supported: this exitzero has no %s; remove it", feature)
	}
}

// Close rejects the keys that nothing has read.
func (t *Table) Close() {
	for _, key := range slices.Sorted(maps.Keys(t.Values)) {
		if !slices.Contains(t.known, key) {
			t.Reject(key, "is not a known key%s", rules.Suggest(key, t.known))
		}
	}
}

func (t *Table) below(steps ...any) []any { return slices.Concat(t.at, steps) }

func typed[T any](t *Table, key string, fallback T, want string) T {
	raw := t.Accept(key)
	value, ok := raw.(T)
	if !ok {
		if raw != nil {
			t.Reject(key, "must be %s", want)
		}
		return fallback
	}
	return value
}

// String reads a string.
func (t *Table) String(key, fallback string) string {
	return typed(t, key, fallback, "a string in quotes")
}

// Bool reads a boolean.
func (t *Table) Bool(key string, fallback bool) bool { return typed(t, key, fallback, "true or false") }

// Int reads an integer.
func (t *Table) Int(key string, fallback int64) int64 { return typed(t, key, fallback, "an integer") }

// Number reads an integer or a float.
func (t *Table) Number(key string, fallback float64) float64 {
	if _, whole := t.Values[key].(int64); whole {
		return float64(t.Int(key, 0))
	}
	return typed(t, key, fallback, "a number")
}

// Strings reads an array of strings, each of which must pass validate. The result is never nil.
func (t *Table) Strings(key string, validate func(string) error) []string {
	texts, ok := StringList(t.Accept(key))
	if !ok && t.Has(key) {
		t.Reject(key, `must be an array of strings; write %s = ["..."]`, key)
	}
	for _, text := range texts {
		if err := validate(text); err != nil {
			t.Reject(key, "%v", err)
		}
	}
	return texts
}

// Sub reads a table. One that is absent is empty.
func (t *Table) Sub(key string) *Table {
	return &Table{Values: typed(t, key, map[string]any{}, "a table"), document: t.document, at: t.below(key)}
}

// Tables reads an array of tables.
func (t *Table) Tables(key string) []*Table {
	var tables []*Table
	items, ok := List(t.Accept(key))
	for i, item := range items {
		values, isTable := item.(map[string]any)
		if ok = ok && isTable; ok {
			tables = append(tables, &Table{Values: values, document: t.document, at: t.below(key, i)})
		}
	}
	if !ok && t.Has(key) {
		t.Reject(key, "must be an array of tables; start each with [[%s]]", key)
	}
	return tables
}

// List gives the items of a decoded array, however it was written.
func List(value any) ([]any, bool) {
	tables, ok := value.([]map[string]any)
	if !ok {
		items, ok := value.([]any)
		return items, ok
	}
	items := make([]any, len(tables))
	for i, table := range tables {
		items[i] = table
	}
	return items, true
}

// StringList gives the items of a decoded array that holds only strings. They are never nil.
func StringList(value any) ([]string, bool) {
	items, isList := value.([]any)
	texts := make([]string, len(items))
	for i, item := range items {
		text, isString := item.(string)
		if !isString {
			return []string{}, false
		}
		texts[i] = text
	}
	return texts, isList
}
