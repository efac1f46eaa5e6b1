package dimensiondb

import (
	"cmp"
	"context"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

type key struct{ Project, Name string }

type value struct {
	key
	Value string
}

// valueOf counts a tool that failed as that tool, so that the two are capped alike.
func valueOf(project, pair string) value {
	name, text := dimension.Split(pair)
	if name == dimension.FailedTool {
		name = dimension.Tool
	}
	return value{key{project, name}, text}
}

// admit puts "other" for the values of the sets that find no place under their dimension's cap.
// A value gives up its place after 30 days without use.
func admit(ctx context.Context, tx db.Tx, sets []Set) error {
	var keys []key
	for _, s := range sets {
		for _, pair := range s.Pairs {
			if k := valueOf(s.Project, pair).key; !slices.Contains(keys, k) {
				keys = append(keys, k)
			}
		}
	}
	// seenToday has an entry for each value with a place.
	seenToday, counts := map[value]bool{}, map[key]int{}
	var v value
	var today bool
	err := db.Each(ctx, tx, `
		SELECT k.project, k.name, value, seen_on >= current_date FROM unnest($1::text[], $2::text[]) AS k(project, name),
		LATERAL (SELECT * FROM evaluator.dimension_values WHERE (project, name) = (k.project, k.name) AND seen_on > current_date - 30 OFFSET 0) v`,
		[]any{db.Column(keys, func(k *key) string { return k.Project }), db.Column(keys, func(k *key) string { return k.Name })},
		[]any{&v.Project, &v.Name, &v.Value, &today},
		func() error { seenToday[v] = today; counts[v.key]++; return nil })
	if err != nil {
		return db.Wrap("read the values of dimensions", err)
	}
	var seen []value
	for i := range sets {
		pairs := slices.Clone(sets[i].Pairs)
		for j, pair := range pairs {
			v := valueOf(sets[i].Project, pair)
			if _, placed := seenToday[v]; !placed && counts[v.key] >= dimension.MostValues {
				name, _ := dimension.Split(pair)
				pairs[j], v.Value = dimension.Pair(name, dimension.Other), dimension.Other
			} else if !placed {
				counts[v.key]++
			}
			if !seenToday[v] {
				seenToday[v], seen = true, append(seen, v)
			}
		}
		slices.Sort(pairs)
		sets[i].Pairs = pairs
	}
	return note(ctx, tx, seen)
}

func note(ctx context.Context, tx db.Tx, seen []value) error {
	if len(seen) == 0 {
		return nil
	}
	slices.SortFunc(seen, func(a, b value) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value))
	})
	_, err := tx.Exec(ctx, `
		INSERT INTO evaluator.dimension_values (project, name, value, seen_on) SELECT *, current_date FROM unnest($1::text[], $2::text[], $3::text[])
		ON CONFLICT (project, name, value) DO UPDATE SET seen_on = excluded.seen_on`,
		db.Column(seen, func(v *value) string { return v.Project }),
		db.Column(seen, func(v *value) string { return v.Name }),
		db.Column(seen, func(v *value) string { return v.Value }))
	return db.Wrap("note the values of dimensions", err)
}

// Choices returns the latest values of each dimension in use, for a menu. App and version are not among them.
func Choices(ctx context.Context, tx db.Reader) (map[string][]string, error) {
	var pairs []string
	err := tx.QueryRow(ctx, `
		SELECT array_agg(DISTINCT pair) FROM (
			SELECT name || '=' || value AS pair
			FROM (SELECT *, row_number() OVER (PARTITION BY name ORDER BY seen_on DESC) AS n FROM evaluator.dimension_values WHERE project = $1) v WHERE n <= $2 + 1
			UNION ALL
			SELECT unnest(assigned) FROM (SELECT assigned, project FROM evaluator.batches ORDER BY started_at DESC LIMIT 2000) b WHERE project = $1
			UNION ALL
			SELECT evaluator.category_pair(metric, category) FROM (SELECT * FROM evaluator.score_tallies ORDER BY hour DESC LIMIT 5000) t
			WHERE project = $1 AND category IS NOT NULL) p`, tx.Project, dimension.MostValues).Scan(&pairs)
	return dimension.Values(pairs), db.Wrap("list the values of dimensions", err)
}
