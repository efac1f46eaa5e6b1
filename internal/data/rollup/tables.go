package rollup

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
)

// largestScore keeps the squares of a sum of scores within a float's range.
const largestScore = 1e100

const (
	ownerOfTurn = `coalesce(conversation_id, id::text)`
	// A turn that moves to another conversation keeps its scores, which name the old one, until it is scored again.
	ownerOfScore = `coalesce(
		CASE scope WHEN 'turn' THEN (SELECT ` + ownerOfTurn + ` FROM evaluator.turns WHERE id = r.subject_id AND is_current LIMIT 1) END,
		conversation_id, turn_id::text)`
)

// subjectRow is how a row of the turns or the scores begins.
type subjectRow struct {
	keyed
	ID                                [16]byte
	Start                             time.Time
	Conversation, Batch, App, Version string
}

// ofPeriods selects a subjectRow and more columns. The owner is a conversation's id, or that of a turn without one.
func ofPeriods(table, subjectID, owner, more string) string {
	return `
		SELECT n << 32 | (hashtext(` + owner + `) & 4294967295), ` + subjectID + `, started_at,
		       coalesce(conversation_id, ''), coalesce(batch_id, ''), coalesce(left(app, 200), '(none)'), coalesce(left(app_version, 200), '(none)'), ` + more + `
		FROM unnest($2::timestamptz[]) WITH ORDINALITY AS p(start, n), LATERAL (SELECT * FROM evaluator.` + table + `
			WHERE started_at >= start AND started_at < start + interval '15 minutes' AND project = $1 AND is_current OFFSET 0) r
		ORDER BY 1`
}

func (b *building) add(r *subjectRow) *draft {
	d := &draft{Subject: Subject{At: r.Start.Unix(), Conversation: r.Key.conversation()}, period: r.Key.period()}
	if key := (batchKey{r.Conversation, r.Batch}); key.id != "" {
		if b.batches[key] == nil {
			b.batches[key] = &batch{}
		}
		d.batch = b.batches[key]
	}
	d.release = [2]int32{b.pair(dimension.App + "=" + r.App), b.pair(dimension.Version + "=" + r.Version)}
	b.drafts, b.byID[r.ID] = append(b.drafts, d), d
	return d
}

func (b *building) turns(ctx context.Context) source {
	type row struct {
		subjectRow
		End           time.Time
		Opens, Failed bool
		Set, Tokens   int64
		Cost          float64
	}
	return sourceOf(cursor[row](ctx, b.tx, "turns", rowsAtOnce, ofPeriods("turns", "id", ownerOfTurn, `
		ended_at, coalesce(position = 1, false), error IS NOT NULL, coalesce(dimension_set, 0),
		least(coalesce(input_tokens, 0), 1e15::bigint) + least(coalesce(output_tokens, 0), 1e15::bigint), coalesce(cost, 0)`), b.project, b.periods),
		func(r *row) {
			d := b.add(&r.subjectRow)
			d.IsTurn, d.Opens, d.Alone, d.Failed = true, r.Opens, r.Conversation == "", r.Failed
			d.Millis, d.Tokens, d.Cost = max(0, r.End.Sub(r.Start).Milliseconds()), r.Tokens, min(r.Cost, largestScore)
			d.set, b.sets[r.Set] = r.Set, nil
		})
}

func (b *building) scores(ctx context.Context) source {
	type row struct {
		subjectRow
		Metric, MetricVersion, Name, Scope, Direction, Category string
		Outcome                                                 int16
		Scored                                                  bool
		Score, Weight                                           float64
	}
	return sourceOf(cursor[row](ctx, b.tx, "scores", rowsAtOnce, ofPeriods("scores", "subject_id", ownerOfScore, `
		metric, metric_version, name, scope, coalesce(direction, ''), coalesce(category, ''),
		CASE WHEN status = 'skipped' THEN 0 WHEN status <> 'ok' THEN 1 WHEN passed IS NULL THEN 2 WHEN passed THEN 3 ELSE 4 END::smallint,
		score IS NOT NULL, coalesce(score, 0), CASE WHEN status = 'ok' AND sample_probability > 1e-12 THEN 1 / sample_probability ELSE 1 END`), b.project, b.periods),
		func(r *row) {
			d := b.byID[r.ID]
			if d == nil {
				d = b.add(&r.subjectRow)
			}
			d.Results = append(d.Results, Result{
				Measure: b.measure(Measure{r.Metric, r.MetricVersion, r.Name, conversation.Scope(r.Scope), conversation.Direction(r.Direction)}),
				Outcome: Outcome(r.Outcome), Scored: r.Scored, Score: max(-largestScore, min(r.Score, largestScore)), Weight: r.Weight,
			})
			if r.Category != "" {
				d.categories = append(d.categories, dimension.Pair(dimension.OfMetric(r.Metric), r.Category))
			}
		})
}
