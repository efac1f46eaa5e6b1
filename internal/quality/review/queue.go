// Package review keeps queues of conversations for people to label, and hands their items out.
//
// A queue chooses its items once, when it is made, so that each has a known chance of having been chosen.
package review

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// The limits of a queue.
const (
	MostItems   = 5000
	MostOverlap = 20
)

// Store works on the queues of one project.
type Store struct {
	Pool    *db.Pool
	Project string
}

// Mistake is a fault of a request, in words for whoever made it.
type Mistake string

func (m Mistake) Error() string { return string(m) }

// Plan says what a queue is to hold.
type Plan struct {
	Filter filter.Filter
	Label  string
	// ChosenBy names one of Ways, which may need Metrics.
	ChosenBy string
	Metrics  []string
	// Size is the most items, and Overlap how many reviewers answer each.
	Size, Overlap int
}

// Create chooses a queue's items, and returns its id.
func (s Store) Create(ctx context.Context, p Plan) (id string, err error) {
	if p.Size < 1 || p.Size > MostItems || p.Overlap < 1 || p.Overlap > MostOverlap {
		return "", Mistake(fmt.Sprintf("a queue has 1 to %d conversations, and 1 to %d reviewers for each", MostItems, MostOverlap))
	}
	var items []chosen
	err = s.Pool.Read(ctx, s.Project, func(tx db.Reader) (err error) {
		items, err = choose(ctx, tx, &p)
		return err
	})
	if err != nil {
		return "", err
	}
	id = uuid.NewString()
	// The join leaves out what was erased meanwhile.
	_, err = s.Pool.Exec(ctx, `
		WITH queue AS (
			INSERT INTO evaluator.review_queues (id, project, label, chosen_by, metrics, filter, overlap, population)
			VALUES ($1, $2, $3, $4, coalesce($5::text[], '{}'), $6, $7, $8))
		INSERT INTO evaluator.review_items (queue, position, turn_id, chance)
		SELECT $1, n, turn, chance FROM unnest($9::uuid[], $10::float8[]) WITH ORDINALITY AS k(turn, chance, n)
		WHERE EXISTS (SELECT FROM evaluator.turns WHERE id = k.turn OFFSET 0)`,
		id, s.Project, p.Label, p.ChosenBy, p.Metrics, describe(p.Filter), p.Overlap, items[0].Population,
		db.Column(items, func(c *chosen) string { return c.TurnID }), db.Column(items, func(c *chosen) float64 { return c.Chance }))
	return id, db.Wrap("store a queue", err)
}

// describe leaves out what may name a person, since a queue outlives their erasure.
func describe(f filter.Filter) string {
	for _, value := range []*string{&f.User, &f.ID, &f.Text} {
		if *value != "" {
			*value = "..."
		}
	}
	for name := range f.Dimensions {
		f = f.With(name + "=...")
	}
	f.Sort = ""
	return f.Values().Encode()
}

// Queue is a stored queue, with its progress.
type Queue struct {
	ID, Label, ChosenBy, Filter string
	Metrics                     []string
	CreatedAt                   time.Time
	Population, Overlap         int
	// Size counts the items that can still be shown, and Answers theirs, up to Overlap each.
	Size, Answers int
	// Answered and Skipped are the reviewer's own.
	Answered, Skipped int
}

// Wanted is how many answers finish the queue.
func (q Queue) Wanted() int { return q.Size * q.Overlap }

// canBeShown is true of an item i while its turn is stored with its text.
const canBeShown = `EXISTS (SELECT FROM evaluator.turns WHERE id = i.turn_id AND is_current AND NOT expired OFFSET 0)`

const claimsOfItem = ` FROM evaluator.review_claims WHERE queue = i.queue AND position = i.position`

// Queues returns the latest queues as a reviewer finds them or, with an id, that one.
func Queues(ctx context.Context, tx db.Reader, id, reviewer string, limit int) ([]Queue, error) {
	queues, err := db.Collect[Queue](ctx, tx, `
		SELECT id::text, label, chosen_by, filter, metrics, created_at, population, overlap, progress.*
		FROM (SELECT * FROM evaluator.review_queues WHERE project = $1 AND $2 IN ('', id::text) ORDER BY created_at DESC LIMIT $4) q, LATERAL (
			SELECT count(*), coalesce(sum(least(answers, overlap)), 0)::int, count(*) FILTER (WHERE own = 'answered'), count(*) FILTER (WHERE own = 'skipped')
			FROM evaluator.review_items i,
			     LATERAL (SELECT count(*) FILTER (WHERE state = 'answered') AS answers, min(state) FILTER (WHERE reviewer = $3) AS own`+claimsOfItem+`) c
			WHERE queue = q.id AND `+canBeShown+`) progress
		ORDER BY created_at DESC`, tx.Project, id, reviewer, limit)
	return queues, db.Wrap("read review queues", err)
}

// Delete removes a queue. The labels that were given in it stay.
func (s Store) Delete(ctx context.Context, id string) error {
	_, err := s.Pool.Exec(ctx, `DELETE FROM evaluator.review_queues WHERE id = $1 AND project = $2`, db.UUID(id), s.Project)
	return db.Wrap("delete a queue", err)
}

// Expire deletes the queues that were made before cutoff.
func Expire(ctx context.Context, tx db.Tx, cutoff time.Time) error {
	_, err := tx.Exec(ctx, `DELETE FROM evaluator.review_queues WHERE created_at < $1`, cutoff)
	return db.Wrap("expire review queues", err)
}

// QueueErasure takes conversations and turns out of every queue. It must run while their turns are still stored.
func QueueErasure(batch *pgx.Batch, project string, conversationIDs, turnIDs []string) {
	batch.Queue(`
		DELETE FROM evaluator.review_items WHERE turn_id = ANY($3::uuid[] || ARRAY(
			SELECT id FROM evaluator.turns WHERE conversation_id = ANY($2) AND project = $1))`, project, conversationIDs, turnIDs)
}
