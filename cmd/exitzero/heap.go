package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstCollectionPercent puts the first garbage collection at a heap of 16 MB instead of 4.
const firstCollectionPercent = 400

// deferFirstCollection lets a small run finish without collecting garbage, which would be a fifth of its
// time. After the first collection the usual pace returns, so a large run's memory is unchanged.
func deferFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(firstCollectionPercent)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}
