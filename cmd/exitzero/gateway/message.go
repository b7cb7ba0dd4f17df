package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// fields is a JSON object with its values unparsed. Unlike a struct, it matches keys exactly.
type fields map[string]json.RawMessage

// parseStrict reads a client's message, and refuses any that a server could read differently from us.
func parseStrict(frame []byte) (message, params fields, err error) {
	if !utf8.Valid(frame) || json.Unmarshal(frame, &message) != nil || message == nil {
		return nil, nil, errors.New("the message is not one JSON object")
	}
	_ = json.Unmarshal(message["params"], &params) // other methods may have none, or a list
	if repeatsKey(frame) || message.miscases("id", "method", "params") || params.miscases("name", "arguments") {
		return nil, nil, errors.New("the message repeats a key, or spells one in the wrong letter case")
	}
	return message, params, nil
}

// miscases reports whether a key passes for one of the names in a decoder that ignores case, as Go's does.
func (f fields) miscases(names ...string) bool {
	for key := range f {
		if slices.ContainsFunc(names, func(name string) bool { return key != name && strings.EqualFold(key, name) }) {
			return true
		}
	}
	return false
}

// repeatsKey looks through valid JSON for an object with a key twice.
func repeatsKey(frame []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(frame))
	decoder.UseNumber()
	var value func() bool
	value = func() bool {
		token, _ := decoder.Token()
		opening, nested := token.(json.Delim)
		if !nested {
			return false
		}
		seen := map[json.Token]bool{}
		for decoder.More() {
			if opening == '{' {
				key, _ := decoder.Token()
				if seen[key] {
					return true
				}
				seen[key] = true
			}
			if value() {
				return true
			}
		}
		_, _ = decoder.Token() // the closing bracket
		return false
	}
	return value()
}

// requestKey spells an id as JSON in one way, whatever its escapes. Only strings and integers are ids.
func requestKey(id json.RawMessage) (string, bool) {
	if text, ok := stringValue(id); ok {
		key, err := json.Marshal(text)
		return string(key), err == nil
	}
	number, err := strconv.ParseInt(string(id), 10, 64)
	return strconv.FormatInt(number, 10), err == nil
}
