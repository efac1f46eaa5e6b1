package storage

import (
	"context"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// Request is one wish to have a metric evaluated for a subject. However often
// it is attempted, its results are stored once.
type Request struct {
	Project string             `json:"project"`
	Scope   conversation.Scope `json:"scope"`
	Subject SubjectRef         `json:"subject"`
	Metric  string             `json:"metric"`
	Version string             `json:"version"`
	// Run is 0 for live scoring; a backfill has its own.
	Run         int64     `json:"run"`
	RequestedAt time.Time `json:"requested_at"`
	// Probability is the chance that the subject had of being evaluated.
	Probability float64 `json:"probability"`
}

// Origin is what a score repeats of its subject, so that it can be filtered
// without a join and outlive the transcript.
type Origin struct {
	ConversationID, BatchID string
	TurnID                  string
	App, AppVersion         string
	StartedAt               time.Time
}

// Origin returns the subject's facts. A batch's scores are owned by its last turn.
func (s *Subject) Origin() Origin {
	turns := s.Batch.Turns
	last := &turns[len(turns)-1]
	return Origin{s.Batch.ConversationID, s.Batch.ID, last.ID, last.App, last.AppVersion, turns[0].StartedAt}
}

// LeftOut is the cause of a skip that the config asked for. It is empty for any other result.
type LeftOut string

// The ways in which the config leaves a subject out.
const (
	Filtered   LeftOut = "filtered"
	SampledOut LeftOut = "sampled_out"
	OverBudget LeftOut = "over_budget"
)

// Evaluation is the outcome of a request.
type Evaluation struct {
	Request
	Origin   Origin
	Results  []conversation.Result
	Attempts int
	LeftOut  LeftOut

	// The rest describes the evaluation's span, and is zero where nothing was evaluated.
	Span               conversation.SpanRef
	Links              []conversation.SpanRef
	StartedAt, EndedAt time.Time
}

// ScoreID returns the id of the result of that name.
func (r *Request) ScoreID(name string) string {
	return ids.Derive("score", r.Subject.ID, strconv.Itoa(r.Subject.Revision), r.Metric, r.Version, name, strconv.FormatInt(r.Run, 10))
}

const retireScores = `UPDATE evaluator.scores SET is_current = false WHERE subject_id = ANY($1::uuid[]) AND is_current`

// InsertScores stores results as current. Where the subject may have other
// results of the metric, ElectScores must follow. The caller holds the
// subjects' locks.
func (t *Tx) InsertScores(ctx context.Context, evaluations []Evaluation) error {
	type score struct {
		*Evaluation
		*conversation.Result
	}
	var scores []score
	for i := range evaluations {
		for j := range evaluations[i].Results {
			scores = append(scores, score{&evaluations[i], &evaluations[i].Results[j]})
		}
	}
	const columns = `id subject_id turn_id revision attempts run started_at requested_at score threshold sample_probability
		judge_input_tokens judge_output_tokens judge_cached_tokens judge_cost eval_started_at eval_ended_at passed is_current
		project conversation_id batch_id app app_version scope metric metric_version name status direction judge_model
		eval_span links reason details left_out`
	return copyRows(ctx, t.tx, "scores", columns, scores, func(s *score) ([]any, error) {
		details, err := jsonb(s.Details)
		if err != nil {
			return nil, err
		}
		span, err := packSpans(s.Span)
		if err != nil {
			return nil, err
		}
		links, err := packSpans(s.Links...)
		origin, usage := s.Origin, s.JudgeUsage
		return []any{
			binaryID(s.ScoreID(s.Name)), binaryID(s.Subject.ID), binaryID(origin.TurnID), s.Subject.Revision, s.Attempts, s.Run,
			origin.StartedAt, s.RequestedAt, s.Score, s.Threshold, s.Probability,
			orNull(usage.InputTokens), orNull(usage.OutputTokens), orNull(usage.CachedTokens), usage.Cost,
			orNull(s.StartedAt), orNull(s.EndedAt), s.Passed, true,
			s.Project, orNull(origin.ConversationID), orNull(origin.BatchID), orNull(origin.App), orNull(origin.AppVersion),
			string(s.Scope), s.Metric, s.Version, text(s.Name), string(s.Status), orNull(string(s.Direction)), orNull(text(s.JudgeModel)),
			span, links, orNull(text(s.Reason)), details, orNull(string(s.LeftOut)),
		}, err
	})
}

// packSpans lays span references end to end, 24 bytes each.
func packSpans(spans ...conversation.SpanRef) (packed []byte, err error) {
	for _, span := range spans {
		if packed, err = hex.AppendDecode(packed, []byte(span.TraceID+span.SpanID)); err != nil {
			return nil, err
		}
	}
	return packed, nil
}

// ElectScores settles which results of the subjects are current: for each
// metric, those of the highest revision that were requested last, and none if
// the subject is retired. One evaluation supersedes all results of another,
// whatever their names, or a repaired error would stay beside its repair.
func (t *Tx) ElectScores(ctx context.Context, subjectIDs []string) error {
	if len(subjectIDs) == 0 {
		return nil
	}
	_, err := t.tx.Exec(ctx, `
		UPDATE evaluator.scores SET is_current = NOT is_current WHERE id = ANY(ARRAY(
			SELECT id FROM (
				SELECT id, is_current,
				       rank() OVER (PARTITION BY subject_id, metric ORDER BY revision DESC, requested_at DESC, run DESC) = 1
				       AND (EXISTS (SELECT FROM evaluator.turns t WHERE t.id = subject_id AND t.is_current OFFSET 0)
				            OR EXISTS (SELECT FROM evaluator.batches b WHERE b.id = subject_id AND b.turn_count > 0 OFFSET 0)) AS elected
				FROM evaluator.scores WHERE subject_id = ANY($1)
			) s WHERE is_current <> elected))`,
		column(subjectIDs, func(id *string) pgtype.UUID { return binaryID(*id) }))
	return wrap("elect current scores", err)
}

const settled = `
	SELECT EXISTS (SELECT FROM evaluator.scores
	               WHERE subject_id = $1 AND revision = $2 AND metric = $3 AND metric_version = $4 AND run = $5)
	       OR NOT (EXISTS (SELECT FROM evaluator.turns WHERE id = $1 AND revision = $2)
	               OR EXISTS (SELECT FROM evaluator.batch_revisions WHERE batch = $1 AND revision = $2))`

// Settled reports whether a request needs nothing more: its results are
// stored, or its subject is gone.
func (s *Store) Settled(ctx context.Context, r Request) (done bool, err error) {
	err = s.pool.QueryRow(ctx, settled, r.Subject.ID, r.Subject.Revision, r.Metric, r.Version, r.Run).Scan(&done)
	return done, wrap("look for a stored result", err)
}

// Settled is Store.Settled for a caller that holds the subject's lock, and so
// can rely on the answer.
func (t *Tx) Settled(ctx context.Context, r Request) (done bool, err error) {
	err = t.tx.QueryRow(ctx, settled, r.Subject.ID, r.Subject.Revision, r.Metric, r.Version, r.Run).Scan(&done)
	return done, wrap("look for a stored result", err)
}
