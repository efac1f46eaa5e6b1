package storage

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// ScoreBrief is a result without its evidence.
type ScoreBrief struct {
	ID, SubjectID               string
	Revision                    int
	Metric, MetricVersion, Name string
	Status                      conversation.Status
	Score, Threshold            *float64
	Passed                      *bool
	Direction                   conversation.Direction
	Reason                      string
	Current                     bool
	CreatedAt                   time.Time
}

const scoreBrief = `id, subject_id, revision, metric, metric_version, name, status, score, threshold, passed,
	coalesce(direction, ''), coalesce(reason, ''), is_current, created_at`

// ScoresOf returns, for each metric, the results last requested for these very revisions.
func (r *PageReader) ScoresOf(ctx context.Context, subjects []SubjectRef) ([]ScoreBrief, error) {
	scores, err := collect[ScoreBrief](ctx, r.tx, `
		SELECT `+scoreBrief+` FROM unnest($2::uuid[], $3::int[]) AS k(subject, subject_revision), LATERAL (
			SELECT *, rank() OVER (PARTITION BY metric ORDER BY requested_at DESC, run DESC)
			FROM evaluator.scores WHERE subject_id = k.subject AND revision = k.subject_revision AND project = $1) s
		WHERE rank = 1 ORDER BY metric, name`, r.project,
		column(subjects, func(s *SubjectRef) pgtype.UUID { return binaryID(s.ID) }),
		column(subjects, func(s *SubjectRef) int { return s.Revision }))
	return scores, wrap("read scores", err)
}

// ScoreVersions returns the latest results that a metric has given for any revision of a subject.
func (r *PageReader) ScoreVersions(ctx context.Context, subjectID, metric string, limit int) ([]ScoreBrief, error) {
	scores, err := collect[ScoreBrief](ctx, r.tx, `
		SELECT `+scoreBrief+` FROM evaluator.scores WHERE subject_id = $2 AND metric = $3 AND project = $1
		ORDER BY revision DESC, requested_at DESC, run DESC, name LIMIT $4`, r.project, binaryID(subjectID), metric, limit)
	return scores, wrap("read a score's history", err)
}

// HasScores reports whether any result of a conversation is stored.
func (r *PageReader) HasScores(ctx context.Context, conversationID string) (found bool, err error) {
	err = r.tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM evaluator.scores WHERE conversation_id = $2 AND project = $1)`,
		r.project, conversationID).Scan(&found)
	return found, wrap("look for a conversation's scores", err)
}

// RecentScoreErrors returns the current results that are errors, those of the newest traffic first.
func (r *PageReader) RecentScoreErrors(ctx context.Context, limit int) ([]ScoreBrief, error) {
	scores, err := collect[ScoreBrief](ctx, r.tx, `
		SELECT `+scoreBrief+` FROM evaluator.scores WHERE status = 'error' AND is_current AND project = $1
		ORDER BY started_at DESC LIMIT $2`, r.project, limit)
	return scores, wrap("read failed evaluations", err)
}

// ScoreInFull is a result with all that is stored about it.
type ScoreInFull struct {
	ScoreBrief
	Scope                               conversation.Scope
	ConversationID, BatchID             string
	App, Version, Goal                  string
	JudgeModel                          string
	JudgeInputTokens, JudgeOutputTokens int64
	JudgeCost                           *float64
	Probability                         float64
	Attempts                            int
	Details                             map[string]json.RawMessage
	// Evaluation holds the evaluation's own span, if there was one.
	Evaluation, Links PackedSpans
}

// PackedSpans reads what packSpans wrote.
type PackedSpans []conversation.SpanRef

// ScanBytes implements pgtype.BytesScanner.
func (p *PackedSpans) ScanBytes(packed []byte) error {
	const traceBytes, refBytes = 16, 24
	for ref := range slices.Chunk(packed, refBytes) {
		*p = append(*p, conversation.SpanRef{TraceID: hex.EncodeToString(ref[:traceBytes]), SpanID: hex.EncodeToString(ref[traceBytes:])})
	}
	return nil
}

// Score returns a result, or nil if there is none of that id.
func (r *PageReader) Score(ctx context.Context, id string) (*ScoreInFull, error) {
	scores, err := collect[ScoreInFull](ctx, r.tx, `
		SELECT `+scoreBrief+`, scope, coalesce(conversation_id, ''), coalesce(batch_id, ''), coalesce(app, ''), coalesce(app_version, ''),
		       coalesce((SELECT goal FROM evaluator.batch_revisions WHERE batch = s.subject_id AND revision = s.revision),
		                (SELECT goal FROM evaluator.turns WHERE id = s.subject_id AND revision = s.revision), ''),
		       coalesce(judge_model, ''), coalesce(judge_input_tokens, 0), coalesce(judge_output_tokens, 0), judge_cost,
		       sample_probability, attempts, details, eval_span, links
		FROM evaluator.scores s WHERE id = $2 AND project = $1`, r.project, binaryID(id))
	return firstRow(scores), wrap("read a score", err)
}
