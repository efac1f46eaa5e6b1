package rollup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// subjectsAtOnce bounds what a build holds. A conversation's share of a period is never split.
var subjectsAtOnce = 10_000

// built is one part of a period's rollup. All but a busy period have only part 0.
type built struct {
	period         time.Time
	part, subjects int
	data           []byte
}

// building reads some periods of a project from the tables.
type building struct {
	*Traffic
	tx      db.Tx
	project string
	periods []time.Time
	// parts counts those made of each period.
	parts []int
	held
}

// held is what has been read for the next parts.
type held struct {
	drafts  []*draft
	old     []oldSubject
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
	period     int
	batch      *batch
	set        int64
	release    [2]int32
	categories []string
}

// build makes the rollups of some periods and hands them on in their order, a few parts at a time.
// It returns how many parts each period has.
func build(ctx context.Context, tx db.Tx, project string, periods []time.Time, take func([]built) error) ([]int, error) {
	b := &building{Traffic: newTraffic(), tx: tx, project: project, periods: periods, parts: make([]int, len(periods))}
	b.letGo()
	defer closeCursors(ctx, tx)
	// The stored rollups come last, so that whatever had expired when the tables were read is known to have.
	sources := []source{b.turns(ctx), b.scores(ctx), b.expired(ctx)}
	for through := key(0); through != end; {
		least := end
		for _, read := range sources {
			next, err := read(through)
			if err != nil {
				return nil, db.Wrap("read a period's turns and scores", err)
			}
			least = min(least, next)
		}
		if through = least; through != end && len(b.drafts)+len(b.old) < subjectsAtOnce {
			continue
		}
		if err := cmp.Or(b.readBatches(ctx), b.readSets(ctx)); err != nil {
			return nil, db.Wrap("read a period's dimensions", err)
		}
		if err := take(b.nextParts()); err != nil {
			return nil, err
		}
		b.letGo()
	}
	return b.parts, nil
}

func (b *building) letGo() {
	b.held = held{byID: map[[16]byte]*draft{}, batches: map[batchKey]*batch{}, sets: map[int64][]string{}}
}

// nextParts encodes what is held.
func (b *building) nextParts() (parts []built) {
	byPeriod := b.finish()
	b.carryOver(byPeriod)
	for n, subjects := range byPeriod {
		if len(subjects) > 0 {
			slices.SortStableFunc(subjects, func(a, b Subject) int { return cmp.Compare(a.Conversation, b.Conversation) })
			parts = append(parts, built{b.periods[n], b.parts[n], len(subjects), b.encode(b.periods[n].Unix(), subjects)})
			b.parts[n]++
		}
	}
	return parts
}

// readBatches reads what was assigned to the batches and, of those that reach
// outside their first period, the pairs of all their turns and results.
func (b *building) readBatches(ctx context.Context) error {
	var conversations, ids []string
	for key := range b.batches {
		conversations, ids = append(conversations, key.conversation), append(ids, key.id)
	}
	var n int
	var shared, categories []string
	return db.Each(ctx, b.tx, `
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

func (b *building) readSets(ctx context.Context) error {
	var ids []int64
	for id := range b.sets {
		ids = append(ids, id)
	}
	var id int64
	var pairs []string
	return db.Each(ctx, b.tx, `SELECT id, pairs FROM evaluator.dimension_sets WHERE id = ANY($1)`, []any{ids}, []any{&id, &pairs}, func() error {
		b.sets[id], pairs = pairs, nil
		return nil
	})
}

// finish gives each subject its pairs, and returns the subjects by the number of their period.
func (b *building) finish() [][]Subject {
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
	byPeriod := make([][]Subject, len(b.periods))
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
		byPeriod[d.period] = append(byPeriod[d.period], d.Subject)
	}
	return byPeriod
}

func distinct(pairs []string) []string {
	slices.Sort(pairs)
	return slices.Compact(pairs)
}
