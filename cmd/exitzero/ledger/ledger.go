// Package ledger sums up the stored receipts, and points at the files and commits behind the failures.
package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitzero/pipeline"
	"exitzero/stages/mask"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/receipt"
	"exitzero/stages/proc"
)

const (
	suspectLimit = 20
	// pathLimit keeps git's command line within every system's bounds.
	pathLimit = 200
)

// Filters narrows a record: Since picks the receipts, and Base the commits.
type Filters struct {
	Since pipeline.Optional[string] `json:"since"`
	Base  pipeline.Optional[string] `json:"base"`
}

// Record is the stored summary.
type Record struct {
	SchemaVersion   int            `json:"schema_version"`
	Tool            string         `json:"tool"`
	RunID           string         `json:"run_id"`
	GeneratedAt     string         `json:"generated_at"`
	Filters         Filters        `json:"filters"`
	Receipts        int            `json:"receipts"`
	CorruptReceipts []string       `json:"corrupt_receipts"`
	ByCommand       map[string]int `json:"by_command"`
	ByStatus        map[string]int `json:"by_status"`
	FindingsByRule  map[string]int `json:"findings_by_rule"`
	RunRefs         []string       `json:"run_refs"`
	RollbackHints   hints          `json:"rollback_hints"`
}

type hints struct {
	ImplicatedPaths []implicated `json:"implicated_paths"`
	SuspectCommits  []commit     `json:"suspect_commits,omitzero"`
	Note            string       `json:"suspect_commits_note,omitempty"`
}

type implicated struct {
	Path         string   `json:"path"`
	FindingCount int      `json:"finding_count"`
	Rules        []string `json:"rules"`
}

type commit struct {
	SHA     string `json:"sha"`
	Subject string `json:"subject"`
}

// Summarize reads every receipt under the root.
func Summarize(ctx context.Context, root string, filters Filters) (*Record, error) {
	var since time.Time
	if text := filters.Since.Value; text != "" {
		var ok bool
		if since, ok = parseTime(text); !ok {
			return nil, fmt.Errorf("--since %q is not an ISO 8601 time, such as 2026-09-16 or 2026-09-16T08:00:00Z", text)
		}
	}
	revisions, err := revisionRange(ctx, root, filters.Base.Value)
	if err != nil {
		return nil, err
	}
	files, err := receipt.List(root)
	if err != nil {
		return nil, err
	}
	record := &Record{
		SchemaVersion: 1, Tool: "exitzero ledger-publish", RunID: receipt.NewID(), GeneratedAt: receipt.Timestamp(time.Now()), Filters: filters,
		CorruptReceipts: []string{}, RunRefs: []string{}, ByCommand: map[string]int{}, ByStatus: map[string]int{}, FindingsByRule: map[string]int{},
	}
	rulesByPath := map[string][]string{}
	for _, file := range slices.Sorted(slices.Values(files)) {
		run, started, ok := readRun(file)
		if !ok {
			record.CorruptReceipts = append(record.CorruptReceipts, filepath.Base(file))
		} else if !started.Before(since) {
			record.count(file, run, rulesByPath)
		}
	}
	record.RollbackHints = findSuspects(ctx, root, revisions, rankPaths(rulesByPath))
	return record, nil
}

func readRun(file string) (run *pipeline.Receipt, started time.Time, ok bool) {
	if run, _ = receipt.Read(file); run != nil {
		started, ok = parseTime(run.StartedAt)
	}
	return run, started, ok
}

// parseTime takes a time without a zone as UTC.
func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if parsed, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

func (r *Record) count(file string, run *pipeline.Receipt, rulesByPath map[string][]string) {
	r.Receipts++
	r.ByCommand[run.Command]++
	r.ByStatus[string(run.Status)]++
	r.RunRefs = append(r.RunRefs, receipt.Dir+"/"+filepath.Base(file))
	for _, finding := range run.Findings {
		r.FindingsByRule[finding.Rule]++
		if path := finding.Path.Value; path != "" && run.Status != pipeline.CheckPassed {
			rulesByPath[path] = append(rulesByPath[path], finding.Rule)
		}
	}
}

func rankPaths(rulesByPath map[string][]string) []implicated {
	paths := []implicated{}
	for _, path := range slices.Sorted(maps.Keys(rulesByPath)) {
		ids := rulesByPath[path]
		paths = append(paths, implicated{path, len(ids), slices.Compact(slices.Sorted(slices.Values(ids)))})
	}
	slices.SortStableFunc(paths, func(a, b implicated) int { return cmp.Compare(b.FindingCount, a.FindingCount) })
	return paths
}

func revisionRange(ctx context.Context, root, base string) (string, error) {
	if base == "" {
		return "HEAD", nil
	}
	id, err := proc.Git(ctx, root, "rev-parse", "--verify", "--end-of-options", base+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("--base %q is not a commit of this repository", base)
	}
	return strings.TrimSpace(string(id)) + "..HEAD", nil
}

func findSuspects(ctx context.Context, root, revisions string, paths []implicated) hints {
	found := hints{ImplicatedPaths: paths}
	var names []string
	for _, path := range paths {
		if filepath.IsLocal(path.Path) && len(names) < pathLimit {
			names = append(names, path.Path)
		}
	}
	if len(names) == 0 {
		found.Note = "no failed run names a file"
		return found
	}
	log := []string{"--literal-pathspecs", "log", "--no-show-signature", "-z", fmt.Sprint("--max-count=", suspectLimit), "--format=%H %s", revisions, "--"}
	out, err := proc.Git(ctx, root, append(log, names...)...)
	if err != nil {
		found.Note = "there is no git history to read"
		return found
	}
	found.SuspectCommits = []commit{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		if id, subject, ok := strings.Cut(line, " "); ok {
			found.SuspectCommits = append(found.SuspectCommits, commit{fmt.Sprintf("%.12s", id), mask.Text(subject)})
		}
	}
	return found
}

// Save stores the record as JSON and as Markdown, and returns their paths from the root.
func (r *Record) Save(root string) (jsonPath, markdownPath string, err error) {
	stem := ".exitzero/ledger/record-" + r.RunID
	content, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = errors.Join(fileset.Write(root, stem+".json", append(content, '\n'), 0o644), fileset.Write(root, stem+".md", []byte(r.Markdown()), 0o644))
	}
	return stem + ".json", stem + ".md", err
}

// Comment posts the Markdown on a pull request, through the user's own gh.
func (r *Record) Comment(ctx context.Context, root string, pullRequest int) error {
	var stderr strings.Builder
	run, err := proc.Run(ctx, proc.Command{
		Argv: []string{"gh", "pr", "comment", fmt.Sprint(pullRequest), "--body-file", "-"},
		Dir:  root, Stdin: strings.NewReader(r.Markdown()), Stderr: &stderr, Timeout: time.Minute,
	})
	if err == nil && run.ExitCode != 0 {
		err = &proc.ExitError{Command: "gh pr comment", Code: run.ExitCode, Stderr: strings.TrimSpace(stderr.String())}
	}
	return err
}
