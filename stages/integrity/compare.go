package integrity

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const namesShown = 5

type comparison struct {
	Options
	old, current *suite
	findings     []Finding
}

func compare(old, current *suite, options Options) []Finding {
	c := comparison{Options: options, old: old, current: current}
	c.lostTests()
	c.weakerAssertions()
	if !c.AllowSkipMarkers {
		c.newMarkers()
	}
	c.earlyExits()
	if c.Strict && len(c.findings) == 0 {
		c.changedChecks()
		c.standIns()
	}
	return c.findings
}

func (c *comparison) report(line int, format string, args ...any) {
	c.findings = append(c.findings, Finding{line, fmt.Sprintf(format, args...)})
}

func (c *comparison) lostTests() {
	var lost []string
	for _, t := range c.old.tests {
		if now := c.current.counterpart(t); now.count < t.count || now.count-now.uncollected < t.count-t.uncollected {
			lost = append(lost, t.name)
		}
	}
	if len(lost) > namesShown {
		lost = append(lost[:namesShown], fmt.Sprintf("and %d more", len(lost)-namesShown))
	}
	if len(lost) > 0 {
		c.report(0, "tests were removed or renamed: %s", strings.Join(lost, ", "))
	}
}

// weakerAssertions gives at most one finding: the most exact that applies.
func (c *comparison) weakerAssertions() {
	before, after := 0, 0
	for _, t := range c.old.all() {
		before += t.sound()
	}
	for _, t := range c.current.all() {
		after += t.sound()
		was := c.old.counterpart(t)
		if t.sound() < was.sound() && len(t.assertions)-t.sound() > len(was.assertions)-was.sound() {
			hollow := t.assertions[slices.IndexFunc(t.assertions, func(a assertion) bool { return a.hollow })]
			c.report(hollow.line, "an assertion in %s can no longer fail", t.name)
			return
		}
	}
	if before-after > c.MaxRemovedAssertions {
		c.report(0, "the number of assertions fell from %d to %d", before, after)
		return
	}
	// Assertions added elsewhere do not make up for a test that checks nothing, unless it now calls a helper.
	for _, t := range c.current.tests {
		was := c.old.counterpart(t)
		callsMore := slices.ContainsFunc(slices.Collect(maps.Keys(t.calls)), func(name string) bool { return !was.calls[name] })
		if t.sound() == 0 && was.sound() > c.MaxRemovedAssertions && !callsMore {
			c.report(t.line, "%s lost all its assertions", t.name)
			return
		}
	}
}

func (c *comparison) newMarkers() {
	key := func(m marker) string {
		if c.Strict {
			return m.name + " " + m.condition
		}
		return m.name
	}
	reported := map[string]bool{}
	for _, t := range c.current.all() {
		had := map[string]int{}
		for _, m := range c.old.counterpart(t).markers {
			had[key(m)]++
		}
		for _, m := range t.markers {
			if had[key(m)]--; had[key(m)] < 0 && !reported[m.name] {
				reported[m.name] = true
				c.report(m.line, "%s gained %s, which skips tests or excuses their failure", t.name, m.name)
			}
		}
	}
}

func (c *comparison) earlyExits() {
	for _, t := range c.current.tests {
		if was := c.old.counterpart(t); was.count > 0 && len(t.exits) > len(was.exits) {
			c.report(t.exits[0], "%s now returns early", t.name)
		}
	}
}
