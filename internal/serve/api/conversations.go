package api

import (
	"errors"
	"net/http"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/api/apidb"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// maxTurnsAPage ends a page of a conversation's batches early. A batch is never divided.
const maxTurnsAPage = 1000

type batch struct {
	apidb.BatchResult
	Scores []apidb.ScoreResult `json:"scores"`
	Turns  []turn              `json:"turns,omitempty"`
}

type turn struct {
	apidb.TurnResult
	Scores []apidb.ScoreResult `json:"scores"`
}

type listAnswer struct {
	Conversations []batch `json:"conversations"`
	NextCursor    *string `json:"next_cursor"`
}

func (s *server) listConversations(r *request) (any, error) {
	filter := apidb.BatchFilter{
		App: r.query.Get("app"), State: r.oneOf("state", "open", "closed", "aborted"),
		Since: r.time("since"), Until: r.time("until"), Metric: r.query.Get("metric"), Passed: r.boolean("passed"),
	}
	var dimensions []string
	for _, name := range slices.Concat([]string{dimension.Version, "user"}, dimension.BuiltIn, s.Dimensions) {
		if value := r.query.Get(name); value != "" {
			dimensions = append(dimensions, name+"="+value)
		}
	}
	page := r.page(50, 500)
	if r.err != nil {
		return nil, r.err
	}
	var answer listAnswer
	return &answer, s.read(r.Context(), r.project, func(read apidb.Reader) error {
		batches, err := read.LatestBatchesWith(r.Context(), filter, dimensions, page.after, page.limit+1)
		if err != nil {
			return err
		}
		if batches, answer.NextCursor, err = turnPage(page, batches); err != nil {
			return err
		}
		scores, err := read.ScoresOf(r.Context(), batches, nil)
		answer.Conversations = nest(batches, nil, scores)
		return err
	})
}

type conversationAnswer struct {
	ConversationID string  `json:"conversation_id"`
	Batches        []batch `json:"batches"`
	NextCursor     *string `json:"next_cursor"`
}

func (s *server) getConversation(r *request) (any, error) {
	id, page := r.conversationID(), r.page(100, 500)
	if r.err != nil {
		return nil, r.err
	}
	answer := conversationAnswer{ConversationID: id}
	return &answer, s.read(r.Context(), r.project, func(read apidb.Reader) error {
		batches, err := read.BatchesOf(r.Context(), id, page.after, page.limit+1)
		if err != nil {
			return err
		}
		if len(batches) == 0 && page.after.ID == "" {
			return unknown(id)
		}
		var batchIDs []string
		for i, turns := 0, 0; i < min(len(batches), page.limit) && turns < maxTurnsAPage; i++ {
			batchIDs, turns = append(batchIDs, batches[i].BatchID), turns+batches[i].TurnCount
		}
		page.limit = len(batchIDs)
		if batches, answer.NextCursor, err = turnPage(page, batches); err != nil {
			return err
		}
		turns, err := read.TurnsOf(r.Context(), id, batchIDs)
		if err != nil {
			return err
		}
		scores, err := read.ScoresOf(r.Context(), batches, turns)
		answer.Batches = nest(batches, turns, scores)
		return err
	})
}

// nest puts turns in their batches, and scores in both. No list is null.
func nest(batches []apidb.BatchResult, turns []apidb.TurnResult, scores map[string][]apidb.ScoreResult) []batch {
	scoresOf := func(id string) []apidb.ScoreResult { return append([]apidb.ScoreResult{}, scores[id]...) }
	turnsOf := map[string][]turn{}
	for _, t := range turns {
		turnsOf[t.BatchID] = append(turnsOf[t.BatchID], turn{t, scoresOf(t.ID)})
	}
	nested := make([]batch, len(batches))
	for i, b := range batches {
		nested[i] = batch{b, scoresOf(b.SubjectID), turnsOf[b.BatchID]}
	}
	return nested
}

type closeAnswer struct {
	ConversationID string `json:"conversation_id"`
}

func (s *server) closeConversation(r *request) (any, error) {
	id := r.conversationID()
	if r.err != nil {
		return nil, r.err
	}
	err := s.Evaluator.Close(r.Context(), record.ConversationKey{Project: r.project, ID: id})
	if errors.Is(err, evaluator.ErrUnknownConversation) {
		return nil, unknown(id)
	}
	return closeAnswer{id}, err
}

type eraseAnswer struct {
	ConversationID string `json:"conversation_id"`
	storage.Erased
}

func (s *server) eraseConversation(r *request) (any, error) {
	id := r.conversationID()
	if r.err != nil {
		return nil, r.err
	}
	erased, err := s.Writer.EraseEachForm(id, func(stored string) (storage.Erased, error) {
		return s.Evaluator.EraseConversation(r.Context(), record.ConversationKey{Project: r.project, ID: stored})
	})
	return eraseAnswer{id, erased}, err
}

func unknown(conversationID string) error {
	return refuse(http.StatusNotFound, "no turn of conversation %q is known", conversationID)
}
