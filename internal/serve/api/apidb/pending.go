package apidb

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
)

// PendingKind says what a conversation's results are waiting for.
type PendingKind string

// What results can wait for, in the order in which it happens.
const (
	PendingArrival    PendingKind = "arrival"    // no turn is known
	PendingGrouping   PendingKind = "grouping"   // traces are queued
	PendingClose      PendingKind = "close"      // a batch is open
	PendingEvaluation PendingKind = "evaluation" // jobs have stored no result
	PendingBudget     PendingKind = "budget"     // jobs are deferred until their judge has budget
)

// Pending is work that stands between a conversation and its results.
type Pending struct {
	Kind    PendingKind `json:"kind"`
	BatchID string      `json:"batch_id,omitempty"`
	Metric  string      `json:"metric,omitempty"`
	Count   int         `json:"count"`
}

// PendingFor returns what is unfinished in a conversation, or in one batch if
// batchID is not empty.
//
// The queue knows a span's conversation but not its batch. So that a busy
// neighbour cannot hold a batch up for ever, spans that arrive after askedAt
// count for it only if they belong to the trace of one of its turns.
func (s Reader) PendingFor(ctx context.Context, conversationID, batchID string, askedAt time.Time) ([]Pending, error) {
	pending, err := db.Collect[Pending](ctx, s.tx, withSubjects+`,
		queued AS (
			SELECT DISTINCT trace_id FROM evaluator.queue
			WHERE conversation_key = $4 AND failures < 2 AND project = $1 AND ($3 = '' OR arrived_at <= $5))
		SELECT kind, batch_id, metric, count FROM (
			SELECT 1, 'arrival', '', '', 1 WHERE NOT EXISTS (SELECT FROM subjects) AND NOT EXISTS (SELECT FROM queued)
			UNION ALL
			SELECT 2, 'grouping', '', '', count(*) FROM queued HAVING count(*) > 0
			UNION ALL
			SELECT 3, 'close', b.batch_id, '', 1 FROM subjects JOIN evaluator.batches b USING (id) WHERE state = 'open'
			UNION ALL
			SELECT 4, CASE WHEN is_deferred THEN 'budget' ELSE 'evaluation' END, k.batch_id, metric, count(*)
			FROM subjects k, LATERAL (SELECT * FROM `+jobs.Evaluations+` j WHERE subject_id = k.id::text OFFSET 0) j
			WHERE j.revision = k.revision
			  AND NOT EXISTS (SELECT FROM evaluator.scores
			                  WHERE subject_id = k.id AND revision = k.revision AND metric = j.metric AND requested_at >= j.requested_at OFFSET 0)
			GROUP BY 2, 3, 4
		) p (step, kind, batch_id, metric, count) ORDER BY step, batch_id, metric, kind`,
		s.tx.Project, conversationID, batchID, record.ConversationHash(record.ConversationKey{Project: s.tx.Project, ID: conversationID}), askedAt)
	if err == nil && len(pending) == 0 {
		// A late span need not bear the id. Finding one takes a scan of the queue, so it comes last.
		pending, err = db.Collect[Pending](ctx, s.tx, withSubjects+`
			SELECT 'grouping', '', '', count(DISTINCT trace_id) FROM evaluator.queue
			WHERE project = $1 AND failures < 2 AND trace_id IN (SELECT trace_id COLLATE "C" FROM subjects) HAVING count(*) > 0`,
			s.tx.Project, conversationID, batchID)
	}
	return pending, db.Wrap("look for pending work", err)
}
