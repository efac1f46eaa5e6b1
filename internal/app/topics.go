package app

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// TopicFinder returns what finds topics as c says, with the suite's clients.
func TopicFinder(c *config.Config, suite *config.Suite, logger *slog.Logger) topics.Finder {
	return topics.Finder{Count: c.Topics.Count, Embedder: suite.Embedder, Judge: suite.Judges[c.Topics.Judge], RetryFor: c.RetryFor, Logger: logger}
}

// TopicEditor returns what renames and merges topics.
func (p *Pipeline) TopicEditor() topics.Editor {
	return topics.Editor{Pool: p.Topics.Pool, Redactor: p.Writer.Redactor}
}

func checkEmbedder(ctx context.Context, client *judge.Client) Finding {
	f := Finding{Subject: "embeddings", Detail: client.Model()}
	if _, err := client.Embed(ctx, []string{"This is a connection test."}); err != nil {
		f.Err = fmt.Errorf("embeddings: %w", err)
	}
	return f
}
