package app

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/intake/ingest"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/review"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	keyTimeout = 30 * time.Second
	// Expiry looks ten times within the shortest retention, but keeps between these.
	minExpiryPause, maxExpiryPause = 100 * time.Millisecond, time.Minute
	expiryTimeout                  = 15 * time.Minute
)

func newWriter(c *config.Config, store *storage.Store) (_ *ingest.Writer, err error) {
	var key []byte
	if c.Redact.On && c.Redact.Key == "" {
		ctx, cancel := context.WithTimeout(context.Background(), keyTimeout)
		defer cancel()
		if key, err = store.RedactionKey(ctx); err != nil {
			return nil, err
		}
	}
	redactor, err := c.Redactor(key)
	if err != nil {
		return nil, err
	}
	return ingest.New(ingest.Settings{Store: store, Keys: c.Attributes, Redactor: redactor, Settle: c.Settle, MaxLag: c.Limits.MaxLag, Declared: c.DeclaredLabels()}), nil
}

// Erase takes an id as the application sent it.
func (p *Pipeline) Erase(ctx context.Context, r erasure.Request) (storage.Erased, error) {
	id := &r.ConversationID
	if r.UserID != "" {
		id = &r.UserID
	}
	return p.Writer.EraseEachForm(*id, func(stored string) (storage.Erased, error) {
		*id = stored
		return p.Evaluator.Erase(ctx, r)
	})
}

// EraseAuthor takes a name off labels and review queues, both as it was given and as it is redacted.
// A random one takes its place, so that the answers still count as one reviewer's.
func (p *Pipeline) EraseAuthor(ctx context.Context, project, name string, dryRun bool) (labels, items int64, _ error) {
	pool := inner.Of(p.Store)
	for _, stored := range slices.Compact([]string{name, p.Writer.Redactor.Text(name)}) {
		standIn := "erased-" + strings.ToLower(rand.Text()[:10])
		signed, labelsErr := labeldb.On(pool).EraseAuthor(ctx, project, stored, standIn, dryRun)
		handed, itemsErr := review.Store{Pool: pool, Project: project}.EraseReviewer(ctx, stored, standIn, dryRun)
		if err := errors.Join(labelsErr, itemsErr); err != nil {
			return 0, 0, err
		}
		labels, items = labels+signed, items+handed
	}
	return labels, items, nil
}

// expire removes what is past its retention, until ctx ends. It is no periodic job,
// since the replica that schedules those may lack this one's retention.
func (s *Server) expire(ctx context.Context) {
	r := storage.Retention(s.Config.Retention)
	if r == (storage.Retention{}) {
		return
	}
	if r.Transcripts > 0 && (r.Spans == 0 || r.Spans > r.Transcripts) {
		s.Logger.Warn("spans hold the same text as transcripts and are kept longer: set retention.spans to at most retention.transcripts")
	}
	pause := maxExpiryPause
	for _, age := range []time.Duration{r.Spans, r.Transcripts, r.Scores, r.OtherSpans} {
		if age > 0 {
			pause = max(min(pause, age/10), minExpiryPause)
		}
	}
	wait.Repeat(ctx, pause, expiryTimeout, s.Logger, "apply the retention", func(ctx context.Context) error {
		return errors.Join(s.Store.Expire(ctx, r), alerts.Expire(ctx, inner.Of(s.Store), r.Scores))
	})
}
