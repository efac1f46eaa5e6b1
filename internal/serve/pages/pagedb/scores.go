package pagedb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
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
	Category                    string
}

const scoreBrief = `id, subject_id, revision, metric, metric_version, name, status, score, threshold, passed,
	coalesce(direction, ''), coalesce(reason, ''), is_current, created_at, coalesce(category, '')`

// ScoresOf returns, for each metric, the results last requested for these very revisions.
func (r Reader) ScoresOf(ctx context.Context, subjects []record.SubjectRef) ([]ScoreBrief, error) {
	scores, err := db.Collect[ScoreBrief](ctx, r.tx, `
		SELECT `+scoreBrief+` FROM unnest($2::uuid[], $3::int[]) AS k(subject, subject_revision), LATERAL (
			SELECT *, rank() OVER (PARTITION BY metric ORDER BY requested_at DESC, run DESC)
			FROM evaluator.scores WHERE subject_id = k.subject AND revision = k.subject_revision AND project = $1) s
		WHERE rank = 1 ORDER BY metric, name`, r.tx.Project,
		db.Column(subjects, func(s *record.SubjectRef) pgtype.UUID { return db.UUID(s.ID) }),
		db.Column(subjects, func(s *record.SubjectRef) int { return s.Revision }))
	return scores, db.Wrap("read scores", err)
}

// Awaited is a result that has been asked for and has not come.
type Awaited struct {
	SubjectID, Metric string
	// Deferred says that it waits for budget, rather than for its judge.
	Deferred bool
}

// AwaitedOf returns what these very revisions are waiting for. They must be the project's.
func (r Reader) AwaitedOf(ctx context.Context, subjects []record.SubjectRef) ([]Awaited, error) {
	awaited, err := db.Collect[Awaited](ctx, r.tx, `
		SELECT subject.id, metric, bool_and(is_deferred) FROM unnest($1::uuid[], $2::int[]) AS subject(id, revision), `+awaitedOfSubject+`
		GROUP BY 1, 2 ORDER BY 2`,
		db.Column(subjects, func(s *record.SubjectRef) pgtype.UUID { return db.UUID(s.ID) }),
		db.Column(subjects, func(s *record.SubjectRef) int { return s.Revision }))
	return awaited, db.Wrap("look for pending scores", err)
}

// ScoreVersions returns the latest results that a metric has given for any revision of a subject.
func (r Reader) ScoreVersions(ctx context.Context, subjectID, metric string, limit int) ([]ScoreBrief, error) {
	scores, err := db.Collect[ScoreBrief](ctx, r.tx, `
		SELECT `+scoreBrief+` FROM evaluator.scores WHERE subject_id = $2 AND metric = $3 AND project = $1
		ORDER BY revision DESC, requested_at DESC, run DESC, name LIMIT $4`, r.tx.Project, db.UUID(subjectID), metric, limit)
	return scores, db.Wrap("read a score's history", err)
}

// HasScores reports whether any result of a conversation is stored.
func (r Reader) HasScores(ctx context.Context, conversationID string) (found bool, err error) {
	err = r.tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM evaluator.scores WHERE conversation_id = $2 AND project = $1)`,
		r.tx.Project, conversationID).Scan(&found)
	return found, db.Wrap("look for a conversation's scores", err)
}

// RecentScoreErrors returns the current results that are errors, those of the newest traffic first.
func (r Reader) RecentScoreErrors(ctx context.Context, limit int) ([]ScoreBrief, error) {
	scores, err := db.Collect[ScoreBrief](ctx, r.tx, `
		SELECT `+scoreBrief+` FROM evaluator.scores WHERE status = 'error' AND is_current AND project = $1
		ORDER BY started_at DESC LIMIT $2`, r.tx.Project, limit)
	return scores, db.Wrap("read failed evaluations", err)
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

// Score returns a result, or nil if there is none of that id.
func (r Reader) Score(ctx context.Context, id string) (*ScoreInFull, error) {
	scores, err := db.Collect[ScoreInFull](ctx, r.tx, `
		SELECT `+scoreBrief+`, scope, coalesce(conversation_id, ''), coalesce(batch_id, ''), coalesce(app, ''), coalesce(app_version, ''),
		       coalesce((SELECT goal FROM evaluator.batch_revisions WHERE batch = s.subject_id AND revision = s.revision),
		                (SELECT goal FROM evaluator.turns WHERE id = s.subject_id AND revision = s.revision), ''),
		       coalesce(judge_model, ''), coalesce(judge_input_tokens, 0), coalesce(judge_output_tokens, 0), judge_cost,
		       sample_probability, attempts, details, eval_span, links
		FROM evaluator.scores s WHERE id = $2 AND project = $1`, r.tx.Project, db.UUID(id))
	return db.First(scores), db.Wrap("read a score", err)
}

// PackedSpans reads what record.PackSpans wrote.
type PackedSpans []conversation.SpanRef

// ScanBytes implements pgtype.BytesScanner.
func (p *PackedSpans) ScanBytes(packed []byte) error { return (*record.SpanList)(p).ScanBytes(packed) }
