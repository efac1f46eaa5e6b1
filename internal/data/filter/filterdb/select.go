package filterdb

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Match is a batch that a filter chose, or a turn without a conversation.
type Match struct {
	// SubjectID is the batch's own id, or the turn's.
	SubjectID string
	// ConversationID and BatchID are empty for a turn.
	ConversationID, BatchID string
	// At and Shortfall are the greatest among its rows that match.
	At        time.Time
	Shortfall float64
}

// Matching returns a query, for use with Args, whose rows are each Match in
// the filter's order: subject_id, conversation_id, batch_id, at, shortfall.
func (q *Query) Matching() string {
	batchID := `batch_id`
	if q.OverScores {
		// A turn's score does not name its batch, since the turn can move.
		batchID = `coalesce(batch_id, (SELECT t.batch_id FROM evaluator.turns t WHERE t.id = s.subject_id AND t.is_current))`
	}
	return `
		SELECT * FROM (
			SELECT coalesce(b.id, m.lone) AS subject_id, coalesce(m.conversation_id, '') AS conversation_id,
			       coalesce(m.batch_id, '') AS batch_id, m.at, m.shortfall
			FROM (SELECT conversation_id, ` + batchID + ` AS batch_id, CASE WHEN conversation_id IS NULL THEN ` + q.Turn + ` END AS lone,
			             max(started_at) AS at, max(` + q.Shortfall + `) AS shortfall
			      FROM ` + q.Rows + ` s WHERE ` + q.Indexed + ` AND ` + q.Matches + ` GROUP BY 1, 2, 3) m
			LEFT JOIN LATERAL (SELECT id FROM evaluator.batches
			                   WHERE conversation_id = m.conversation_id AND batch_id = m.batch_id AND project = @project AND turn_count > 0 OFFSET 0) b ON true
			WHERE b.id IS NOT NULL OR EXISTS (SELECT FROM evaluator.turns WHERE id = m.lone AND is_current OFFSET 0)
			ORDER BY shortfall DESC, at DESC, subject_id DESC OFFSET 0) m
		WHERE ` + q.hasTurn(`m.conversation_id`, `m.subject_id`) + q.HasPairs(`m.conversation_id`, `m.subject_id`, `m.batch_id`) + `
		 ORDER BY shortfall DESC, at DESC, subject_id DESC`
}

// Select returns the first limit matches of a filter, or for a limit of 0 all.
// It reads the filter's whole time range, so it suits db.Pool.Read rather than ReadPage.
func Select(ctx context.Context, tx db.Reader, f filter.Filter, limit int) ([]Match, error) {
	q, err := Compile(ctx, tx, f)
	if err != nil {
		return nil, err
	}
	q.Args["limit"] = db.OrNull(limit)
	matches, err := db.Collect[Match](ctx, tx, q.Matching()+` LIMIT @limit`, q.Args)
	return matches, db.Wrap("select conversations", err)
}
