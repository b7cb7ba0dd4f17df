package fingerprint

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"exitzero/pipeline"
)

// Merge keeps the first failure of each fingerprint, with the logs of them all, and says what those
// logs share. Names lists every log that was read, in input order.
func Merge(failures []*pipeline.Failure, names []string) []*pipeline.Failure {
	var merged []*pipeline.Failure
	first := map[string]*pipeline.Failure{}
	for _, f := range failures {
		if kept := first[f.Fingerprint]; kept != nil && f.Fingerprint != "" {
			kept.Logs = append(kept.Logs, f.Logs...)
		} else {
			first[f.Fingerprint], merged = f, append(merged, f)
		}
	}
	jobs := newJobs(names)
	for _, f := range merged {
		slices.SortStableFunc(f.Logs, func(a, b string) int { return jobs.order[a] - jobs.order[b] })
		f.Logs = slices.Compact(f.Logs)
		f.Shared = jobs.shared(f.Logs)
	}
	return merged
}

// jobs indexes the words in the names of all logs.
type jobs struct {
	order, withWord map[string]int
}

func newJobs(names []string) jobs {
	j := jobs{order: map[string]int{}, withWord: map[string]int{}}
	for _, name := range names {
		if _, seen := j.order[name]; !seen {
			j.order[name] = len(j.order)
			for _, word := range words(name) {
				j.withWord[word]++
			}
		}
	}
	return j
}

// shared names the words that every failing job has and that set them apart from the rest.
func (j jobs) shared(failing []string) string {
	switch {
	case len(j.order) < 2 || len(failing) == 0:
		return ""
	case len(failing) == len(j.order):
		return "in every job"
	}
	common := words(failing[0])
	for _, name := range failing[1:] {
		others := words(name)
		common = slices.DeleteFunc(common, func(word string) bool { return !slices.Contains(others, word) })
	}
	common = slices.DeleteFunc(common, func(word string) bool { return j.withWord[word] == len(j.order) })
	exact := slices.DeleteFunc(slices.Clone(common), func(word string) bool { return j.withWord[word] > len(failing) })
	if len(exact) > 0 {
		common = exact
	}
	if len(common) == 0 {
		return ""
	}
	return "only on " + strings.Join(common, ", ")
}

// words splits a job's name, without its file extension or the number that GitHub puts before it.
func words(name string) []string {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	if ext := path.Ext(name); slices.Contains([]string{".log", ".txt", ".xml", ".out"}, ext) {
		name = strings.TrimSuffix(name, ext)
	}
	var list []string
	for segment := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune(`/\:`, r) }) {
		if number, rest, ok := strings.Cut(segment, "_"); ok && strings.Trim(number, digits) == "" {
			segment = rest
		}
		for word := range strings.FieldsFuncSeq(segment, func(r rune) bool { return r != '.' && r != '=' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if !slices.Contains(list, word) {
				list = append(list, word)
			}
		}
	}
	return list
}
