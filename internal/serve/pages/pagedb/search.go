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
	// Text has no index, so a rare phrase in a long history can take longer than anyone would wait.
	searchPatience  = 3 * time.Second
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
	// Paused says that the search ran out of patience before it filled the page.
	Paused bool
}

// Page returns up to limit threads that match, starting behind after. Each thread is on one page only.
func (s *Search) Page(ctx context.Context, after *SearchMark, limit int) (ThreadHits, error) {
	// With sorting on, the planner would read the whole range to order it.
	if _, err := s.tx.Exec(ctx, `SET LOCAL enable_sort = off`); err != nil {
		return ThreadHits{}, db.Wrap("plan a search", err)
	}
	found, err := s.page(ctx, after, limit)
	if err == nil {
		_, err = s.tx.Exec(ctx, `SET LOCAL enable_sort = on`)
	}
	return found, db.Wrap("search conversations", err)
}

func (s *Search) page(ctx context.Context, after *SearchMark, limit int) (ThreadHits, error) {
	var found ThreadHits
	met := map[[2]string]bool{}
	at := after
	for deadline := time.Now().Add(s.Patience); ; {
		start, more, err := s.skipEmptyHours(ctx, at)
		if err != nil || !more {
			return found, err
		}
		hits, reached, err := s.next(ctx, start)
		if err != nil {
			return found, err
		}
		hits = slices.DeleteFunc(hits, func(h ThreadHit) bool {
			again := met[h.thread()]
			met[h.thread()] = true
			return again
		})
		for some := range slices.Chunk(hits, 2*limit) {
			if some, err = s.sift(ctx, some, after); err != nil {
				return found, err
			}
			if found.Hits = append(found.Hits, some...); len(found.Hits) > limit {
				found.Hits, found.Next = found.Hits[:limit], &found.Hits[limit-1].SearchMark
				return found, nil
			}
		}
		if at = reached; at == nil {
			return found, nil
		}
		if time.Now().After(deadline) {
			found.Next, found.Paused = at, true
			return found, nil
		}
	}
}

// skipEmptyHours moves a search in time order past the hours where the tallies count no match.
func (s *Search) skipEmptyHours(ctx context.Context, at *SearchMark) (_ *SearchMark, more bool, err error) {
	s.Args["reached"] = s.Args["to"]
	if at != nil && !s.WorstFirst {
		s.Args["reached"] = at.At
	}
	var end *time.Time
	err = s.tx.QueryRow(ctx, `SELECT (SELECT hour + interval '1 hour' FROM `+s.promising+` AND hour <= @reached ORDER BY hour DESC LIMIT 1)`,
		s.Args).Scan(&end)
	if end != nil && !s.WorstFirst && (at == nil || !at.At.Before(*end)) {
		at = &SearchMark{At: *end}
	}
	return at, end != nil, err
}

// next reads some rows behind at, and returns those that match and the
// place reached, which is nil at the end.
func (s *Search) next(ctx context.Context, at *SearchMark) (hits []ThreadHit, reached *SearchMark, err error) {
	most, read := rowsPerQuery, 0
	if s.sorted {
		most = fewEnoughToSort
	}
	s.Args["rows"], s.Args["hits"] = most, hitsPerQuery
	behind := "true"
	if at != nil {
		behind = s.compare("<", *at)
	}
	var hit ThreadHit
	var matches bool
	err = db.Each(ctx, s.tx, `
		SELECT * FROM (
			SELECT shortfall, started_at, id, coalesce(conversation_id, ''), `+s.Turn+`, `+s.Turn+` = `+s.Subject+`, coalesce(batch_id, ''),
			       coalesce(`+s.Matches+`, false) AS matches, row_number() OVER (ROWS UNBOUNDED PRECEDING) AS n
			FROM (SELECT *, `+s.Shortfall+` AS shortfall FROM `+s.Rows+` s WHERE `+s.Indexed+` AND `+behind+`
			      ORDER BY `+s.order+` LIMIT @rows) s
			OFFSET 0) s
		WHERE matches OR n = @rows LIMIT @hits`,
		[]any{s.Args}, []any{&hit.Shortfall, &hit.At, &hit.ID, &hit.ConversationID, &hit.TurnID, &hit.OfTurn, &hit.BatchID, &matches, &read},
		func() error {
			if matches {
				hits = append(hits, hit)
			}
			return nil
		})
	if read == most || len(hits) == hitsPerQuery {
		reached = &hit.SearchMark
	}
	return hits, reached, err
}

// sift drops the threads that lack the turn which the filter asks for, and
// those that an earlier page has shown: they have a match at or before the mark.
func (s *Search) sift(ctx context.Context, hits []ThreadHit, mark *SearchMark) ([]ThreadHit, error) {
	wanted := s.HasTurn(`k.conversation`, `k.turn`)
	if mark != nil {
		wanted += ` AND NOT EXISTS (
			SELECT FROM (SELECT * FROM ` + s.Table + ` WHERE conversation_id = k.conversation OR ` + s.Subject + ` = k.turn OFFSET 0) s
			WHERE ` + s.Indexed + ` AND ` + s.compare(">=", *mark) + ` AND ` + s.Matches + ` OFFSET 0)`
	}
	s.Args["conversations"] = db.Column(hits, func(h *ThreadHit) string { return h.thread()[0] })
	s.Args["turns"] = db.Column(hits, func(h *ThreadHit) pgtype.UUID { return db.UUID(h.thread()[1]) })
	var kept []ThreadHit
	var n int
	err := db.Each(ctx, s.tx, `
		SELECT n FROM unnest(@conversations::text[], @turns::uuid[]) WITH ORDINALITY AS k(conversation, turn, n)
		WHERE `+wanted+` ORDER BY n`,
		[]any{s.Args}, []any{&n}, func() error { kept = append(kept, hits[n-1]); return nil })
	return kept, err
}

// compare returns the condition that a row's place stands in that relation to the mark.
func (s *Search) compare(operator string, mark SearchMark) string {
	s.Args["shortfall"], s.Args["at"], s.Args["mark"] = mark.Shortfall, mark.At, db.UUID(mark.ID.String())
	if s.WorstFirst {
		return `(` + s.Shortfall + `, started_at, id) ` + operator + ` (@shortfall, @at, @mark)`
	}
	return `(started_at, id) ` + operator + ` (@at, @mark)`
}
