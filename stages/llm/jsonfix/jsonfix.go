// Package jsonfix finds the JSON objects in a model's reply and repairs the mistakes that models make.
// It never completes a value that was cut off without saying so, and never alters valid JSON.
package jsonfix

import (
	"encoding/json"
	"strings"
)

// Object is one JSON object of a reply.
type Object struct {
	Fields map[string]any
	// Cut reports that the reply ended inside the object, so any of its values may be incomplete.
	Cut bool
}

// Objects returns the reply's outermost objects in order, leaving out prose, fences and thinking.
// It takes time linear in the reply's length.
func Objects(reply string) []Object {
	var fields map[string]any
	if json.Unmarshal([]byte(reply), &fields) == nil && fields != nil {
		return []Object{{Fields: fields}}
	}
	var objects []Object
	p := &parser{text: reply}
	for p.skipProse(&objects) {
		start := p.pos
		// Valid JSON is read strictly first, so that no guess about quotes can touch it.
		strict := json.NewDecoder(strings.NewReader(reply[start:]))
		var fields map[string]any
		if p.strictTries++; p.strictTries <= maxStrictTries && strict.Decode(&fields) == nil {
			objects = append(objects, Object{Fields: fields})
			p.pos += int(strict.InputOffset())
			continue
		}
		p.cut = false
		if fields, ok := p.object(0); ok && len(fields) > 0 {
			objects = append(objects, Object{Fields: fields, Cut: p.cut})
		}
		p.pos = max(p.pos, start+1)
	}
	return objects
}

// maxStrictTries keeps a reply that is full of braces from being read again from each of them.
const maxStrictTries = 16

var thinkingTags = []string{"think>", "thinking>", "reasoning>"}

// skipProse moves to the next brace outside a thinking block, and reports whether there is one.
func (p *parser) skipProse(found *[]Object) bool {
	for thinking := false; p.pos < len(p.text); p.pos++ {
		switch rest := p.text[p.pos:]; {
		case rest[0] == '{' && !thinking:
			return true
		case hasTag(rest, "<"):
			thinking = true
		case hasTag(rest, "</"):
			// Some chat templates write the opening tag themselves: all before a lone closing tag was a draft.
			if !thinking {
				*found = nil
			}
			thinking = false
		}
	}
	return false
}

func hasTag(text, opening string) bool {
	name, ok := strings.CutPrefix(text, opening)
	if !ok {
		return false
	}
	for _, tag := range thinkingTags {
		if len(name) >= len(tag) && strings.EqualFold(name[:len(tag)], tag) {
			return true
		}
	}
	return false
}
