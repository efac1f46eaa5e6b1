package rate

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/review"
)

// queue is a review queue that gave every match of its filter a chance.
type queue struct {
	Filter           string
	CreatedAt        time.Time
	Population, Size int
	// These have an entry for each item that was answered.
	Subjects []string
	Chances  []float64
	Loose    []bool
}

// frame is what a queue could have drawn. share is what its answers are worth, as a share of that.
type frame struct {
	queue
	app, version string
	from, to     time.Time
	share        float64
}

func (f *frame) holds(s *subject) bool {
	return !s.ArrivedAt.After(f.CreatedAt) && !s.EndedAt.Before(f.from) && s.StartedAt.Before(f.to) &&
		(f.app == "" || f.app == s.App) && (f.version == "" || f.version == s.Version)
}

// Labels returns the names that queues have drawn a sample for, the latest first.
func Labels(ctx context.Context, tx db.Reader, limit int) (names []string, _ error) {
	err := tx.QueryRow(ctx, `
		SELECT ARRAY(SELECT label FROM evaluator.review_queues WHERE project = $1 AND chosen_by = ANY($2) GROUP BY 1 ORDER BY max(created_at) DESC LIMIT $3)`,
		tx.Project, review.Samples(), limit).Scan(&names)
	return names, db.Wrap("read review queues", err)
}

// isLasting says whether a filter asks only for what never changes: a time, an app and a version.
func isLasting(f filter.Filter) bool {
	values := f.Values()
	for _, key := range []string{"range", "from", "to", "app", "version", "sort"} {
		delete(values, key)
	}
	return len(values) == 0
}

// frames passes over a queue with any other filter: what it matched
// then, such as the failures of that day, is no longer known.
func frames(ctx context.Context, tx db.Reader, label string) (all []frame, _ error) {
	queues, err := db.Collect[queue](ctx, tx, `
		SELECT filter, created_at, population, (SELECT count(*) FROM evaluator.review_items WHERE queue = q.id), answered.*
		FROM evaluator.review_queues q, LATERAL (
			SELECT array_agg(coalesce(b.id, t.id)::text), array_agg(i.chance), array_agg(b.id IS NULL)
			FROM evaluator.review_items i JOIN evaluator.turns t ON t.id = i.turn_id AND t.is_current
			LEFT JOIN evaluator.batches b ON (b.conversation_id, b.batch_id, b.project) = (t.conversation_id, t.batch_id, t.project)
			WHERE i.queue = q.id AND EXISTS (SELECT FROM evaluator.review_claims WHERE (queue, position) = (i.queue, i.position) AND state = 'answered')) answered
		WHERE project = $1 AND label = $2 AND chosen_by = ANY($3) ORDER BY created_at`, tx.Project, db.Text(label), review.Samples())
	for _, q := range queues {
		values, _ := url.ParseQuery(q.Filter)
		f, bad := filter.FromValues(values, slices.Collect(maps.Keys(values))...)
		if bad == nil && isLasting(f) && len(q.Subjects) > 0 {
			from, to, _ := f.Bounds(q.CreatedAt) // FromValues has checked them.
			all = append(all, frame{q, f.App, f.Version, from, to, worth(q.Chances) / float64(q.Population)})
		}
	}
	return all, db.Wrap("read review queues", err)
}

// worth is the size of an even sample that is as precise as one with these chances (Kish).
func worth(chances []float64) float64 {
	var sum, squares float64
	for _, chance := range chances {
		sum, squares = sum+1/chance, squares+1/(chance*chance)
	}
	return sum * sum / squares
}

// fromQueues takes the answers of review queues. Their items come in random order, so a queue that is
// half done is a sample of half the size. Where queues overlap, each stands for a part, by what it is worth.
func (q Query) fromQueues(ctx context.Context, tx db.Reader) (s survey, _ error) {
	queues, err := frames(ctx, tx, q.Label)
	if err != nil || len(queues) == 0 {
		return s, err
	}
	// The rate is of conversations, unless most of what was drawn is turns without one.
	scope, lead := conversation.ScopeConversation, 0
	for _, f := range queues {
		for _, loose := range f.Loose {
			lead += map[bool]int{true: 1, false: -1}[loose]
		}
	}
	if lead > 0 {
		scope = conversation.ScopeTurn
	}
	good, err := q.verdicts(ctx, tx, scope)
	if err != nil || len(good) < LeastLabels {
		return s, err
	}
	labelled, _, err := q.subjects(ctx, tx, scope, true, slices.Collect(maps.Keys(good)))
	if err != nil || len(labelled) < LeastLabels {
		return s, err
	}
	shares := func(s *subject) (sum float64) {
		for i := range queues {
			if queues[i].holds(s) {
				sum += queues[i].share
			}
		}
		return sum
	}
	byID := map[string]*subject{}
	for i := range labelled {
		byID[labelled[i].ID] = &labelled[i]
	}
	s.draws = map[string][]Draw{}
	for _, f := range queues {
		for i, id := range f.Subjects {
			if l := byID[id]; l != nil && f.holds(l) {
				chance := f.Chances[i] * float64(len(f.Subjects)) / float64(f.Size)
				s.draws[id] = append(s.draws[id], Draw{Good: good[id], Chance: chance, Weight: f.share / shares(l) / chance})
			}
		}
	}
	all, seen, err := q.subjects(ctx, tx, scope, true, nil)
	for i := range all {
		if shares(&all[i]) > 0 {
			s.traffic = append(s.traffic, all[i].ID)
		}
	}
	s.seen = seen
	return s, err
}
