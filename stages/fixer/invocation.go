package fixer

import (
	"regexp"
	"slices"
	"strings"
)

// arguments gives the words after a tool's name in the command that ran it, if that has any options.
func (j *job) arguments(tool string) []string {
	call := `(?m)(?:^|[\s/"'(@` + "`" + `])` + regexp.QuoteMeta(tool) + `((?: +(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|<>()"'` + "`" + `]+))+)`
	for _, text := range j.commandTexts() {
		if !strings.Contains(text, tool) {
			continue
		}
		for _, rest := range groups(call, text) {
			if words := groups(`"([^"]*)"|'([^']*)'|(\S+)`, rest); strings.Contains(rest, " -") {
				return words
			}
		}
	}
	return nil
}

// commandTexts lists what may spell out the failed command, surest first: our own commands, the recipe
// that make reports, what the log echoed before the failure, and the scripts that the first two name.
func (j *job) commandTexts() []string {
	texts := append(slices.Clone(j.Commands), j.failedRecipe())
	named := groups(`(?:^|[\s"'@])([\w.][\w./-]*\.(?:ba)?sh|\./[\w./-]+)`, strings.Join(texts, "\n"))
	for _, line := range slices.Backward(j.Output()) {
		if line.Number <= j.Failure.LogLine {
			texts = append(texts, line.Text)
		}
	}
	for _, script := range j.locateAll(named) {
		if script.isScript() {
			texts = append(texts, re(`(?m)^\s*#.*`).ReplaceAllString(script.text, ""))
		}
	}
	return texts
}

// failedRecipe reads the Makefile's command that make reports, as one with @ is not echoed.
func (j *job) failedRecipe() string {
	place := re(`\*\*\* \[([^\]:]+):(\d+): `).FindStringSubmatch(strings.Join(j.following(), "\n"))
	if place == nil {
		return ""
	}
	f, recipe := j.locate(place[1]), ""
	for line := number(place[2]); f != nil && f.has(line); line++ {
		text, continues := strings.CutSuffix(f.line(line), `\`)
		if recipe += text; !continues {
			break
		}
	}
	return recipe
}
