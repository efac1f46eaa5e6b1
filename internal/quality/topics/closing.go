package topics

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// mostCachedBytes of encoded models are those of about a hundred apps.
const mostCachedBytes = 8 << 20

// Models keeps the models that a process has used. The zero value is ready, and safe for concurrent use.
type Models struct {
	mu     sync.Mutex
	cached map[app]*stored
}

// Closing gives the batches that close in one transaction their topics.
type Closing struct {
	models map[string]appModel
	topics map[string]string
}

type appModel struct {
	app
	*stored
}

// Begin costs one short exchange with the database while no app has topics.
func (m *Models) Begin(ctx context.Context, tx db.Tx, closed []record.SubjectRef) (*Closing, error) {
	c := &Closing{map[string]appModel{}, map[string]string{}}
	if len(closed) == 0 {
		return c, nil
	}
	type row struct {
		Batch, Project, App string
		Revision            int
	}
	var rows []row
	var batch pgx.Batch
	batch.Queue(lockToPlace)
	batch.Queue(`
		SELECT b.id::text, m.project, m.app, m.revision FROM unnest($1::uuid[]) AS k(id),
		LATERAL (SELECT id, project, app FROM evaluator.batches WHERE id = k.id OFFSET 0) b,
		LATERAL (SELECT project, app, revision FROM evaluator.topic_models WHERE project = b.project AND app = `+appOfBatch+` AND model IS NOT NULL OFFSET 0) m
		WHERE (SELECT min(project) FROM evaluator.topic_models) IS NOT NULL`,
		db.Column(closed, func(r *record.SubjectRef) string { return r.ID }),
	).Query(func(found pgx.Rows) (err error) {
		rows, err = pgx.CollectRows(found, pgx.RowToStructByPos[row])
		return err
	})
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, db.Wrap("look for topics", err)
	}
	for _, r := range rows {
		a := app{r.Project, r.App}
		model, err := m.get(ctx, tx, a, r.Revision)
		if err != nil {
			return nil, err
		}
		if model.Model != nil {
			c.models[r.Batch] = appModel{a, model}
		}
	}
	return c, nil
}

func (m *Models) get(ctx context.Context, tx db.Tx, a app, revision int) (*stored, error) {
	m.mu.Lock()
	model := m.cached[a]
	m.mu.Unlock()
	if model != nil && model.revision == revision {
		return model, nil
	}
	model, err := load(ctx, tx, a)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	kept, size := map[app]*stored{a: model}, model.size
	for other, cached := range m.cached {
		if other != a && size+cached.size <= mostCachedBytes {
			kept[other], size = cached, size+cached.size
		}
	}
	m.cached = kept
	return model, nil
}

// Place adds to a batch's dimensions its topic by its words, if its app has topics. It does not use the transaction.
func (c *Closing) Place(subject *record.Subject) {
	if m, ok := c.models[subject.ID]; ok {
		c.topics[subject.ID] = m.topicOf(new(Of(subject.Batch)), "")
		// Of a batch's turns, the last has the say.
		last := &subject.Batch.Turns[len(subject.Batch.Turns)-1]
		last.Dimensions = append(slices.Clip(last.Dimensions), dimension.Pair(dimension.Topic, c.topics[subject.ID]))
	}
}

// Store writes the topics, and queues the batches whose embeddings are to have the last word.
func (c *Closing) Store(ctx context.Context, tx db.Tx) error {
	if err := c.placeUnread(ctx, tx); len(c.topics) == 0 || err != nil {
		return err
	}
	var batches, projects, apps []string
	for batch := range c.topics {
		if m := c.models[batch]; m.Embedder != "" {
			batches, projects, apps = append(batches, batch), append(projects, m.Project), append(apps, m.Name)
		}
	}
	if len(batches) > 0 {
		_, err := tx.Exec(ctx, `
			INSERT INTO evaluator.topic_queue (batch, project, app) SELECT * FROM unnest($1::uuid[], $2::text[], $3::text[]) ON CONFLICT DO NOTHING`,
			batches, projects, apps)
		if err != nil {
			return db.Wrap("queue conversations for their topics", err)
		}
	}
	return dimensiondb.Assign(ctx, tx, dimension.Topic, c.topics)
}

// placeUnread places the batches that were too heavy to be read whole.
func (c *Closing) placeUnread(ctx context.Context, tx db.Tx) error {
	unread := slices.DeleteFunc(slices.Collect(maps.Keys(c.models)), func(batch string) bool { return c.topics[batch] != "" })
	if len(unread) == 0 {
		return nil
	}
	openings, err := readOpenings(ctx, tx, unread, "")
	for _, o := range openings {
		if !o.expired {
			c.topics[o.ID] = c.models[o.ID].topicOf(&o.Conversation, "")
		}
	}
	return err
}
