package stages

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"sync"

	"exitzero/pipeline"
	"exitzero/stages/store"
)

// cacheState is the cache as it was when first needed, and the failures to save at the end.
type cacheState struct {
	read     sync.Once
	snapshot store.Snapshot

	mu         sync.Mutex
	remembered []*pipeline.Failure
}

// Cache gives the diagnosis cache, and whether it is in use.
func (e *Env) Cache() (cache store.Cache, enabled bool, err error) {
	s, err := e.Settings()
	cache = store.Cache{Path: s.CachePath, TTL: s.CacheTTL, MaxEntries: s.CacheMaxEntries}
	return cache, err == nil && !s.CacheDisabled && s.CachePath != "" && !e.ShowPrompt, err
}

func (e *Env) cacheStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "cache", Doc: "reuses the diagnosis of the same failure in the same source",
		Needs: []pipeline.Value{pipeline.FailureValue, pipeline.FingerprintValue}, Gives: []pipeline.Value{pipeline.DiagnosisValue}, Effect: pipeline.Reads,
	}
	return pipeline.Define(spec, pipeline.NoSettings{}, e.lookUp)
}

func (e *Env) lookUp(ctx context.Context, st *pipeline.State, _ pipeline.NoSettings) (pipeline.Result, error) {
	cache, enabled, err := e.Cache()
	if !enabled {
		return pipeline.Skipped("the cache is off"), err
	}
	f := st.Failure
	if f.CacheKey, err = e.cacheKey(f); err != nil {
		return pipeline.Result{}, err
	}
	e.cache.read.Do(func() { e.cache.snapshot = cache.Read() })
	entry, hit := e.cache.snapshot.Get(f.CacheKey)
	if !hit || !e.stillHolds(entry) {
		return pipeline.Done("miss"), nil
	}
	if entry.Diagnosis.Author != pipeline.ByPattern {
		f.Diagnosis = entry.Diagnosis
	} else if !e.restate(ctx, st, entry.Diagnosis) {
		return pipeline.Done("miss"), nil
	}
	f.CacheHit, f.Settled = true, entry.Settled
	return pipeline.Done("hit"), nil
}

// cacheKey covers all that a diagnosis depends on before it is made.
func (e *Env) cacheKey(f *pipeline.Failure) (string, error) {
	set, err := e.Rules()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, e.Root, f.Fingerprint, f.Place(), set.Digest(), buildIdentity(), e.modelIdentity(f), e.FlowText)
	for _, source := range f.Sources {
		_, _ = fmt.Fprintln(hash, source.Path, source.Digest)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// stillHolds checks the files that were read while the diagnosis was made, which the key cannot know.
func (e *Env) stillHolds(entry store.Entry) bool {
	for name, digest := range entry.Read {
		if e.Tree.Digest(name) != digest {
			return false
		}
	}
	return true
}

// restate gives a pattern's diagnosis in the words of this log, whose names, times and line numbers the key ignores.
// It fails if the fix has changed, as a command also depends on the environments that exist.
func (e *Env) restate(ctx context.Context, st *pipeline.State, cached pipeline.Diagnosis) bool {
	afresh := *st.Failure
	_, err := e.recognize(ctx, &pipeline.State{Run: st.Run, Failure: &afresh}, pipeline.NoSettings{})
	if err != nil || afresh.Diagnosis.HasFix() != cached.HasFix() || afresh.Diagnosis.ShellFix != cached.ShellFix {
		return false
	}
	*st.Failure = afresh
	return true
}

// buildIdentity stands for the built-in rules and patterns.
var buildIdentity = sync.OnceValue(func() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})
