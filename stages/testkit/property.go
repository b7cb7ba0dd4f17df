package testkit

import (
	"flag"
	"sync"

	"pgregory.net/rapid"
)

var fixSeed = sync.OnceFunc(func() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // a number always parses
	}
})

// Property checks a property on the same inputs in every run. RAPID_SEED picks others.
func Property(t rapid.TB, property func(*rapid.T)) {
	t.Helper()
	fixSeed()
	rapid.Check(t, property)
}
