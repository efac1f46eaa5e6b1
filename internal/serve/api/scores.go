package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/api/apidb"
)

const (
	maxWait = 5 * time.Minute
	// A wait polls, holding no connection in between, because any replica may finish the work.
	firstPoll, slowestPoll = 25 * time.Millisecond, 500 * time.Millisecond
)

type scoresAnswer struct {
	ConversationID string              `json:"conversation_id"`
	Complete       bool                `json:"complete"`
	Pending        []apidb.Pending     `json:"pending"`
	Scores         []apidb.ScoreResult `json:"scores"`
	NextCursor     *string             `json:"next_cursor"`
}

func (s *server) getScores(r *request) (any, error) {
	id, batchID := r.conversationID(), grouping.StoredID(r.query.Get("batch_id"))
	wait, page := r.duration("wait", maxWait), r.page(1000, 5000)
	if r.err != nil {
		return nil, r.err
	}
	ctx, deadline := r.Context(), time.Now().Add(wait)
	answer := scoresAnswer{ConversationID: id}
	var askedAt time.Time
	// look reads the scores only at the last, and in the snapshot that said what is pending.
	look := func(read apidb.Reader) (err error) {
		askedAt = cmp.Or(askedAt, read.Now())
		if answer.Pending, err = read.PendingFor(ctx, id, batchID, askedAt); err != nil {
			return err
		}
		answer.Complete = len(answer.Pending) == 0
		switch {
		case answer.Complete:
		case time.Now().Before(deadline):
			return nil
		case wait > 0 || answer.Pending[0].Kind != apidb.PendingArrival:
		case batchID != "":
			return refuse(http.StatusNotFound, "no turn of batch %q of conversation %q is known", batchID, id)
		default:
			return unknown(id)
		}
		scores, err := read.ConversationScores(ctx, id, batchID, page.after, page.limit+1)
		if err == nil {
			answer.Scores, answer.NextCursor, err = turnPage(page, scores)
		}
		return err
	}
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		if err := s.read(ctx, r.project, look); err != nil || answer.Scores != nil {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}
