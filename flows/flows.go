// Package flows holds the built-in flows.
package flows

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Names lists the built-in flows.
func Names() []string {
	entries, _ := files.ReadDir(".")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Text gives a built-in flow's YAML, whose first line is a comment that says what it does.
func Text(name string) (string, bool) {
	content, err := files.ReadFile(name + ".yaml")
	return string(content), err == nil
}
