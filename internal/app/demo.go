package app

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/demo"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Demonstrate sends the sample chats to the server as an application would, waits until they are
// scored, and finds their topics. After AddDemoLabel, it also labels some and learns from those.
// It returns how many chats there were, and the scores of those that each show one thing.
func (s *Server) Demonstrate(ctx context.Context) (int, []storage.Digest, error) {
	wentWell, err := demo.Send(ctx, "http://"+s.Addresses.HTTP)
	for done := false; !done && err == nil; {
		select {
		case <-ctx.Done():
		case <-time.After(100 * time.Millisecond):
		}
		done, err = s.Store.AllScored(ctx)
	}
	if err == nil {
		err = s.Topics.Refit(ctx, access.DefaultProject, demo.App)
	}
	if _, declared := s.Config.Labels[demoLabel]; declared && err == nil {
		err = s.learnDemo(ctx, wentWell)
	}
	if err != nil {
		return 0, nil, err
	}
	digests, err := s.Store.Digests(ctx, demo.Showcase())
	return len(wentWell), digests, err
}
