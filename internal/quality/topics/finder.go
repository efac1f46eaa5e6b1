package topics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// Finder is how topics are found and named. Only Logger is required.
type Finder struct {
	// Count fixes the number of topics of each app. If it is 0, the data decides.
	Count           int
	Embedder, Judge *judge.Client
	// RetryFor is the longest that one call waits to try again, in all.
	RetryFor time.Duration
	Logger   *slog.Logger
}

// embedder names the embeddings' model, or is empty.
func (f *Finder) embedder() string {
	if f.Embedder == nil {
		return ""
	}
	return f.Embedder.Model()
}

// needs returns how many conversations it takes to find topics.
func (f *Finder) needs() int { return max(Needed, f.Count) }

// textsAtOnce is the most that some servers take in one call.
const textsAtOnce = 32

// embed gives a meaning to each conversation that has none, and pays once for equal
// texts. One that the server will not take gets an empty meaning, and goes by its
// words. Beside an error, what was paid for is still set.
func (f *Finder) embed(ctx context.Context, all []Conversation) error {
	if f.Embedder == nil {
		return nil
	}
	var texts []string
	saying := map[string][]*Conversation{}
	for i := range all {
		if c := &all[i]; c.Meaning == nil && c.Said != "" {
			if saying[c.Said] == nil {
				texts = append(texts, c.Said)
			}
			saying[c.Said] = append(saying[c.Said], c)
		}
	}
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(f.Embedder.Concurrency())
	for chunk := range slices.Chunk(texts, textsAtOnce) {
		calls.Go(func() error {
			meanings, err := f.meanings(ctx, chunk)
			for i, meaning := range meanings {
				for _, c := range saying[chunk[i]] {
					c.Meaning = meaning
				}
			}
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return fmt.Errorf("embeddings: %w", err)
	}
	return nil
}

func (f *Finder) meanings(ctx context.Context, texts []string) (meanings []Meaning, err error) {
	var embeddings [][]float32
	err = f.patiently(ctx, func() (err error) {
		embeddings, err = f.Embedder.Embed(ctx, texts)
		return err
	})
	if !errors.Is(err, judge.ErrTooLong) && !errors.Is(err, judge.ErrFiltered) {
		for _, embedding := range embeddings {
			meanings = append(meanings, newMeaning(embedding))
		}
		return meanings, err
	}
	// The fault may be one text's.
	if len(texts) == 1 {
		return []Meaning{{}}, nil
	}
	if meanings, err = f.meanings(ctx, texts[:len(texts)/2]); err != nil {
		return meanings, err
	}
	rest, err := f.meanings(ctx, texts[len(texts)/2:])
	return append(meanings, rest...), err
}

// patiently sits out a short outage or rate limit. After a longer one, the next run of the job is the retry.
func (f *Finder) patiently(ctx context.Context, call func() error) error {
	const attempts, firstBackoff, longestWait = 5, 500 * time.Millisecond, 2 * time.Minute
	var waited time.Duration
	for attempt := 1; ctx.Err() == nil; attempt++ {
		err := call()
		retryAfter, transient := judge.Transient(err)
		backoff := firstBackoff << (attempt - 1)
		pause := max(retryAfter, backoff) + rand.N(backoff/2)
		if waited += pause; !transient || errors.Is(err, judge.ErrSetup) || attempt == attempts || waited > min(longestWait, f.RetryFor) {
			return err
		}
		wait.Sleep(ctx, pause)
	}
	return ctx.Err()
}
