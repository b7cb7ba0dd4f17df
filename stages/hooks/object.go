package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// object is a JSON object that keeps the order of its keys and the spelling of values that we do not touch.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func (o *object) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return errors.New("expected an object")
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		key, _ := token.(string)
		if o.index(key) >= 0 {
			return errors.New("the key " + string(encode(key)) + " is there twice")
		}
		*o = append(*o, member{key, value})
	}
	return nil
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(encode(m.key), []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

// get decodes a member, and leaves the target alone if there is none.
func (o object) get(key string, target any) error {
	if i := o.index(key); i >= 0 {
		return json.Unmarshal(o[i].value, target)
	}
	return nil
}

func (o *object) set(key string, value any) {
	if i := o.index(key); i >= 0 {
		(*o)[i].value = encode(value)
	} else {
		*o = append(*o, member{key, encode(value)})
	}
}

// setList removes the member when the list is empty: the harness lint refuses an event with no hooks.
func setList[L ~[]T, T any](o *object, key string, list L) {
	if len(list) > 0 {
		o.set(key, list)
	} else if i := o.index(key); i >= 0 {
		*o = slices.Delete(*o, i, i+1)
	}
}

// encode leaves "&&" and ">" in commands as the user wrote them.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		panic(err) // only decoded JSON and plain values come here
	}
	return out.Bytes()
}
