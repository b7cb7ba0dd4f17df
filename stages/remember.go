package stages

import (
	"context"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/diff"
	"exitzero/stages/store"
)

func (e *Env) rememberStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "remember", Doc: "caches the diagnosis, or drops one whose fix failed",
		Needs: []pipeline.Value{pipeline.FailureValue, pipeline.FingerprintValue, pipeline.DiagnosisValue}, Effect: pipeline.Reads,
	}
	return pipeline.Define(spec, pipeline.NoSettings{}, e.remember)
}

// remember only notes the failure: its fix may yet be reverted, and one write at the end serves them all.
func (e *Env) remember(_ context.Context, st *pipeline.State, _ pipeline.NoSettings) (pipeline.Result, error) {
	switch f := st.Failure; {
	case f.CacheKey == "":
		return pipeline.Skipped("the cache is not in use"), nil
	case f.Unanswered && len(f.Rejected) == 0:
		return pipeline.Skipped("the model did not answer"), nil
	case f.Diagnosis.Category == "":
		return pipeline.Skipped("there is no diagnosis"), nil
	}
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	e.cache.remembered = append(e.cache.remembered, st.Failure)
	return pipeline.Done("saved when the run ends"), nil
}

func (e *Env) saveCache() error {
	changes := map[string]*store.Entry{}
	for _, f := range e.cache.remembered {
		switch {
		case f.Outcome == pipeline.Reverted || len(f.Rejected) > 0 && !f.Kept():
			changes[f.CacheKey] = nil
		case !f.CacheHit || len(f.Rejected) > 0:
			changes[f.CacheKey] = e.cacheEntry(f)
		}
	}
	e.cache.remembered = nil
	if len(changes) == 0 {
		return nil
	}
	cache, _, err := e.Cache()
	if err != nil {
		return err
	}
	return cache.Update(changes)
}

func (e *Env) cacheEntry(f *pipeline.Failure) *store.Entry {
	entry := &store.Entry{Settled: f.Settled, Diagnosis: f.Diagnosis, Read: map[string]string{}}
	if entry.Diagnosis.Verification == pipeline.Verified {
		entry.Diagnosis.Verification = pipeline.Supported // a cached fix is proved afresh
	}
	if f.Kept() {
		return entry // the files now hold the fix, so they no longer show what was read
	}
	names := diff.Paths(f.Diagnosis.PatchDiff)
	for _, evidence := range f.Diagnosis.Evidence {
		name, _, _ := strings.Cut(evidence.Source, ":")
		names = append(names, name)
	}
	for _, name := range names {
		if digest := e.Tree.Digest(name); digest != "" {
			entry.Read[name] = digest
		}
	}
	return entry
}
