package rollup

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// carryOver adds to the periods what only their stored rollups still know, because retention has removed it.
func (b *building) carryOver(ctx context.Context, periods []time.Time, byPeriod map[int64][]Subject) error {
	var period time.Time
	var turnsExpired bool
	var data []byte
	return db.Each(ctx, b.q, `SELECT period, turns_expired, data FROM evaluator.rollups WHERE project = $1 AND period = ANY($2) AND scores_expired`,
		[]any{b.project, periods}, []any{&period, &turnsExpired, &data},
		func() error {
			b.Subjects = nil
			err := (&decoder{Traffic: b.Traffic}).decode(period.Unix(), data)
			byPeriod[period.Unix()] = b.merge(byPeriod[period.Unix()], b.Subjects, turnsExpired)
			return err
		})
}

func (t *Traffic) merge(fresh, old []Subject, turnsExpired bool) []Subject {
	type identity struct {
		conversation uint32
		at           int64
		isTurn       bool
	}
	places := map[identity][]int{}
	for i, s := range fresh {
		id := identity{s.Conversation, s.At, s.IsTurn}
		places[id] = append(places[id], i)
	}
	for _, s := range old {
		id := identity{s.Conversation, s.At, s.IsTurn}
		switch {
		case len(places[id]) > 0:
			t.restore(&fresh[places[id][0]], s)
			places[id] = places[id][1:]
		case turnsExpired:
			// No erasure can find it any more, so it keeps nothing that may be a person's.
			s.Pairs = slices.DeleteFunc(slices.Clone(s.Pairs), func(pair int32) bool {
				name, _ := dimension.Split(t.Pairs[pair])
				return name != dimension.App && name != dimension.Version && (name == dimension.Topic || !slices.Contains(dimension.BuiltIn, name)) && !t.hasMetric(s.Results, name)
			})
			fresh = append(fresh, s)
		case !s.IsTurn:
			fresh = append(fresh, s)
		}
	}
	return fresh
}

// restore gives a subject back the results, with their categories, of the metrics that it has lost.
func (t *Traffic) restore(s *Subject, old Subject) {
	lost := slices.DeleteFunc(slices.Clone(old.Results), func(r Result) bool { return t.hasMetric(s.Results, t.dimensionOf(r)) })
	s.Results = append(s.Results, lost...)
	for _, pair := range old.Pairs {
		if name, _ := dimension.Split(t.Pairs[pair]); t.hasMetric(lost, name) && !slices.Contains(s.Pairs, pair) {
			s.Pairs = append(s.Pairs, pair)
		}
	}
}

func (t *Traffic) dimensionOf(r Result) string {
	return dimension.OfMetric(t.Measures[r.Measure].Metric)
}

// hasMetric takes the metric by its dimension.
func (t *Traffic) hasMetric(results []Result, name string) bool {
	return slices.ContainsFunc(results, func(r Result) bool { return t.dimensionOf(r) == name })
}
