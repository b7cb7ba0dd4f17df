// Package harness keeps what agents are told in step with the policy: the section in AGENTS.md, the
// rules, and the hook and MCP settings.
package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
)

// AgentsPath is the file that holds the managed section.
const AgentsPath = "AGENTS.md"

const (
	beginMarker = "<!-- exitzero:begin -->"
	endMarker   = "<!-- exitzero:end -->"
)

// phrase is a fixed piece of the section's prose. The Python tool words it differently, and its wording,
// known here only by length and hash, is accepted and kept, so that both programs pass on one file.
type phrase struct {
	ours        string
	theirLength int
	theirDigest string
}

var (
	introduction = []phrase{
		{"This section mirrors the policy file. To change it, change the policy and run `exitzero init --sync`.",
			70, "7236fc809dd914feba25a8a8bbfd67f64e7d85564d71ca65ed0037073b923ce2"},
		{"Work is done only when `exitzero check` exits 0; the receipt that it names is the proof.",
			69, "4672c462ab36e5c841ec891523b6b4c9131f08c589dfa6b974ff0fd0047b8aa3"},
		{"When you touch hooks, MCP servers or this file, `exitzero lint-config` must pass too.",
			62, "0ac507afee6658b4aa7a1149507ac99b7e0a59584701c2aa61c170453d81ef07"},
	}
	advisoryNote = phrase{" (advisory: a failure is reported but does not block)",
		43, "e577ae7ff0bd0a3773c82bab72cccb0dbfe98d65f722b73827ebae2e16efb20f"}
	requirementsHeading = phrase{"Requirements, each with the checks that vouch for it:",
		69, "21fdb0dd03426e75cb189dbf980c4faaccb1cfd36f3dd4549467c998759127c9"}
)

// as gives the wording to use, given the section that is there already.
func (p phrase) as(existing string) string {
	for line := range strings.SplitSeq(existing, "\n") {
		if end := line[max(0, len(line)-p.theirLength):]; fileset.Digest([]byte(end)) == p.theirDigest {
			return end
		}
	}
	return p.ours
}

// section renders the managed section, markers included, with LF line ends.
func section(policy *config.Policy, existing string) string {
	lines := []string{beginMarker, "## exitzero policy", ""}
	for _, p := range introduction {
		lines = append(lines, p.as(existing))
	}
	heading, note := "Required checks:", advisoryNote.as(existing)
	var items []string
	for _, check := range policy.Checks {
		item := fmt.Sprintf("- `%s`: `%s` (%s)", check.ID, check.Kind, cmp.Or(strings.Join(check.Paths, ", "), "configured command"))
		if check.Enforcement == config.Warn {
			heading, item = "Configured checks:", item+note
		}
		items = append(items, item)
	}
	lines = append(append(lines, "", heading), items...)
	rules, _ := config.List(policy.Harness["rules"])
	for _, rule := range rules {
		fields, _ := rule.(map[string]any)
		id, hasID := fields["id"].(string)
		if value, hasValue := fields["value"].(string); hasID && hasValue {
			lines = append(lines, fmt.Sprintf("- Rule `%s`: %s", id, value))
		}
	}
	if len(policy.Requirements) > 0 {
		lines = append(lines, "", requirementsHeading.as(existing))
	}
	for _, requirement := range policy.Requirements {
		checks := "unverified (no checks)"
		if len(requirement.Checks) > 0 {
			checks = "`" + strings.Join(requirement.Checks, "`, `") + "`"
		}
		lines = append(lines, fmt.Sprintf("- `%s` -> %s", requirement.ID, checks))
	}
	return withLF(strings.Join(append(lines, "", "Policy SHA-256: `"+policy.Fingerprint+"`", endMarker), "\n"))
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// trimLineEnds removes what editors add and strip unseen: CR, and spaces at the end of a line.
func trimLineEnds(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
	}
	return strings.Join(lines, "\n")
}

var errNoSection = errors.New("has no policy section; run `exitzero init --sync`")

// findSection gives the span of the one managed section.
func findSection(text string) (start, end int, err error) {
	start, end = strings.Index(text, beginMarker), strings.Index(text, endMarker)
	switch {
	case start < 0 && end < 0:
		return 0, 0, errNoSection
	case start < 0 || end < start || strings.Count(text, beginMarker) > 1 || strings.Count(text, endMarker) > 1:
		return 0, 0, fmt.Errorf("must hold %s once and then %s once; repair the markers and run `exitzero init --sync`", beginMarker, endMarker)
	}
	return start, end + len(endMarker), nil
}

// Synced returns the content of AGENTS.md with its section up to date. All else is kept, line ends included.
func Synced(root string, policy *config.Policy) ([]byte, error) {
	content, err := fileset.Read(fileset.Tree(root), AgentsPath)
	if err != nil && !fileset.IsMissing(err) {
		return nil, err
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New(AgentsPath + " is not UTF-8 text; save it as UTF-8")
	}
	text, newline := string(content), "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	start, end, err := findSection(text)
	if errors.Is(err, errNoSection) {
		if text = strings.TrimRightFunc(text, unicode.IsSpace); text != "" {
			text += newline + newline
		}
		text, start, end = text+newline, len(text), len(text)
	} else if err != nil {
		return nil, fmt.Errorf("%s %w", AgentsPath, err)
	}
	fresh := section(policy, trimLineEnds(text[start:end]))
	if _, _, err := findSection(fresh); err != nil {
		return nil, policy.Errorf("harness", "holds one of the section's markers; reword it")
	}
	return []byte(text[:start] + strings.ReplaceAll(fresh, "\n", newline) + text[end:]), nil
}
