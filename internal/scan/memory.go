package scan

import (
	"runtime/debug"
	"sync"
)

// ballast is never touched, so it takes no real memory. It makes the collector wait for a
// heap of a useful size, since little of what a scan allocates lives long.
var ballast []byte

// TuneMemory sets the collector of this process up for scanning.
var TuneMemory = sync.OnceFunc(func() {
	const floor, limit = 56 << 20, 288 << 20
	ballast = make([]byte, floor)
	debug.SetGCPercent(150)
	debug.SetMemoryLimit(int64(len(ballast)) + limit)
})
