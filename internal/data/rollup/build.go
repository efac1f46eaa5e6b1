package rollup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// built is the rollup of one period. It may hold nothing.
type built struct {
	period   time.Time
	subjects int
	data     []byte
}

// building reads some periods of a project from the tables.
type building struct {
	*Traffic
	q       db.Querier
	project string
	drafts  []*draft
	byID    map[[16]byte]*draft
	batches map[batchKey]*batch
	sets    map[int64][]string
}

type batchKey struct{ conversation, id string }

type batch struct {
	// shared is what its turns may take from it, and categories are those of its turns.
	shared, categories []string
}

// draft is a subject whose pairs are not known yet.
type draft struct {
	Subject
	batch      *batch
	set        int64
	release    [2]int32
	categories []string
}

const (
	release = `'app=' || coalesce(left(app, 200), '(none)'), 'version=' || coalesce(left(app_version, 200), '(none)')`
	// largestScore keeps the squares of a sum of scores within a float's range.
	largestScore = 1e100
)

// build makes the rollups of some periods, in their order.
func build(ctx context.Context, q db.Querier, project string, periods []time.Time) ([]built, error) {
	b := &building{Traffic: newTraffic(), q: q, project: project, byID: map[[16]byte]*draft{}, batches: map[batchKey]*batch{}, sets: map[int64][]string{}}
	for _, step := range []func(context.Context, []time.Time) error{b.readTurns, b.readScores, b.readBatches, b.readSets} {
		if err := step(ctx, periods); err != nil {
			return nil, db.Wrap("read a period's turns and scores", err)
		}
	}
	byPeriod := b.finish()
	// Last, so that whatever had expired when the tables were read is known to have.
	if err := b.carryOver(ctx, periods, byPeriod); err != nil {
		return nil, db.Wrap("read what has expired", err)
	}
	return db.Column(periods, func(period *time.Time) built {
		subjects := byPeriod[period.Unix()]
		slices.SortStableFunc(subjects, func(a, b Subject) int { return cmp.Compare(a.Conversation, b.Conversation) })
		return built{*period, len(subjects), b.encode(period.Unix(), subjects)}
	}), nil
}

func ofPeriods(table string) string {
	return ` FROM unnest($2::timestamptz[]) AS p(start), LATERAL (SELECT * FROM evaluator.` + table + `
		WHERE started_at >= start AND started_at < start + interval '15 minutes' AND project = $1 AND is_current OFFSET 0) r`
}

func (b *building) add(id [16]byte, d draft, key batchKey, app, version string) *draft {
	if key.id != "" {
		if b.batches[key] == nil {
			b.batches[key] = &batch{}
		}
		d.batch = b.batches[key]
	}
	d.release = [2]int32{b.pair(app), b.pair(version)}
	b.drafts, b.byID[id] = append(b.drafts, &d), &d
	return &d
}

func (b *building) readTurns(ctx context.Context, periods []time.Time) error {
	var (
		id           [16]byte
		hash         int32
		start, end   time.Time
		key          batchKey
		app, version string
		d            = draft{Subject: Subject{IsTurn: true}}
	)
	return db.Each(ctx, b.q, `
		SELECT id, hashtext(coalesce(conversation_id, id::text)), started_at, ended_at, coalesce(conversation_id, ''), coalesce(batch_id, ''), `+release+`,
		       coalesce(position = 1, false), error IS NOT NULL, coalesce(dimension_set, 0),
		       least(coalesce(input_tokens, 0), 1e15::bigint) + least(coalesce(output_tokens, 0), 1e15::bigint), coalesce(cost, 0)`+ofPeriods("turns"),
		[]any{b.project, periods}, []any{&id, &hash, &start, &end, &key.conversation, &key.id, &app, &version, &d.Opens, &d.Failed, &d.set, &d.Tokens, &d.Cost},
		func() error {
			d.Conversation, d.At, d.Millis, d.Cost = uint32(hash), start.Unix(), max(0, end.Sub(start).Milliseconds()), min(d.Cost, largestScore)
			d.Alone = key.conversation == ""
			b.add(id, d, key, app, version)
			b.sets[d.set] = nil
			return nil
		})
}

