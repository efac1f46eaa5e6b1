package topics

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// refit is one app's, from its sample to what is stored of it.
type refit struct {
	app
	// conversations is how many the app has had.
	conversations int64
	at            time.Time
	earlier       *stored
	// edited says that a person has renamed or merged some topic, and judged which keep their names, since the judge has seen them.
	edited bool
	judged []int

	sample []Conversation
	model  *Model
	topics []description
}

func (k *Keeper) refit(ctx context.Context, a app) error {
	r := &refit{app: a}
	var batches []string
	err := k.Pool.Read(ctx, a.Project, func(tx db.Reader) (err error) {
		r.at = tx.Now
		if r.earlier, err = load(ctx, tx, a); err != nil {
			return err
		}
		if r.conversations, batches, err = drawSample(ctx, tx, a); err != nil {
			return err
		}
		return tx.QueryRow(ctx, `
			SELECT count(given_name) + count(merged_into) > 0, array_agg(number) FILTER (WHERE judged)
			FROM evaluator.topics WHERE project = $1 AND app = $2`, a.Project, a.Name).Scan(&r.edited, &r.judged)
	})
	if err != nil {
		return err
	}
	openings, err := k.read(ctx, a, batches)
	if err != nil {
		return err
	}
	if openings = slices.DeleteFunc(openings, func(o opening) bool { return o.Said == "" }); len(openings) >= k.needs() {
		if err := k.addMeanings(ctx, openings); err != nil {
			return err
		}
	}
	for _, o := range openings {
		o.Recent = o.arrivedAt.After(r.earlier.fittedAt)
		r.sample = append(r.sample, o.Conversation)
	}

	dueFrom := 2 * r.conversations
	if missing := int64(k.needs() - len(r.sample)); missing > 0 {
		dueFrom = r.conversations + max(missing, r.conversations/10)
	} else {
		r.model = fitting{count: k.Count, embedder: k.embedder(), earlier: r.earlier.Model, edited: r.edited, lastNumber: unnumbered}.fit(r.sample)
		d := describe(r.model, r.sample)
		for i := range d.topics {
			d.topics[i].judged = slices.Contains(r.judged, d.topics[i].number)
		}
		k.askNames(ctx, d)
		r.topics = d.topics
	}
	return db.Wrap("store the topics", k.Pool.Write(ctx, func(tx db.Tx) error { return r.store(ctx, tx, dueFrom) }))
}

// unnumbered is below the numbers that new topics have until they are stored.
const unnumbered = 1 << 30

// store does nothing if another refit came first.
func (r *refit) store(ctx context.Context, tx db.Tx, dueFrom int64) error {
	if _, err := tx.Exec(ctx, lockToChange); err != nil {
		return err
	}
	var overtaken bool
	var last int
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM evaluator.topic_models WHERE project = $1 AND app = $2 AND fitted_at > $3),
		       (SELECT coalesce(max(number), 0) FROM evaluator.topics WHERE project = $1)`, r.Project, r.Name, r.earlier.fittedAt).Scan(&overtaken, &last)
	if overtaken || err != nil {
		return err
	}
	var batch pgx.Batch
	numbers, embedder := []int{}, ""
	for i := range r.topics {
		t := &r.topics[i]
		if t.number > unnumbered {
			t.number += last - unnumbered
			r.model.Numbers[i] = t.number
		}
		numbers, embedder = append(numbers, t.number), r.model.Embedder
	}
	encoded, err := r.model.encode()
	if err != nil {
		return err
	}
	changed := r.model != nil && r.model.differsFrom(r.earlier.Model)
	// Sources are locked before any topic, which is the order in which an erasure comes to them.
	var examples []string
	for _, t := range r.topics {
		examples = slices.Concat(examples, t.sources, t.typicalIDs())
	}
	batch.Queue(`SELECT FROM evaluator.batches WHERE id = ANY($2::uuid[] || ARRAY(SELECT batch FROM evaluator.topic_examples WHERE project = $1 AND number = ANY($3))) FOR KEY SHARE`,
		r.Project, examples, numbers)
	for _, t := range r.topics {
		r.queueTopic(&batch, &t)
	}
	batch.Queue(`UPDATE evaluator.topics SET active = number = ANY($3) WHERE project = $1 AND app = $2 AND active <> (number = ANY($3))`, r.Project, r.Name, numbers)
	batch.Queue(`
		INSERT INTO evaluator.topic_models AS m (project, app, revision, fitted_at, seen, sampled, due_from, changed, embedder, model)
		VALUES ($1, $2, 1, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (project, app) DO UPDATE SET (revision, fitted_at, seen, sampled, due_from, changed, embedder, model) =
			(m.revision + 1, $3, $4, $5, $6, m.changed OR $7, $8, $9)`,
		r.Project, r.Name, r.at, r.conversations, len(r.sample), dueFrom, changed, embedder, encoded)
	return tx.SendBatch(ctx, &batch).Close()
}

func (r *refit) queueTopic(batch *pgx.Batch, t *description) {
	const ofTopic = ` WHERE project = $1 AND number = $2`
	batch.Queue(`INSERT INTO evaluator.topics (project, number, app, newcomer, active, judged) VALUES ($1, $2, $3, $4, true, false) ON CONFLICT DO NOTHING`,
		r.Project, t.number, r.Name, r.earlier.Model != nil && !r.model.outgrows(r.earlier.Model))
	batch.Queue(`DELETE FROM evaluator.topic_examples`+ofTopic+` AND rank IS NOT NULL`, r.Project, t.number)
	batch.Queue(`
		INSERT INTO evaluator.topic_examples (project, number, batch, rank)
		SELECT $1, $2, k.batch, k.rank FROM unnest($3::uuid[]) WITH ORDINALITY AS k(batch, rank), LATERAL (`+stillReadable+`) b`, r.Project, t.number, t.typicalIDs())
	if slices.Contains(r.judged, t.number) {
		return
	}
	// Deleting the sources takes the name, and it comes back only with all its new ones.
	batch.Queue(`DELETE FROM evaluator.topic_examples`+ofTopic+` AND rank IS NULL`, r.Project, t.number)
	batch.Queue(`
		WITH sources AS (
			INSERT INTO evaluator.topic_examples (project, number, batch)
			SELECT $1, $2, k.batch FROM unnest($3::uuid[]) AS k(batch), LATERAL (`+stillReadable+`) b RETURNING 1)
		UPDATE evaluator.topics SET found_name = nullif($4, ''), judged = $5`+ofTopic+`
		AND (SELECT count(*) FROM sources) = coalesce(cardinality($3::uuid[]), 0)`, r.Project, t.number, t.sources, t.name, t.judged)
}

func (t *description) typicalIDs() []string {
	return db.Column(t.typical, func(c **Conversation) string { return (*c).ID })
}
