package pagedb

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

const (
	// searchBudget is how many rows one search may read, so that a page takes
	// about as long in a large database as in a small one. Dearer work counts
	// as several rows.
	searchBudget    = 60_000
	costOfText      = 6
	costOfJump      = 4
	costOfAThread   = 12
	rowsPerQuery    = 4000
	hitsPerQuery    = 600
	fewEnoughToSort = 15_000 // scores that are quicker to sort than to find in the shortfall index
)

// SearchMark is a place in a search's order, which descends by each field in turn.
type SearchMark struct {
	// Shortfall is 0 unless the worst come first.
	Shortfall float64
	At        time.Time
	ID        uuid.UUID
}

// ThreadHit is the first turn or score of a thread that a search matched. A
// thread is a conversation, or a turn without one.
type ThreadHit struct {
	SearchMark
	ConversationID string
	TurnID         string
	// OfTurn is false for a batch's score, whose turn is the batch's last.
	OfTurn bool
	// BatchID is empty for a turn's score.
	BatchID string
}

func (h *ThreadHit) thread() [2]string {
	if h.ConversationID != "" {
		return [2]string{h.ConversationID, ""}
	}
	return [2]string{"", h.TurnID}
}

// ThreadHits is one page of a search.
type ThreadHits struct {
	Hits []ThreadHit
	// Next is where to go on, and nil at the end.
	Next *SearchMark
	// Paused says that the search spent its budget before it filled the page.
	Paused bool
}

// SearchThreads returns up to limit threads that match, starting behind after.
// Each thread is on one page only.
func (r Reader) SearchThreads(ctx context.Context, f ThreadFilter, after *SearchMark, limit int) (ThreadHits, error) {
	s, err := r.newThreadScan(ctx, f)
	if err != nil {
		return ThreadHits{}, db.Wrap("plan a search", err)
	}
	// With sorting on, the planner would read the whole range to order it.
	if _, err := r.tx.Exec(ctx, `SET LOCAL enable_sort = off`); err != nil {
		return ThreadHits{}, db.Wrap("plan a search", err)
	}
	found, err := s.page(ctx, after, limit)
	if err == nil {
		_, err = r.tx.Exec(ctx, `SET LOCAL enable_sort = on`)
	}
	return found, db.Wrap("search conversations", err)
}

func (s *threadScan) page(ctx context.Context, after *SearchMark, limit int) (ThreadHits, error) {
	var found ThreadHits
	met := map[[2]string]bool{}
	at := after
	for budget := searchBudget; budget > s.rowCost; {
		start, more, err := s.skipEmptyHours(ctx, at)
		if err != nil || !more {
			return found, err
		}
		hits, reached, read, err := s.next(ctx, start, budget/s.rowCost)
		if err != nil {
			return found, err
		}
		budget -= read * s.rowCost
		hits = slices.DeleteFunc(hits, func(h ThreadHit) bool {
			again := met[h.thread()]
			met[h.thread()] = true
			return again
		})
		for some := range slices.Chunk(hits, 2*limit) {
			if after != nil {
				budget -= len(some) * costOfAThread
				if some, err = s.withoutListed(ctx, some, *after); err != nil {
					return found, err
				}
			}
			if found.Hits = append(found.Hits, some...); len(found.Hits) > limit {
				found.Hits, found.Next = found.Hits[:limit], &found.Hits[limit-1].SearchMark
				return found, nil
			}
		}
		if at = reached; at == nil {
			return found, nil
		}
	}
	found.Next, found.Paused = at, true
	return found, nil
}

// skipEmptyHours moves a search in time order past the hours where the tallies count no match.
func (s *threadScan) skipEmptyHours(ctx context.Context, at *SearchMark) (_ *SearchMark, more bool, err error) {
	s.args["reached"] = s.args["to"]
	if at != nil && !s.worstFirst {
		s.args["reached"] = at.At
	}
	var end *time.Time
	err = s.tx.QueryRow(ctx, `SELECT (SELECT hour + interval '1 hour' FROM `+s.promising+` AND hour <= @reached ORDER BY hour DESC LIMIT 1)`,
		s.args).Scan(&end)
	if end != nil && !s.worstFirst && (at == nil || !at.At.Before(*end)) {
		at = &SearchMark{At: *end}
	}
	return at, end != nil, err
}

// next reads up to most rows behind at, and returns those that match and the
// place reached, which is nil at the end.
func (s *threadScan) next(ctx context.Context, at *SearchMark, most int) (hits []ThreadHit, reached *SearchMark, read int, err error) {
	if s.sorted == 0 {
		most = min(most, rowsPerQuery)
	}
	s.args["rows"], s.args["hits"] = most, hitsPerQuery
	behind := "true"
	if at != nil {
		behind = s.compare("<", *at)
	}
	var hit ThreadHit
	var matches bool
	err = db.Each(ctx, s.tx, `
		SELECT * FROM (
			SELECT shortfall, started_at, id, coalesce(conversation_id, ''), `+s.turn+`, `+s.turn+` = `+s.subject+`, coalesce(batch_id, ''),
			       coalesce(`+s.matches+`, false) AS matches, row_number() OVER (ROWS UNBOUNDED PRECEDING) AS n
			FROM (SELECT *, `+s.shortfall+` AS shortfall FROM `+s.rows+` s WHERE `+s.indexed+` AND `+behind+`
			      ORDER BY `+s.order+` LIMIT @rows) s
			OFFSET 0) s
		WHERE matches OR n = @rows LIMIT @hits`,
		[]any{s.args}, []any{&hit.Shortfall, &hit.At, &hit.ID, &hit.ConversationID, &hit.TurnID, &hit.OfTurn, &hit.BatchID, &matches, &read},
		func() error {
			if matches {
				hits = append(hits, hit)
			}
			return nil
		})
	if read == most || len(hits) == hitsPerQuery {
		reached = &hit.SearchMark
	}
	return hits, reached, max(read, s.sorted/s.rowCost), err
}

// withoutListed drops the threads that an earlier page has shown, which are
// those with a match at or before the mark.
func (s *threadScan) withoutListed(ctx context.Context, hits []ThreadHit, mark SearchMark) ([]ThreadHit, error) {
	s.args["conversations"] = db.Column(hits, func(h *ThreadHit) string { return h.thread()[0] })
	s.args["turns"] = db.Column(hits, func(h *ThreadHit) pgtype.UUID { return db.UUID(h.thread()[1]) })
	var unlisted []ThreadHit
	var n int
	err := db.Each(ctx, s.tx, `
		SELECT n FROM unnest(@conversations::text[], @turns::uuid[]) WITH ORDINALITY AS k(conversation, turn, n)
		WHERE NOT EXISTS (
			SELECT FROM (SELECT * FROM `+s.table+` WHERE conversation_id = k.conversation OR `+s.subject+` = k.turn OFFSET 0) s
			WHERE `+s.indexed+` AND `+s.compare(">=", mark)+` AND `+s.matches+` OFFSET 0)
		ORDER BY n`,
		[]any{s.args}, []any{&n}, func() error { unlisted = append(unlisted, hits[n-1]); return nil })
	return unlisted, err
}

// compare returns the condition that a row's place stands in that relation to the mark.
func (s *threadScan) compare(operator string, mark SearchMark) string {
	s.args["shortfall"], s.args["at"], s.args["mark"] = mark.Shortfall, mark.At, db.UUID(mark.ID.String())
	if s.worstFirst {
		return `(` + s.shortfall + `, started_at, id) ` + operator + ` (@shortfall, @at, @mark)`
	}
	return `(started_at, id) ` + operator + ` (@at, @mark)`
}
