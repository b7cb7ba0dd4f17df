package worktree

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignoreRules holds the .gitignore lines of a tree that git cannot be asked about, by folder.
type ignoreRules map[string][]ignoreRule

type ignoreRule struct {
	glob                 string
	negated, foldersOnly bool
}

func (r ignoreRules) add(folder, text string) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		var rule ignoreRule
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		if rule.glob = strings.TrimPrefix(line, "/"); !strings.Contains(line, "/") {
			rule.glob = "**/" + line
		}
		r[folder] = append(r[folder], rule)
	}
}

// match gives the verdict of the last matching line in the nearest file that has one.
func (r ignoreRules) match(name string, isFolder bool) bool {
	for folder := name; folder != "."; {
		folder = path.Dir(folder)
		for _, rule := range slices.Backward(r[folder]) {
			if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.glob, strings.TrimPrefix(name, folder+"/")) {
				return !rule.negated
			}
		}
	}
	return false
}
