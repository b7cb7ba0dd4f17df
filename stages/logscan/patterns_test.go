package logscan_test

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/logscan"
)

const (
	patternFiles    = "../../rules/patterns/*.toml"
	patternFixtures = "../../testdata/logs"
	passingLogs     = "../../testdata/passing/*.log*"
)

// The library is indexed without being parsed, so a record in another layout would silently never match.
func TestPatternFilesParseAsTheyAreIndexed(t *testing.T) {
	indexed := map[string]rules.Entry{}
	for _, entry := range rules.Builtin().Patterns() {
		if _, taken := indexed[entry.ID]; taken {
			t.Errorf("two patterns have the id %q", entry.ID)
		}
		indexed[entry.ID] = entry
	}
	for _, name := range filesMatching(t, patternFiles) {
		var file struct {
			Version int
			Pattern []rules.Pattern
		}
		meta, err := toml.DecodeFile(name, &file)
		if err != nil || len(meta.Undecoded()) > 0 || file.Version != 1 {
			t.Errorf("%s: version %d, unknown keys %v, error %v", name, file.Version, meta.Undecoded(), err)
		}
		for _, parsed := range file.Pattern {
			if !slices.Equal(indexed[parsed.ID].Literals, parsed.Literals) {
				t.Errorf("%s: put id on the line after [[pattern]], and literals as basic strings on one line", parsed.ID)
			}
		}
	}
}

func TestEveryPatternWinsOnItsFixture(t *testing.T) {
	entries := rules.Builtin().Patterns()
	library := logscan.NewLibrary(entries)
	for _, entry := range entries {
		t.Run(entry.ID, func(t *testing.T) {
			pattern := entry.Pattern()
			if err := pattern.Check(); err != nil {
				t.Fatal(err)
			}
			fixtures := fixturesOf(pattern)
			if len(fixtures) == 0 {
				t.Fatalf("no fixture: add %s.log", fixtureStem(pattern))
			}
			for _, fixture := range fixtures {
				if pattern.Role == rules.Harmless {
					checkHarmless(t, library, pattern, fixture)
				} else {
					checkWins(t, library, pattern, fixture)
				}
			}
		})
	}
}

func TestEveryFixtureHasAPattern(t *testing.T) {
	var owned []string
	for _, entry := range rules.Builtin().Patterns() {
		owned = append(owned, fixturesOf(entry.Pattern())...)
	}
	for _, name := range filesMatching(t, patternFiles) {
		folder := filepath.Join(patternFixtures, strings.TrimSuffix(filepath.Base(name), ".toml"))
		for _, fixture := range filesMatching(t, filepath.Join(folder, "*")) {
			if !slices.Contains(owned, fixture) {
				t.Errorf("%s is named after no pattern in %s", fixture, name)
			}
		}
	}
}

func TestRealPassingLogsAreQuiet(t *testing.T) {
	library := logscan.NewLibrary(rules.Builtin().Patterns())
	for _, name := range filesMatching(t, passingLogs) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			checkQuiet(t, library, name)
		})
	}
}

func checkWins(t *testing.T, library *logscan.Library, pattern *rules.Pattern, fixture string) {
	t.Helper()
	log := contentOf(t, fixture)
	if pattern.Role == rules.Wrapper { // meant to lose to whatever else the command printed
		log = linesMatching(t, pattern, log)
	}
	failures := failuresIn(t, log, logscan.Options{Patterns: library, Failed: true})
	if len(failures) == 0 {
		t.Fatal("no failure found")
	}
	first := failures[0]
	if first.Pattern == nil {
		t.Fatalf("line %d won, with no pattern: %s", first.LogLine, first.Cause)
	}
	if first.Pattern.ID != pattern.ID {
		t.Fatalf("%s won, on line %d: %s", first.Pattern.ID, first.LogLine, first.Cause)
	}
	for _, placeholder := range regexp.MustCompile(`\{\w+\}`).FindAllString(pattern.PlainEnglish+pattern.FixExplanation+pattern.ShellFix, -1) {
		if first.Captures.Expand(placeholder) == "" {
			t.Errorf("%s is empty", placeholder)
		}
	}
	t.Logf("%s:%d: %s", first.FilePath, first.LineNumber, first.Captures.Expand(pattern.PlainEnglish))
}

func checkHarmless(t *testing.T, library *logscan.Library, pattern *rules.Pattern, fixture string) {
	t.Helper()
	if len(linesMatching(t, pattern, contentOf(t, fixture))) == 0 {
		t.Error("the regexp matches no line")
	}
	checkQuiet(t, library, fixture)
}

func checkQuiet(t *testing.T, library *logscan.Library, name string) {
	t.Helper()
	for _, failure := range failuresIn(t, contentOf(t, name), logscan.Options{Patterns: library}) {
		t.Errorf("false alarm on line %d %v: %s", failure.LogLine, failure.Features, failure.Cause)
	}
}

func fixtureStem(pattern *rules.Pattern) string {
	return filepath.Join(patternFixtures, strings.TrimSuffix(path.Base(pattern.Origin.File), ".toml"), pattern.ID)
}

// fixturesOf finds ID.log, ID.written.log and variants such as ID.windows.log.
func fixturesOf(pattern *rules.Pattern) []string {
	fixtures, _ := filepath.Glob(fixtureStem(pattern) + ".*log")
	return fixtures
}

func failuresIn(t *testing.T, log []byte, options logscan.Options) []*pipeline.Failure {
	t.Helper()
	result, err := logscan.Scan(t.Context(), bytes.NewReader(log), options)
	if err != nil {
		t.Fatal(err)
	}
	return result.Failures
}

func linesMatching(t *testing.T, pattern *rules.Pattern, log []byte) (matching []byte) {
	t.Helper()
	err := logscan.Lines(bytes.NewReader(log), func(_ int, line []byte) {
		if pattern.Matches(string(line)) {
			matching = append(append(matching, line...), '\n')
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return matching
}

func contentOf(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func filesMatching(t *testing.T, glob string) []string {
	t.Helper()
	names, err := filepath.Glob(glob)
	if err != nil || len(names) == 0 {
		t.Fatalf("nothing matches %s (error %v)", glob, err)
	}
	return names
}