func (b *building) readScores(ctx context.Context, periods []time.Time) error {
	var (
		id                     [16]byte
		hash                   int32
		start                  time.Time
		key                    batchKey
		app, version, category string
		m                      Measure
		outcome                int16
		r                      Result
	)
	return db.Each(ctx, b.q, `
		SELECT subject_id, hashtext(coalesce(conversation_id, turn_id::text)), started_at, coalesce(conversation_id, ''), coalesce(batch_id, ''), `+release+`,
		       metric, metric_version, name, scope, coalesce(direction, ''), coalesce(category, ''),
		       CASE WHEN status = 'skipped' THEN 0 WHEN status <> 'ok' THEN 1 WHEN passed IS NULL THEN 2 WHEN passed THEN 3 ELSE 4 END::smallint,
		       score IS NOT NULL, coalesce(score, 0), CASE WHEN status = 'ok' AND sample_probability > 1e-12 THEN 1 / sample_probability ELSE 1 END`+ofPeriods("scores"),
		[]any{b.project, periods}, []any{
			&id, &hash, &start, &key.conversation, &key.id, &app, &version, &m.Metric, &m.Version, &m.Name, (*string)(&m.Scope), (*string)(&m.Direction),
			&category, &outcome, &r.Scored, &r.Score, &r.Weight,
		},
		func() error {
			d := b.byID[id]
			if d == nil {
				d = b.add(id, draft{Subject: Subject{At: start.Unix(), Conversation: uint32(hash)}}, key, app, version)
			}
			r.Measure, r.Outcome, r.Score = b.measure(m), Outcome(outcome), max(-largestScore, min(r.Score, largestScore))
			if d.Results = append(d.Results, r); category != "" {
				d.categories = append(d.categories, dimension.Pair(dimension.OfMetric(m.Metric), category))
			}
			return nil
		})
}

// readBatches reads what was assigned to the batches and, of those that reach
// outside their first period, the pairs of all their turns and results.
func (b *building) readBatches(ctx context.Context, _ []time.Time) error {
	var conversations, ids []string
	for key := range b.batches {
		conversations, ids = append(conversations, key.conversation), append(ids, key.id)
	}
	var n int
	var shared, categories []string
	return db.Each(ctx, b.q, `
		SELECT n, assigned || CASE WHEN straddles THEN ARRAY(SELECT DISTINCT * FROM evaluator.shared_pairs($1, k.conversation_id, k.batch_id)) END,
		       CASE WHEN straddles THEN ARRAY(
		           SELECT DISTINCT pair FROM evaluator.turns t, evaluator.categories_of(t.id) pair
		           WHERE (project, conversation_id, batch_id) = ($1, k.conversation_id, k.batch_id) AND is_current) END
		FROM unnest($2::text[], $3::text[]) WITH ORDINALITY AS k(conversation_id, batch_id, n), LATERAL (
			SELECT assigned, first_ns / 900000000000 <> last_ns / 900000000000 AS straddles FROM evaluator.batches
			WHERE (project, conversation_id, batch_id) = ($1, k.conversation_id, k.batch_id) AND turn_count > 0 OFFSET 0) b
		WHERE straddles OR assigned IS NOT NULL`,
		[]any{b.project, conversations, ids}, []any{&n, &shared, &categories},
		func() error {
			*b.batches[batchKey{conversations[n-1], ids[n-1]}] = batch{shared, categories}
			shared, categories = nil, nil
			return nil
		})
}

func (b *building) readSets(ctx context.Context, _ []time.Time) error {
	var ids []int64
	for id := range b.sets {
		ids = append(ids, id)
	}
	var id int64
	var pairs []string
	return db.Each(ctx, b.q, `SELECT id, pairs FROM evaluator.dimension_sets WHERE id = ANY($1)`, []any{ids}, []any{&id, &pairs}, func() error {
		b.sets[id], pairs = pairs, nil
		return nil
	})
}

// finish gives each subject its pairs, and returns the subjects by the start of their period.
func (b *building) finish() map[int64][]Subject {
	for _, d := range b.drafts {
		switch {
		case d.batch == nil:
		case d.IsTurn:
			d.batch.shared, d.batch.categories = append(d.batch.shared, b.sets[d.set]...), append(d.batch.categories, d.categories...)
		default:
			d.batch.shared = append(d.batch.shared, d.categories...)
		}
	}
	for _, of := range b.batches {
		of.shared = distinct(of.shared)
	}
	byPeriod := map[int64][]Subject{}
	for _, d := range b.drafts {
		pairs := slices.Concat(b.sets[d.set], distinct(d.categories))
		if d.batch != nil && d.IsTurn {
			pairs = dimension.Inherit(pairs, d.batch.shared)
		} else if d.batch != nil {
			pairs = distinct(slices.Concat(d.batch.shared, d.batch.categories))
		}
		d.Pairs = append(make([]int32, 0, 2+len(pairs)), d.release[:]...)
		for _, pair := range pairs {
			d.Pairs = append(d.Pairs, b.pair(pair))
		}
		period := time.Unix(d.At, 0).Truncate(Period).Unix()
		byPeriod[period] = append(byPeriod[period], d.Subject)
	}
	return byPeriod
}

func distinct(pairs []string) []string {
	slices.Sort(pairs)
	return slices.Compact(pairs)
}
