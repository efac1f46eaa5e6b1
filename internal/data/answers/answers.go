// Package answers holds what a judge has said of one subject, so that no
// question is paid for twice: not by a retry, a later revision or a bundle's part.
package answers

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// Answer is a reply that had the shape asked for. It is stored, so its fields can be added to but not changed.
type Answer struct {
	JSON       []byte         `json:"json"`
	Tokens     []judge.Token  `json:"tokens,omitempty"`
	Model      string         `json:"model"`
	Parameters map[string]any `json:"parameters"`
}

// Sheet is one metric's answers, by a hash of the question. It is safe for
// concurrent use. A nil Sheet holds nothing and keeps nothing.
type Sheet struct {
	mu sync.Mutex
	// earlier are from other evaluations, and used are this one's.
	earlier, used map[string]Answer
	// owed was paid, but is on no result yet.
	owed conversation.Usage
}

// Get returns the answer to a question, if there is one.
func (s *Sheet) Get(key string) (Answer, bool) {
	if s == nil {
		return Answer{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	a, ok := s.used[key]
	if !ok {
		if a, ok = s.earlier[key]; ok {
			s.used[key] = a
		}
	}
	return a, ok
}

// Put keeps an answer.
func (s *Sheet) Put(key string, a Answer) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.used[key] = a
	}
}

// Owe notes a payment that the metric's next result is to show.
func (s *Sheet) Owe(usage conversation.Usage) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.owed = s.owed.Plus(usage)
	}
}

// Settle returns what is owed, and forgets it.
func (s *Sheet) Settle() (owed conversation.Usage) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		owed, s.owed = s.owed, conversation.Usage{}
	}
	return owed
}

type stored struct {
	Answers map[string]Answer  `json:"answers"`
	Owed    conversation.Usage `json:"owed,omitzero"`
}

// Encode returns the sheet as it is stored, or nil if it has nothing new to
// store. Once an evaluation is finished, the answers that it did not use are dropped.
func (s *Sheet) Encode(finished bool) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.used) == 0 && s.owed == (conversation.Usage{}) && (!finished || s.earlier == nil) {
		return nil
	}
	kept := map[string]Answer{}
	if !finished {
		maps.Copy(kept, s.earlier)
	}
	maps.Copy(kept, s.used)
	data, _ := json.Marshal(stored{kept, s.owed}) // It all came from JSON.
	return data
}

// NewSheet returns a sheet with what Encode gave. Without that, it is empty.
func NewSheet(encoded []byte) *Sheet {
	var before stored
	if json.Unmarshal(encoded, &before) != nil {
		before = stored{}
	}
	return &Sheet{earlier: before.Answers, used: map[string]Answer{}, owed: before.Owed}
}

// Book is one subject's sheets, by metric.
type Book map[string]*Sheet

type bookKey struct{}

// With returns a context in which metrics use the book.
func With(ctx context.Context, book Book) context.Context {
	return context.WithValue(ctx, bookKey{}, book)
}

// Of returns a metric's sheet in the context's book, or nil.
func Of(ctx context.Context, metric string) *Sheet {
	book, _ := ctx.Value(bookKey{}).(Book)
	return book[metric]
}
