package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"exitzero/pipeline"
)

func newCache(t *testing.T, size int) Cache {
	return Cache{Path: filepath.Join(t.TempDir(), "cache.json"), TTL: time.Hour, MaxEntries: size}
}

func put(t *testing.T, c Cache, key string, d pipeline.Diagnosis) {
	t.Helper()
	if err := c.Update(map[string]*Entry{key: {Diagnosis: d}}); err != nil {
		t.Error(err)
	}
}

func TestCacheEvictsExpiresAndStaysJSON(t *testing.T) {
	c := newCache(t, 2)
	for _, key := range []string{"a", "b", "c", "c"} {
		put(t, c, key, pipeline.Diagnosis{PlainEnglish: key + ",\n}}\n"})
	}
	_, hasOldest := c.Read().Get("a")
	if entry, ok := c.Read().Get("b"); !ok || hasOldest || entry.Diagnosis.PlainEnglish != "b,\n}}\n" || c.Read().Len() != 2 {
		t.Errorf("got %+v, oldest kept %t", entry, hasOldest)
	}
	if content, _ := os.ReadFile(c.Path); !json.Valid(content) {
		t.Errorf("not JSON: %s", content)
	}
	if c.TTL = 0; c.Read().Len() != 0 || c.Read().Expired != 2 {
		t.Errorf("after its lifetime: %+v", c.Read())
	}
}

func TestCacheTreatsDamageAsEmpty(t *testing.T) {
	c := newCache(t, 5)
	put(t, c, "a", pipeline.Diagnosis{})
	whole, _ := os.ReadFile(c.Path)
	for _, damaged := range []string{"", "[]", "\x00\xff", string(whole[:len(whole)/2]), cacheHead + "junk" + cacheTail} {
		if err := os.WriteFile(c.Path, []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		before := c.Read().Len()
		if put(t, c, "b", pipeline.Diagnosis{}); before != 0 || c.Read().Len() != 1 {
			t.Errorf("%q: %d entries, then %d", damaged, before, c.Read().Len())
		}
	}
}

func TestNoSecretIsStored(t *testing.T) {
	c, history := newCache(t, 5), History(filepath.Join(t.TempDir(), "h"))
	const leak = "DB_PASSWORD=swordfish"
	put(t, c, "text", pipeline.Diagnosis{PlainEnglish: leak, Evidence: []pipeline.Evidence{{Fact: leak}}})
	put(t, c, "patch", pipeline.Diagnosis{PatchDiff: "+" + leak})
	if err := history.Add(Record{Input: leak, Failures: []RecordedFailure{{Summary: leak}}}); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{c.Path, string(history)} {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "swordfish") || c.Read().Len() != 1 {
			t.Errorf("%s holds %s", path, content)
		}
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	c, history := newCache(t, 100), History(filepath.Join(t.TempDir(), "h"))
	var writers sync.WaitGroup
	for i := range 32 {
		writers.Go(func() {
			put(t, c, fmt.Sprint(i), pipeline.Diagnosis{})
			if err := history.Add(Record{}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if records, _ := history.Newest(100); c.Read().Len() != 32 || len(records) != 32 {
		t.Errorf("%d entries and %d records", c.Read().Len(), len(records))
	}
}

func TestHistoryIsBoundedAndSurvivesATornLine(t *testing.T) {
	history := History(filepath.Join(t.TempDir(), "h"))
	const line = `{"version":1,"flow":"old"}` + "\n"
	if err := os.WriteFile(string(history), []byte(strings.Repeat(line, maxHistorySize/len(line))+`{"ver`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := history.Add(Record{Flow: "new"}); err != nil {
		t.Fatal(err)
	}
	records, _ := history.Newest(2)
	if info, _ := os.Stat(string(history)); info.Size() > maxHistorySize || records[0].Flow != "new" || records[1].Flow != "old" {
		t.Errorf("%d bytes, %+v", info.Size(), records)
	}
}
