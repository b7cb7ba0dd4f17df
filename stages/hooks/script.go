package hooks

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"exitzero/pipeline"
)

const (
	marker = "# exitzero managed hook"
	// keptSuffix ends the name of the hook that was there before ours.
	keptSuffix    = ".before-exitzero"
	defaultPolicy = "exitzero.toml"
)

// commandLine is a hook's call of exitzero, which it finds on the PATH.
func commandLine(root, policy string, flags ...string) string {
	words := []string{"exitzero"}
	if root != "." {
		words = append(words, "--root", root)
	}
	if policy != defaultPolicy {
		words = append(words, "--policy", policy)
	}
	words = slices.Concat(words, []string{"hooks", "run"}, flags)
	for i, word := range words {
		if strings.ContainsFunc(word, needsQuotes) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

func needsQuotes(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./", r)
}

// script is a git hook of ours. It runs the kept hook first, so that the gate judges what that one staged.
type script struct {
	slot pipeline.Slot
	// gates has one command for each policy in the repository.
	gates []string
	// shell, if set, reads the kept hook under our own name.
	shell string
}

func (s script) feed() string {
	if s.slot == pipeline.PrePush {
		return "refs | "
	}
	return ""
}

func (s script) String() string {
	lines := []string{"#!/bin/sh", marker, "# Remove it with: exitzero hooks uninstall --adapter " + string(s.slot)}
	if s.slot == pipeline.PrePush {
		lines = append(lines, "pushed=$(cat)", `refs() { [ -z "$pushed" ] || printf '%s\n' "$pushed"; }`)
	}
	kept := `"$0` + keptSuffix + `"`
	run := kept
	if s.shell != "" {
		run = s.shell + ` -c '. ` + kept + `' "$0"`
	}
	lines = append(lines, "if [ -x "+kept+" ]; then", "\t"+s.feed()+run+` "$@" || exit`, "fi")
	for _, gate := range s.gates {
		lines = append(lines, s.feed()+gate+" || exit")
	}
	return strings.Join(lines, "\n") + "\n"
}

// parseScript reads the gates of a hook with our marker. It is intact if nothing was added by hand.
func parseScript(slot pipeline.Slot, text string) (s script, intact bool) {
	s.slot = slot
	text = strings.ReplaceAll(text, "\r\n", "\n")
	lines := strings.Split(text, "\n")
	for _, line := range lines {
		line = strings.TrimPrefix(strings.TrimPrefix(line, "\t"), s.feed())
		if gate, ok := strings.CutSuffix(line, " --if-set-up || exit"); ok && strings.HasPrefix(gate, "exitzero ") {
			s.gates = append(s.gates, gate+" --if-set-up")
		} else if shell, _, ok := strings.Cut(line, ` -c '. "$0`); ok {
			s.shell = shell
		}
	}
	byPythonTool := len(lines) == 4 && strings.HasPrefix(lines[2], "exec ") && strings.HasSuffix(lines[2], "hooks run --slot "+string(slot))
	return s, byPythonTool || s.String() == text
}

// shellFor names the shell of a hook that picks its work by its own name, as those of husky do.
// Run under its new name, such a hook would silently do nothing.
func shellFor(kept string) string {
	shebang := regexp.MustCompile(`\A#! *(?:\S*/env +)?(\S*\b(?:ba|da|k)?sh)( +-\w+)? *\r?\n`).FindStringSubmatch(kept)
	usesName := strings.Contains(kept, "$0") || strings.Contains(kept, "${0")
	if shebang == nil || !usesName || strings.Contains(kept, "BASH_SOURCE") {
		return ""
	}
	return path.Base(shebang[1]) + shebang[2]
}
