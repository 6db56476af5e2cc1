package store

import (
	"context"
	"sync"
)

// Generation counts the changes to what replicas keep in memory. Each request reads it along with
// its token, so a change holds on every replica from the next request on.
type Generation = int64

// Advance makes every replica read its cached values again.
func (tx Tx) Advance(ctx context.Context) error {
	return tx.Exec(ctx, `UPDATE state SET generation = generation + 1`)
}

// Generation reads the current generation.
func (db *DB) Generation(ctx context.Context) (Generation, error) {
	return One[int64](ctx, db.Read, `SELECT generation FROM state`)
}

// Cache keeps a value for as long as the generation stays the same.
type Cache[T any] struct {
	mutex      sync.Mutex
	generation Generation
	value      T
}

// Get returns a value that was loaded in that generation or after it.
func (c *Cache[T]) Get(ctx context.Context, generation Generation, load func(context.Context) (T, error)) (T, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A lower one counts as a change too, since a database may be restored.
	if generation != c.generation {
		value, err := load(ctx)
		if err != nil {
			return value, err
		}
		c.value, c.generation = value, generation
	}
	return c.value, nil
}
