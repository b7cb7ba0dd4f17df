package logscan

import (
	"cmp"
	"slices"
	"sync"

	"exitzero/rules"
)

// explanation is a record of data/explanations.toml: what can be said when no pattern knows an error.
type explanation struct {
	rules.Pattern
	// Message and Command choose it for a failed CI step, by the cause's words or else by what the step ran.
	Message, Command *rules.Regexp
}

var explanations = sync.OnceValue(func() []explanation {
	return decodeData[struct{ Explanation []explanation }](readData("explanations")).Explanation
})

// guess explains a block by its form or its words. It returns nil if they say nothing.
func (d *document) guess(b *block) *rules.Pattern {
	tests := []func(explanation) bool{func(e explanation) bool { return e.ID == b.signal.Explanation }}
	// Loose words count only where a CI service vouches that the step failed.
	if b.step.status == failed && (b.step.framed || d.lines[b.step.start].opensStep || d.lines[b.head].annotated) {
		message, command := lowerASCII(d.join(b.cause, min(b.end, b.cause+3))), lowerASCII(d.lines[b.step.start].text)
		tests = append(tests,
			func(e explanation) bool { return e.Message.Matches(message) },
			func(e explanation) bool { return e.Command.Matches(command) })
	}
	for _, test := range tests {
		if i := slices.IndexFunc(explanations(), test); i >= 0 {
			pattern := explanations()[i].Pattern
			pattern.ID, pattern.Role, pattern.Origin.Layer = "generic-"+pattern.ID, rules.Cause, rules.BuiltIn
			pattern.Tool, pattern.Language = b.signal.Tool, cmp.Or(b.signal.Language, "generic")
			return &pattern
		}
	}
	return nil
}
