package scan

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// ballast is never touched, so it takes no real memory. It makes the collector wait for a
// heap of a useful size, since little of what a scan allocates lives long.
var ballast []byte

const (
	ballastSize = 56 << 20
	usualLimit  = ballastSize + 288<<20
	// leastRoom is what the limit leaves above the memory in use. With less, the collector would run all the time.
	leastRoom = 80 << 20
)

// TuneMemory sets the collector of this process up for scanning.
var TuneMemory = sync.OnceFunc(func() {
	ballast = make([]byte, ballastSize)
	debug.SetGCPercent(150)
	followHeap(nil)
})

// followHeap sets the limit, and again after each collection.
func followHeap(*byte) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(usualLimit, int64(live[0].Value.Uint64())+leastRoom))
	runtime.AddCleanup(new(*byte), followHeap, nil)
}
