// Package dimensiondb stores the dimensions of turns and batches, and caps their values.
package dimensiondb

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// Set is the pairs of one turn.
type Set struct {
	Project   string
	StartedAt time.Time
	Pairs     []string
}

func (s Set) hour() time.Time { return s.StartedAt.Truncate(time.Hour) }

// ID is what a turn with these pairs refers to, unless the cap changes them. It is 0 without any.
func (s Set) ID() int64 {
	if len(s.Pairs) == 0 {
		return 0
	}
	return ids.Hash(append([]string{s.Project, strconv.FormatInt(s.hour().Unix(), 10)}, s.Pairs...)...)
}

// Store keeps the sets, and returns the id of each. It may wait for another
// writer of the same values, so take all advisory locks first.
func Store(ctx context.Context, tx db.Tx, sets []Set) ([]int64, error) {
	all := db.Column(sets, func(s *Set) int64 { return s.ID() })
	stored, err := hold(ctx, tx, all)
	if err != nil {
		return nil, err
	}
	var missing []Set
	for i, id := range all {
		if !stored[id] {
			missing = append(missing, sets[i])
		}
	}
	if len(missing) == 0 {
		return all, nil
	}
	if err := admit(ctx, tx, missing); err != nil {
		return nil, err
	}
	fresh := map[int64]Set{}
	for i, id := range all {
		if !stored[id] {
			all[i] = missing[0].ID()
			fresh[all[i]], missing = missing[0], missing[1:]
		}
	}
	// All writers insert in the same order, so none waits for one that waits for it.
	order := slices.Sorted(maps.Keys(fresh))
	_, err = tx.Exec(ctx, `
		INSERT INTO evaluator.dimension_sets (id, project, hour, pairs)
		SELECT id, project, hour, pairs::text[] FROM unnest($1::bigint[], $2::text[], $3::timestamptz[], $4::text[]) AS s(id, project, hour, pairs)
		ON CONFLICT DO NOTHING`, order,
		db.Column(order, func(id *int64) string { return fresh[*id].Project }),
		db.Column(order, func(id *int64) time.Time { return fresh[*id].hour() }),
		db.Column(order, func(id *int64) string { return arrayLiteral(fresh[*id].Pairs) }))
	if err == nil {
		_, err = hold(ctx, tx, order)
	}
	return all, db.Wrap("store dimensions", err)
}

var quoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayLiteral writes a list as text, since unnest takes no array of arrays.
func arrayLiteral(list []string) string {
	return `{"` + strings.Join(db.Column(list, func(text *string) string { return quoting.Replace(*text) }), `","`) + `"}`
}

// hold keeps the stored ones among some sets from being pruned, and says which those are.
func hold(ctx context.Context, tx db.Tx, sets []int64) (map[int64]bool, error) {
	stored := map[int64]bool{0: true}
	if !slices.ContainsFunc(sets, func(id int64) bool { return id != 0 }) {
		return stored, nil
	}
	var id int64
	err := db.Each(ctx, tx, `SELECT id FROM evaluator.dimension_sets WHERE id = ANY($1) FOR KEY SHARE`, []any{sets}, []any{&id},
		func() error { stored[id] = true; return nil })
	return stored, db.Wrap("look up dimensions", err)
}

// Stamp is new pairs for the current revision of a stored turn.
type Stamp struct {
	TurnID string
	Set
}

// Restamp changes turns' dimensions. That is no new revision of them, so nothing is scored again.
func Restamp(ctx context.Context, tx db.Tx, stamps []Stamp) error {
	if len(stamps) == 0 {
		return nil
	}
	sets, err := Store(ctx, tx, db.Column(stamps, func(s *Stamp) Set { return s.Set }))
	if err != nil {
		return err
	}
	var former []int64
	err = tx.QueryRow(ctx, `
		WITH stamped AS (
			UPDATE evaluator.turns t SET dimension_set = nullif(s.set, 0)
			FROM unnest($1::uuid[], $2::bigint[]) AS s(id, set),
			     LATERAL (SELECT ctid, dimension_set FROM evaluator.turns WHERE id = s.id AND is_current AND coalesce(dimension_set, 0) <> s.set OFFSET 0) was
			WHERE t.ctid = was.ctid RETURNING was.dimension_set)
		SELECT array_agg(DISTINCT dimension_set) FROM stamped WHERE dimension_set IS NOT NULL`,
		db.Column(stamps, func(s *Stamp) string { return s.TurnID }), sets).Scan(&former)
	if err != nil {
		return db.Wrap("change the dimensions of turns", err)
	}
	return Prune(ctx, tx, former)
}

