package analyze

import (
	"crypto/sha256"
	"sync"
)

// Cache shares readings between the packages of one scan: collections repeat
// licences, schemas and whole skills. A nil Cache keeps nothing.
type Cache struct {
	lock sync.Mutex
	// readings holds nil for a text seen once. Most are never seen again, and are not worth their memory.
	readings map[cacheKey]*reading
	size     int
}

type cacheKey struct {
	sum  [sha256.Size]byte
	role role
}

// The cache starts afresh past either of these.
const (
	maxCachedWeight = 32 << 20
	maxCacheKeys    = 200_000
)

func (c *Cache) reading(sum [sha256.Size]byte, role role, read func() *reading) *reading {
	if c == nil {
		return read()
	}
	key := cacheKey{sum, role}
	c.lock.Lock()
	r, seen := c.readings[key]
	c.lock.Unlock()
	if r != nil {
		return r
	}
	r = read()
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.readings == nil || c.size > maxCachedWeight || len(c.readings) > maxCacheKeys {
		c.readings, c.size = map[cacheKey]*reading{}, 0
	}
	if c.readings[key] = nil; seen {
		c.readings[key], c.size = r, c.size+r.weight()
	}
	return r
}
