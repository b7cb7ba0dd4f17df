package inquiry

import (
	"strings"

	"exitzero/stages/diff"
)

// unified rewrites the near misses that models give for a unified diff. Any other text is left for the parser to refuse.
func (r *record) unified(patch string) string {
	if _, err := diff.Parse(patch); err == nil || patch == "" {
		return patch
	}
	if !strings.Contains(strings.TrimSpace(patch), "\n") { // escaped twice
		patch = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\"`, `"`).Replace(patch)
	}
	var text strings.Builder
	for line := range strings.Lines(patch) {
		if name, ok := strings.CutPrefix(line, "*** Update File: "); ok {
			line = namesOf(strings.TrimSpace(name))
		} else if strings.HasPrefix(line, "*** Begin Patch") || strings.HasPrefix(line, "*** End Patch") {
			continue
		} else if strings.HasPrefix(line, "*** ") { // it adds, moves or deletes a file, and must not be applied in part
			return patch
		}
		text.WriteString(line)
	}
	if _, err := diff.Parse(text.String()); err == nil {
		return text.String()
	}
	return r.withFileName(patch)
}

func namesOf(name string) string { return "--- a/" + name + "\n+++ b/" + name + "\n" }

// withFileName completes hunks that name no file, if they fit just one of the files that were read.
func (r *record) withFileName(hunks string) string {
	fitting := ""
	for _, excerpt := range r.read {
		named := namesOf(excerpt.File.Path) + hunks
		files, err := diff.Parse(named)
		if err != nil || len(files) != 1 || named == fitting {
			continue
		}
		if _, err := files[0].Apply([]byte(excerpt.File.Content)); err != nil {
			continue
		} else if fitting != "" {
			return hunks
		}
		fitting = named
	}
	if fitting == "" {
		return hunks
	}
	return fitting
}
