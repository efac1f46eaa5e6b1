package app

import (
	"context"
	"time"
)

const stallInterval = 5 * time.Second

// WatchForStalls frees the rows and locks of replicas that have vanished, until ctx ends.
// Every process that ingests or groups runs it, since it may be the only one left.
func (p *Pipeline) WatchForStalls(ctx context.Context) {
	for ctx.Err() == nil {
		bounded, cancel := context.WithTimeout(ctx, stallInterval)
		if err := p.Store.EndStalledWriters(bounded); err != nil && ctx.Err() == nil {
			p.Logger.Warn("could not look for vanished replicas; will try again", "error", err)
		}
		cancel()
		select {
		case <-ctx.Done():
		case <-time.After(stallInterval):
		}
	}
}
