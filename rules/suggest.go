package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Closest finds the choice that a wrong word most likely meant.
func Closest[T ~string](word string, choices []T) (closest T, found bool) {
	length := utf8.RuneCountInString(word)
	least := min(length/3+2, length)
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(string(choice))); d < least && choice != "" {
			closest, least = choice, d
		}
	}
	return closest, closest != ""
}

// Suggest returns a clause that names the choice closest to a wrong word, or lists the choices.
func Suggest[T ~string](word string, choices []T) string {
	if closest, found := Closest(word, choices); found {
		return fmt.Sprintf("; did you mean %q?", closest)
	}
	names := slices.DeleteFunc(texts(choices), func(name string) bool { return name == "" })
	if len(names) == 0 {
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
