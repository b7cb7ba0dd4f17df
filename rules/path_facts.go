package rules

import (
	"path"
	"strings"
)

// PathFacts is what a path rule knows of a file that a fix would change. All of it is in lower case,
// because some file systems ignore case.
type PathFacts struct {
	Path    string   `expr:"path" doc:"the path from the root, in lower case, with forward slashes"`
	Name    string   `expr:"name" doc:"its last segment"`
	Ext     string   `expr:"ext" doc:"its extension, with the dot"`
	Folders []string `expr:"folders" doc:"the segments before the last"`
}

// FactsOfPath describes a slash-separated path relative to the root.
func FactsOfPath(relative string) PathFacts {
	clean := strings.ToLower(path.Clean(relative))
	segments := strings.Split(clean, "/")
	for i, segment := range segments {
		segments[i] = strings.TrimRight(segment, ". ") // Windows drops these
	}
	name := segments[len(segments)-1]
	return PathFacts{Path: strings.Join(segments, "/"), Name: name, Ext: path.Ext(name), Folders: segments[:len(segments)-1]}
}
