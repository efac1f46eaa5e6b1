package rate

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/reference"
)

// Query asks for the corrected rate of stored traffic.
type Query struct {
	// The verdicts are those of Label, read as Definition says, or else those of the metric Judge.
	Label      string
	Definition labels.Definition
	Judge      string
	// AtRandom vouches that all the labels, wherever they came from, are a simple random sample.
	AtRandom bool

	// Metric gives the scores. If it is empty, the one that fits the sample best does.
	Metric string
	// Filter chooses the traffic by its time and dimensions.
	Filter filter.Filter
	// Most is how many subjects to read. Of more, a random part is read, which widens the interval a little.
	Most int
}

// subject is a batch or a turn.
type subject struct {
	ID, ConversationID string
	App, Version       string
	StartedAt, EndedAt time.Time
	ArrivedAt          time.Time
	// Outside says that it lacks a dimension of the filter.
	Outside bool
}

// survey is a sample, and the traffic that it was drawn from.
type survey struct {
	draws map[string][]Draw
	// traffic has the ids of all that had a chance, or of the share seen of them.
	traffic []string
	seen    float64
}

// Stored returns the rate, or nil if too few verdicts have a known chance.
func Stored(ctx context.Context, tx db.Reader, q Query) (*Corrected, error) {
	gather := q.fromQueues
	if q.Judge != "" {
		gather = q.fromJudge
	} else if q.AtRandom {
		gather = q.fromAllLabels
	}
	s, err := gather(ctx, tx)
	if err != nil || len(s.draws) < LeastLabels || len(s.traffic) == 0 {
		return nil, err
	}
	drawn := slices.Sorted(maps.Keys(s.draws))
	scores, err := q.scores(ctx, tx, drawn, q.Metric)
	if err != nil {
		return nil, err
	}
	sampleOf := func(metric string) (sample []Draw) {
		for _, id := range drawn {
			for _, d := range s.draws[id] {
				d.Score = scoreOf(scores[metric], id)
				sample = append(sample, d)
			}
		}
		return sample
	}
	metric, best := q.Metric, 0.0
	for _, name := range slices.Sorted(maps.Keys(scores)) {
		if fit := explained(sampleOf(name)); fit > best {
			metric, best = name, fit
		}
	}

	var all map[string]map[string]reference.Score
	if metric != "" {
		if all, err = q.scores(ctx, tx, s.traffic, metric); err != nil {
			return nil, err
		}
	}
	traffic := Traffic{Seen: s.seen}
	for _, id := range s.traffic {
		score := all[metric][id]
		traffic.Add(scoreOf(all[metric], id), score.Passed, score.Probability)
	}
	corrected := Correct(sampleOf(metric), traffic)
	if corrected != nil {
		corrected.Metric = metric
	}
	return corrected, nil
}

// scores returns, by metric and subject, the scores that do not depend on what was drawn. One that was
// made because of a label does, and so does a sampled one beside a judge's, as all samples draw alike.
func (q Query) scores(ctx context.Context, tx db.Reader, ids []string, metric string) (map[string]map[string]reference.Score, error) {
	scores, err := reference.Scores(ctx, tx, ids, metric)
	byMetric := map[string]map[string]reference.Score{}
	for _, s := range scores {
		if s.Metric == q.Judge || s.Probability == 0 || q.Judge != "" && s.Probability < 1 {
			continue
		}
		if byMetric[s.Metric] == nil {
			byMetric[s.Metric] = map[string]reference.Score{}
		}
		byMetric[s.Metric][s.SubjectID] = s
	}
	return byMetric, err
}

func scoreOf(scores map[string]reference.Score, id string) float64 {
	if s, ok := scores[id]; ok {
		return s.Score
	}
	return math.NaN()
}

// explained is how much of the verdicts' variance the scores account for.
func explained(sample []Draw) float64 {
	var own Traffic
	for _, d := range sample {
		own.Add(d.Score, nil, 1)
	}
	_, s := gather(sample, own.sum/max(own.scored, 1))
	return s.slope() * (s.xy - s.x*s.y/s.w)
}