// Release returns the sets of conversations and turns that are about to be erased, for Prune.
// The blanked turns keep their rows, and lose their dimensions now.
func Release(ctx context.Context, tx db.Tx, project string, conversationIDs, turnIDs, blanked []string) (sets []int64, err error) {
	err = tx.QueryRow(ctx, `
		WITH blanked AS (UPDATE evaluator.turns SET dimension_set = NULL WHERE id = ANY($4::uuid[]))
		SELECT array_agg(dimension_set) FROM (
			SELECT dimension_set FROM evaluator.turns WHERE conversation_id = ANY($2) AND project = $1
			UNION SELECT dimension_set FROM evaluator.turns WHERE id = ANY($3::uuid[] || $4::uuid[])) t
		WHERE dimension_set IS NOT NULL`, project, conversationIDs, turnIDs, blanked).Scan(&sets)
	return sets, db.Wrap("find the dimensions to erase", err)
}

// Prune deletes those of some sets that no turn has, and the values that only they had.
func Prune(ctx context.Context, tx db.Tx, sets []int64) error {
	if len(sets) == 0 {
		return nil
	}
	// One that a writer holds is about to be used. Looking for turns in a later statement sees those just committed.
	err := tx.QueryRow(ctx, `SELECT ARRAY(SELECT id FROM evaluator.dimension_sets WHERE id = ANY($1) FOR UPDATE SKIP LOCKED)`, sets).Scan(&sets)
	if err != nil {
		return db.Wrap("lock dimensions", err)
	}
	_, err = tx.Exec(ctx, `
		WITH gone AS (
			DELETE FROM evaluator.dimension_sets s WHERE id = ANY($1) AND NOT EXISTS (
				SELECT FROM evaluator.turns WHERE started_at >= s.hour AND started_at < s.hour + interval '1 hour' AND dimension_set = s.id OFFSET 0)
			RETURNING *)
		DELETE FROM evaluator.dimension_values v USING (SELECT DISTINCT project, unnest(pairs) AS pair FROM gone) g
		WHERE (v.project, v.name, v.value) = (g.project, split_part(pair, '=', 1), substr(pair, strpos(pair, '=') + 1)) AND NOT EXISTS (
			SELECT FROM evaluator.dimension_sets WHERE project = g.project AND g.pair = ANY(pairs) AND id <> ALL(ARRAY(SELECT id FROM gone)) OFFSET 0)`, sets)
	return db.Wrap("prune dimensions", err)
}

// Expire prunes up to limit sets of the hours before a time that have no turn left, and says whether there may be more.
func Expire(ctx context.Context, tx db.Tx, before time.Time, limit int) (more bool, err error) {
	var sets []int64
	err = tx.QueryRow(ctx, `
		SELECT ARRAY(SELECT id FROM evaluator.dimension_sets s WHERE hour < $1 AND NOT EXISTS (
			SELECT FROM evaluator.turns WHERE started_at >= s.hour AND started_at < s.hour + interval '1 hour' AND project = s.project OFFSET 0)
		LIMIT $2 FOR UPDATE SKIP LOCKED)`, before, limit).Scan(&sets)
	if err != nil {
		return false, db.Wrap("find unused dimensions", err)
	}
	return len(sets) == limit, Prune(ctx, tx, sets)
}

// Assign gives batches, by their own ids, a value of a dimension that no span
// bears, such as their topic. Their turns and all their scores take it too. It
// replaces an earlier value, and "" removes that. The caller keeps the values few.
func Assign(ctx context.Context, tx db.Tx, name string, values map[string]string) error {
	batches := slices.Sorted(maps.Keys(values))
	_, err := tx.Exec(ctx, `
		WITH changed AS (
			UPDATE evaluator.batches b SET assigned = nullif(ARRAY(SELECT p FROM unnest(assigned) p WHERE NOT starts_with(p, $1)) || array_remove(ARRAY[k.pair], $1), '{}')
			FROM unnest($2::uuid[], $3::text[]) AS k(id, pair)
			WHERE b.id = k.id AND NOT coalesce(k.pair = ANY(assigned), k.pair = $1) RETURNING project, first_ns, last_ns, turn_count)
		INSERT INTO evaluator.stale_periods (project, period)
		SELECT DISTINCT project, period FROM changed, evaluator.periods_of(first_ns, last_ns) period WHERE turn_count > 0`,
		dimension.Pair(name, ""), batches, db.Column(batches, func(id *string) string { return dimension.Pair(name, db.Text(values[*id])) }))
	return db.Wrap("assign a dimension", err)
}
