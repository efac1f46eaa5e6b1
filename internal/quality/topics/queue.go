package topics

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const (
	// mostRevised is how many of an app's latest conversations are placed again when its topics change.
	mostRevised  = 100_000
	placedAtOnce = 1000
)

// placeQueued gives an app's queued conversations their topics, newest first. It
// works in short transactions, so that it can stop anywhere and another can go on.
func (k *Keeper) placeQueued(ctx context.Context, a app) error {
	_, err := k.Pool.Exec(ctx, `
		WITH changed AS (UPDATE evaluator.topic_models SET changed = false WHERE project = $1 AND app = $2 AND changed RETURNING 1)
		INSERT INTO evaluator.topic_queue (batch, project, app)
		SELECT id, $1, $2 FROM (
			SELECT id, started_at FROM evaluator.batches b
			WHERE EXISTS (TABLE changed) AND project = $1 AND `+appOfBatch+` = $2 AND turn_count > 0 AND state <> 'open'
			  AND started_at >= (SELECT min(hour) FROM evaluator.turn_tallies WHERE project = $1 AND app = $2)
			ORDER BY started_at DESC LIMIT $3) latest
		ORDER BY started_at ON CONFLICT DO NOTHING`, a.Project, a.Name, mostRevised)
	if err != nil {
		return db.Wrap("queue conversations", err)
	}
	model, err := load(ctx, k.Pool, a)
	// What a worker holds is passed over, and waits for the next run.
	for before := int64(math.MaxInt64); err == nil; {
		var batches []string
		var last int64
		err = k.Pool.ReadPage(ctx, a.Project, func(tx db.Reader) error {
			return tx.QueryRow(ctx, `
				SELECT array_agg(batch::text), coalesce(min(place), 0)
				FROM (SELECT * FROM evaluator.topic_queue WHERE project = $1 AND app = $2 AND place < $3 ORDER BY place DESC LIMIT $4) q`,
				a.Project, a.Name, before, placedAtOnce).Scan(&batches, &last)
		})
		if len(batches) == 0 || err != nil {
			return db.Wrap("read the topics' queue", err)
		}
		if err = k.place(ctx, a, model, batches); errors.Is(err, errModelChanged) {
			model, err = load(ctx, k.Pool, a)
		} else {
			before = last
		}
	}
	return err
}

var errModelChanged = errors.New("the model has changed")

func (k *Keeper) place(ctx context.Context, a app, model *stored, batches []string) error {
	openings, err := k.read(ctx, a, batches)
	if err != nil {
		return err
	}
	// An open one is placed when it closes, and an expired one keeps what it has.
	openings = slices.DeleteFunc(openings, func(o opening) bool { return o.open || o.expired || model.Model == nil })
	if len(openings) > 0 && model.Embedder == k.embedder() {
		if err := k.addMeanings(ctx, openings); err != nil {
			return err
		}
	}
	topics := db.Column(openings, func(o *opening) string { return model.topicOf(&o.Conversation, k.embedder()) })
	return k.Pool.Write(ctx, func(tx db.Tx) error {
		if _, err := tx.Exec(ctx, lockToPlace); err != nil {
			return err
		}
		revision, err := db.Count(ctx, tx, "revisions", `SELECT revision FROM evaluator.topic_models WHERE project = $1 AND app = $2`, a.Project, a.Name)
		if err != nil || revision != model.revision {
			return cmp.Or(err, errModelChanged)
		}
		// It waits for no worker, so no worker can be waiting for it in turn.
		values := map[string]string{}
		var batch, topic string
		err = db.Each(ctx, tx, `
			WITH held AS (
				SELECT k.id, k.topic FROM unnest($2::uuid[], $3::int[], $4::text[]) AS k(id, revision, topic),
				LATERAL (SELECT FROM evaluator.batches WHERE id = k.id AND revision = k.revision FOR NO KEY UPDATE SKIP LOCKED) b),
			done AS (DELETE FROM evaluator.topic_queue WHERE batch = ANY(ARRAY(
				(SELECT unnest($1::uuid[]) EXCEPT SELECT unnest($2::uuid[])) UNION ALL SELECT id FROM held)))
			SELECT id::text, topic FROM held`,
			[]any{batches, db.Column(openings, func(o *opening) string { return o.ID }), db.Column(openings, func(o *opening) int { return o.revision }), topics},
			[]any{&batch, &topic}, func() error { values[batch] = topic; return nil })
		if err != nil {
			return db.Wrap("place conversations", err)
		}
		return dimensiondb.Assign(ctx, tx, dimension.Topic, values)
	})
}
