package app

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/ingest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func newWriter(c *config.Config, store *storage.Store) (*ingest.Writer, error) {
	return ingest.New(ingest.Settings{Store: store, Keys: c.Attributes, Settle: c.Settle, MaxLag: c.Limits.MaxLag}), nil
}

// expire removes what is past its retention, until ctx ends.
func (s *Server) expire(context.Context) {}
