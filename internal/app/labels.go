package app

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
)

// bindLabels looks at the labels that fall due, until ctx ends. It is no periodic
// job, since those of an earlier release must be bound before a leader is elected.
func (s *Server) bindLabels(ctx context.Context) {
	wait.Repeat(ctx, time.Second, time.Minute, s.Logger, "bind labels", labeldb.On(inner.Of(s.Store)).BindDue)
}
