package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns a clause that names the choice closest to a wrong word, or lists the choices.
func Suggest[T ~string](word string, choices []T) string {
	var names []string
	best, bestDistance := "", len(word)/3+2
	for _, choice := range choices {
		if choice == "" {
			continue
		}
		names = append(names, string(choice))
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(string(choice))); d < bestDistance {
			best, bestDistance = string(choice), d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(names) == 0:
		return "; remove it"
	}
	return "; use one of: " + strings.Join(names, ", ")
}

// OneOf returns an error with a suggestion unless the value is among the choices.
func OneOf[T ~string](what string, value T, choices []T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q%s", what, value, Suggest(string(value), choices))
}
