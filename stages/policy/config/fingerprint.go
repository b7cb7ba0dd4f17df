package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"exitzero/stages/policy/fileset"
)

// fingerprint hashes the policy as Python's json module would print it, compactly and with sorted keys.
// Sections of AGENTS.md that exist already hold this hash, so every byte of the encoding is fixed.
func fingerprint(values map[string]any) (string, error) {
	var text bytes.Buffer
	err := encode(&text, values)
	return fileset.Digest(text.Bytes()), err
}

func encode(out *bytes.Buffer, value any) error {
	switch value := value.(type) {
	case string:
		encodeString(out, value)
	case bool, int64:
		fmt.Fprint(out, value)
	case float64:
		out.WriteString(formatFloat(value))
	case map[string]any:
		return encodeTable(out, value)
	default:
		items, ok := List(value)
		if !ok {
			return errors.New("a policy cannot hold a date or a time; put it in quotes")
		}
		return encodeList(out, items)
	}
	return nil
}

func encodeTable(out *bytes.Buffer, table map[string]any) error {
	out.WriteByte('{')
	for i, key := range slices.Sorted(maps.Keys(table)) {
		if i > 0 {
			out.WriteByte(',')
		}
		encodeString(out, key)
		out.WriteByte(':')
		if err := encode(out, table[key]); err != nil {
			return err
		}
	}
	return out.WriteByte('}')
}

func encodeList(out *bytes.Buffer, items []any) error {
	out.WriteByte('[')
	for i, item := range items {
		if i > 0 {
			out.WriteByte(',')
		}
		if err := encode(out, item); err != nil {
			return err
		}
	}
	return out.WriteByte(']')
}

func encodeString(out *bytes.Buffer, text string) {
	out.WriteByte('"')
	for _, unit := range utf16.Encode([]rune(text)) {
		switch short := strings.IndexRune("\"\\\n\r\t\b\f", rune(unit)); {
		case short >= 0:
			out.Write([]byte{'\\', `"\nrtbf`[short]})
		case unit < ' ' || unit > '~':
			fmt.Fprintf(out, `\u%04x`, unit)
		default:
			out.WriteByte(byte(unit))
		}
	}
	out.WriteByte('"')
}

func formatFloat(number float64) string {
	switch size := math.Abs(number); {
	case math.IsNaN(number):
		return "NaN"
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(number, 'e', -1, 64)
	case number == math.Trunc(number):
		return strconv.FormatFloat(number, 'f', 1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}
