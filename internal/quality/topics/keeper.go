package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
)

// Keeper keeps the stored topics up to date.
type Keeper struct {
	Finder
	Pool *db.Pool
	// Every is the time between refits of an app that has new conversations. With 0, there are none.
	Every time.Duration
}

// Job refits the apps that are due, and places what is queued. Finding that there is nothing to do takes one query of the tallies.
func (k *Keeper) Job() jobs.Periodic {
	const looks = 30 * time.Second
	return jobs.Periodic{Name: "update the topics", Every: min(looks, cmp.Or(k.Every, looks)), Run: func(ctx context.Context) error {
		return k.update(ctx, "", "", k.isDue)
	}}
}

// Refit refits a project's apps now, or the one that is named, and returns once their conversations are placed.
func (k *Keeper) Refit(ctx context.Context, project, app string) error {
	return k.update(ctx, project, app, func(standing) bool { return true })
}

// FitFirst is Refit for the apps that have no topics yet.
func (k *Keeper) FitFirst(ctx context.Context, project, app string) error {
	return k.update(ctx, project, app, func(s standing) bool { return !s.Fitted && s.Conversations >= s.DueFrom })
}

// standing is how an app's model compares with its traffic.
type standing struct {
	Project, App                 string
	Conversations, Seen, DueFrom int64
	// Age is that of the last try, which may have left it not Fitted.
	Age            time.Duration
	Fitted, Queued bool
	Embedder       string
}

func (k *Keeper) isDue(s standing) bool {
	// Daily even without traffic, so that a model soon forgets what was erased.
	const longest = 24 * time.Hour
	return k.Every > 0 && (s.Conversations >= s.DueFrom || s.Age >= k.Every && (s.Conversations != s.Seen || s.Age >= longest) ||
		s.Fitted && k.Embedder != nil && s.Embedder != k.embedder())
}

// update takes an empty project or app for all. A fault in one app holds up no other.
func (k *Keeper) update(ctx context.Context, project, appName string, wanted func(standing) bool) error {
	all, err := db.Collect[standing](ctx, k.Pool, `
		SELECT project, app, coalesce(t.conversations, 0), coalesce(m.seen, 0), coalesce(m.due_from, $3), coalesce(now() - m.fitted_at, '0'),
		       m.model IS NOT NULL,
		       coalesce(m.changed, false) OR EXISTS (SELECT FROM evaluator.topic_queue q WHERE q.project = m.project AND q.app = m.app OFFSET 0),
		       coalesce(m.embedder, '')
		FROM (SELECT project, app, sum(batches)::bigint AS conversations FROM evaluator.turn_tallies GROUP BY 1, 2) t
		FULL JOIN evaluator.topic_models m USING (project, app)
		WHERE $1 IN ('', project) AND $2 IN ('', app) AND (m.revision > 0 OR t.conversations >= $3) ORDER BY 1, 2`, project, appName, k.needs())
	errs := []error{db.Wrap("see which topics are due", err)}
	for _, s := range all {
		a, err := app{s.Project, s.App}, error(nil)
		if wanted(s) {
			err, s.Queued = k.refit(ctx, a), true
		}
		// A command that only lists leaves the queue to the server, which may have other embeddings.
		if err == nil && s.Queued && (project == "" || wanted(s)) {
			err = k.placeQueued(ctx, a)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("topics of app %q: %w", a.Name, err))
		}
	}
	return errors.Join(errs...)
}

// addMeanings embeds the openings that have no meaning yet, and stores what it paid for.
func (k *Keeper) addMeanings(ctx context.Context, openings []opening) error {
	var lacking []*opening
	for i := range openings {
		if o := &openings[i]; k.Embedder != nil && o.Meaning == nil && o.Said != "" {
			lacking = append(lacking, o)
		}
	}
	conversations := db.Column(lacking, func(o **opening) Conversation { return (*o).Conversation })
	failure := k.embed(ctx, conversations)
	var batches []string
	var digests []int64
	var meanings [][]byte
	for i, o := range lacking {
		if o.Meaning = conversations[i].Meaning; o.Meaning != nil {
			batches, digests, meanings = append(batches, o.ID), append(digests, o.digest(k.embedder())), append(meanings, o.Meaning)
		}
	}
	if len(batches) == 0 {
		return failure
	}
	return errors.Join(failure, db.Wrap("store embeddings", k.Pool.Write(ctx, func(tx db.Tx) error {
		_, err := tx.Exec(ctx, `
			INSERT INTO evaluator.topic_meanings (batch, digest, meaning)
			SELECT k.* FROM unnest($1::uuid[], $2::bigint[], $3::bytea[]) AS k(batch, digest, meaning), LATERAL (`+stillReadable+`) b
			ON CONFLICT (batch) DO UPDATE SET digest = excluded.digest, meaning = excluded.meaning`, batches, digests, meanings)
		return err
	})))
}

// stillReadable selects the batch k.batch unless it has been erased or has expired since it was read, and holds off its erasure.
const stillReadable = `
	SELECT FROM evaluator.batches b WHERE id = k.batch AND NOT EXISTS (
		SELECT FROM evaluator.turns WHERE conversation_id = b.conversation_id AND batch_id = b.batch_id AND project = b.project AND is_current AND expired OFFSET 0)
	FOR KEY SHARE`
