package filterdb

import (
	"context"
	"regexp"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Traced is a turn that a trace is part of.
type Traced struct{ TurnID, ConversationID string }

var traceID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// TurnsOfTrace returns the current turns whose roots a trace holds, oldest
// first. A trace without a root gives the turn that it went on with: of those
// in the traces that were grouped with it, the nearest in time.
func TurnsOfTrace(ctx context.Context, tx db.Reader, id string) ([]Traced, error) {
	if !traceID.MatchString(id) {
		return nil, nil
	}
	turns, err := db.Collect[Traced](ctx, tx, `
		SELECT id, coalesce(conversation_id, '') FROM evaluator.turns
		WHERE trace_id = $2 AND project = $1 AND is_current ORDER BY started_at`, tx.Project, id)
	if err == nil && len(turns) == 0 {
		turns, err = db.Collect[Traced](ctx, tx, `
			WITH RECURSIVE linked (trace_id) AS (
				SELECT $2::text COLLATE "C"
				UNION
				SELECT other.trace_id FROM linked JOIN evaluator.links own USING (trace_id)
				JOIN evaluator.links other USING (key, project) WHERE project = $1)
			SELECT t.id, coalesce(t.conversation_id, '')
			FROM (SELECT trace_id FROM linked LIMIT 1000) l JOIN evaluator.turns t USING (trace_id),
			     (SELECT min(started_at) AS at FROM eval.spans WHERE trace_id = $2 AND project = $1) own
			WHERE t.project = $1 AND t.is_current
			ORDER BY greatest(t.started_at - own.at, own.at - t.ended_at, '0'), t.started_at DESC LIMIT 1`, tx.Project, id)
	}
	return turns, db.Wrap("find the turns of a trace", err)
}