// subjects reads those of the query: the ones with these ids, or for nil up to Most, with the share
// that they are. Ids are hashes, so the lowest are a random part. loose keeps to turns without a conversation.
func (q Query) subjects(ctx context.Context, tx db.Reader, scope conversation.Scope, loose bool, ids []string) (found []subject, seen float64, _ error) {
	// A batch has arrived once its first turn has.
	rows := `(SELECT id, project, conversation_id, nullif(app, '') AS app, nullif(app_version, '') AS app_version, started_at, ended_at, batch_id
	          FROM evaluator.batches WHERE turn_count > 0) b`
	arrived := `coalesce((SELECT arrived_at FROM evaluator.turns
	                     WHERE (conversation_id, batch_id, project) = (b.conversation_id, b.batch_id, b.project) AND position = 1 LIMIT 1), started_at)`
	if scope == conversation.ScopeTurn {
		rows, arrived = `(SELECT * FROM evaluator.turns WHERE is_current AND (conversation_id IS NULL OR NOT @loose)) b`, `arrived_at`
	}
	chosen, err := filterdb.Compile(ctx, tx, q.Filter)
	if err != nil {
		return nil, 0, err
	}
	maps.Copy(chosen.Args, pgx.NamedArgs{"ids": ids, "loose": loose, "most": max(q.Most, len(ids)) + 1})
	// Dimensions are asked of the part that is read, or a rare one would have all the traffic searched.
	found, err = db.Collect[subject](ctx, tx, `
		SELECT id::text, coalesce(conversation_id, ''), coalesce(left(app, 200), '(none)'), coalesce(left(app_version, 200), '(none)'),
		       started_at, ended_at, `+arrived+`, NOT (true`+chosen.HasPairs(`b.conversation_id`, `b.id`, `b.batch_id`)+`)
		FROM (SELECT * FROM `+rows+` WHERE `+filterdb.InTime+` AND `+filterdb.OfApp+` AND (@ids::uuid[] IS NULL OR id = ANY(@ids))
		      ORDER BY id LIMIT @most) b ORDER BY b.id`, chosen.Args)
	if seen = 1; ids == nil && len(found) > q.Most {
		reached, _ := strconv.ParseUint(found[q.Most].ID[:8], 16, 32) // It is a UUID.
		found, seen = found[:q.Most], float64(reached+1)/(1<<32)
	}
	return slices.DeleteFunc(found, func(s subject) bool { return s.Outside }), seen, db.Wrap("read the traffic", err)
}

// fromJudge takes the results of a sampled metric's latest version, among the subjects that its sample could have taken.
func (q Query) fromJudge(ctx context.Context, tx db.Reader) (s survey, _ error) {
	m, err := reference.Latest(ctx, tx, q.Judge)
	if err != nil || m == nil {
		return s, err
	}
	all, seen, err := q.subjects(ctx, tx, m.Scope, false, nil)
	if err != nil {
		return s, err
	}
	s = survey{draws: map[string][]Draw{}, seen: seen}
	var n int
	var passed *bool
	var chance float64
	// What is left out is recorded under the metric's own name. A subject that the metric skips has no verdict to estimate.
	err = db.Each(ctx, tx, `
		SELECT k.n, s.* FROM unnest($1::uuid[]) WITH ORDINALITY AS k(id, n), LATERAL (
			SELECT passed, sample_probability FROM evaluator.scores
			WHERE subject_id = k.id AND is_current AND (metric, metric_version) = ($2, $3) AND sample_probability > 0
			  AND (name = $4 AND passed IS NOT NULL OR name IN ($2, $4) AND (left_out IS NOT NULL OR status = 'error')) LIMIT 1) s`,
		[]any{db.Column(all, func(s *subject) string { return s.ID }), m.Metric, m.Version, m.Name}, []any{&n, &passed, &chance}, func() error {
			if s.traffic = append(s.traffic, all[n-1].ID); passed != nil {
				s.draws[all[n-1].ID] = []Draw{{Good: *passed, Chance: chance * seen, Weight: 1 / (chance * seen), Cluster: all[n-1].ConversationID}}
			}
			return nil
		})
	return s, db.Wrap("read a judge's sample", err)
}

// verdicts says of each labelled subject whether it is good.
func (q Query) verdicts(ctx context.Context, tx db.Reader, scope conversation.Scope) (map[string]bool, error) {
	values, err := reference.Labels(ctx, tx, q.Label, scope, !q.AtRandom, math.MaxInt32)
	isGood := Judging(q.Definition, db.Column(values, func(v *reference.Value) float64 { return v.Value }))
	good := map[string]bool{}
	for _, v := range values {
		good[v.SubjectID] = isGood(v.Value)
	}
	return good, err
}

// Judging returns which of a label's values are good. Without a threshold, that is the better half of its range.
func Judging(d labels.Definition, values []float64) func(value float64) bool {
	middle := 0.5
	if lowest, highest := d.Bounds(); d.Kind() == labels.Scale {
		middle = float64(lowest+highest) / 2
	} else if slices.ContainsFunc(values, func(v float64) bool { return v != 0 && v != 1 }) {
		middle = slices.Min(values)/2 + slices.Max(values)/2
	}
	threshold := *cmp.Or(d.Threshold, &middle)
	return func(value float64) bool {
		return value == threshold || (value < threshold) == (d.Direction == conversation.LowerIsBetter)
	}
}

func (q Query) fromAllLabels(ctx context.Context, tx db.Reader) (s survey, _ error) {
	scope, _, err := reference.UsualScope(ctx, tx, q.Label)
	if err != nil {
		return s, err
	}
	good, err := q.verdicts(ctx, tx, scope)
	if err != nil || len(good) == 0 {
		return s, err
	}
	labelled, _, err := q.subjects(ctx, tx, scope, false, slices.Collect(maps.Keys(good)))
	if err != nil {
		return s, err
	}
	all, seen, err := q.subjects(ctx, tx, scope, false, nil)
	s = survey{map[string][]Draw{}, db.Column(all, func(s *subject) string { return s.ID }), seen}
	chance := min(1, float64(len(labelled))*seen/float64(len(all)))
	for _, l := range labelled {
		s.draws[l.ID] = []Draw{{Good: good[l.ID], Chance: chance, Weight: 1 / chance}}
	}
	return s, err
}
