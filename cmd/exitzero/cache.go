package main

import (
	"errors"
	"fmt"

	"exitzero/stages"
	"exitzero/stages/render"
)

// manageCache serves --cache-clear and --cache-stats.
func (a *app) manageCache(env *stages.Env, flags *runFlags) error {
	cache, enabled, err := env.Cache()
	if err != nil {
		return err
	}
	if cache.Path == "" {
		return errors.New("there is no home folder, and so no cache; set HOME or EXITZERO_CACHE_PATH")
	}
	if flags.cacheClear {
		removed, err := cache.Clear()
		if err != nil {
			return err
		}
		if !env.Machine && !flags.cacheStats {
			return a.print(fmt.Sprintf("Cleared the cache; entries removed: %d\n", removed))
		}
	}
	snapshot := cache.Read()
	if env.Machine {
		return render.Encode(a.Stdout, map[string]any{
			"path": cache.Path, "enabled": enabled, "entries": snapshot.Len(), "expired": snapshot.Expired,
			"bytes": snapshot.Bytes, "max_entries": cache.MaxEntries, "ttl_seconds": cache.TTL.Seconds(),
		}, "  ")
	}
	return a.print(fmt.Sprintf("Path:     %s\nEnabled:  %t\nEntries:  %d of at most %d\nExpired:  %d\nSize:     %d bytes\nLifetime: %.0f seconds\n",
		render.OneLine(cache.Path), enabled, snapshot.Len(), cache.MaxEntries, snapshot.Expired, snapshot.Bytes, cache.TTL.Seconds()))
}
