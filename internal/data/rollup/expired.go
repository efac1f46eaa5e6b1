package rollup

import (
	"cmp"
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
)

// oldSubject is of a stored rollup, some of whose scores have expired.
type oldSubject struct {
	keyed
	Subject
	turnsExpired bool
}

// expired reads the stored rollups that know more than the tables, because retention has removed it.
func (b *building) expired(ctx context.Context) source {
	type row struct {
		N            key
		TurnsExpired bool
		Data         []byte
	}
	next := cursor[row](ctx, b.tx, "expired_parts", partsAtOnce, `
		SELECT n, marked.turns_expired, r.data FROM unnest($2::timestamptz[]) WITH ORDINALITY AS p(start, n)
		JOIN evaluator.rollups marked ON (marked.project, marked.period, marked.part) = ($1, start, 0) AND marked.scores_expired
		JOIN evaluator.rollups r ON (r.project, r.period) = ($1, start) AND r.subjects > 0 ORDER BY n, r.part`, b.project, b.periods)
	return sourceOf(func() (old []oldSubject, err error) {
		parts, err := next()
		for _, part := range parts {
			b.Subjects = nil
			err = cmp.Or(err, (&decoder{Traffic: b.Traffic}).decode(b.periods[part.N-1].Unix(), part.Data))
			for _, s := range b.Subjects {
				old = append(old, oldSubject{keyed{part.N<<32 | key(s.Conversation)}, s, part.TurnsExpired})
			}
		}
		return old, err
	}, func(s *oldSubject) { b.old = append(b.old, *s) })
}

// carryOver adds to the periods what only the old subjects still know.
func (b *building) carryOver(byPeriod [][]Subject) {
	if len(b.old) == 0 {
		return
	}
	type identity struct {
		conversation uint32
		at           int64
		isTurn       bool
	}
	places := map[identity][]int{}
	for _, fresh := range byPeriod {
		for i, s := range fresh {
			id := identity{s.Conversation, s.At, s.IsTurn}
			places[id] = append(places[id], i)
		}
	}
	for _, s := range b.old {
		id, fresh := identity{s.Conversation, s.At, s.IsTurn}, &byPeriod[s.Key.period()]
		switch {
		case len(places[id]) > 0:
			b.restore(&(*fresh)[places[id][0]], s.Subject)
			places[id] = places[id][1:]
		case s.turnsExpired:
			// No erasure can find it any more, so it keeps nothing that may be a person's.
			s.Pairs = slices.DeleteFunc(slices.Clone(s.Pairs), func(pair int32) bool {
				name, _ := dimension.Split(b.Pairs[pair])
				return name != dimension.App && name != dimension.Version && (name == dimension.Topic || !slices.Contains(dimension.BuiltIn, name)) && !b.hasMetric(s.Results, name)
			})
			*fresh = append(*fresh, s.Subject)
		case !s.IsTurn:
			*fresh = append(*fresh, s.Subject)
		}
	}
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
