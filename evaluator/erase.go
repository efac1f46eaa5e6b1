package evaluator

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// An erasure is first recorded, and only then are its traces looked for and
// locked. A worker reads erasures after it has locked and read its traces. So
// either the worker sees the erasure and removes the spans itself, or the
// erasure finds them, waits for the worker, and removes what it wrote.

// EraseConversation removes all that is stored of a conversation, and all that
// comes later. It is safe to repeat. The Evaluator need not be running.
func (e *Evaluator) EraseConversation(ctx context.Context, key record.ConversationKey) (storage.Erased, error) {
	if err := e.Store.RecordErasure(ctx, record.ConversationOwner(key.Project, key.ID)); err != nil {
		return storage.Erased{}, err
	}
	traces, err := e.Store.TracesOfConversation(ctx, key)
	if err != nil {
		return storage.Erased{}, err
	}
	erased, err := e.erase(ctx, key.Project, traces, key.ID)
	if erased != (storage.Erased{}) {
		erased.Conversations = 1
	}
	return erased, err
}

// EraseUser erases each conversation in which a user has a turn, and the
// user's other spans and turns. What the user starts afterwards is kept.
func (e *Evaluator) EraseUser(ctx context.Context, project, id string) (storage.Erased, error) {
	var total storage.Erased
	// Conversations come first: once the user is recorded, workers remove the spans that lead to them.
	conversationIDs, err := e.conversationsOfUser(ctx, project, id)
	if err != nil {
		return total, err
	}
	for _, conversationID := range conversationIDs {
		erased, err := e.EraseConversation(ctx, record.ConversationKey{Project: project, ID: conversationID})
		if total.Add(erased); err != nil {
			return total, err
		}
	}
	if err := e.Store.RecordErasure(ctx, record.UserOwner(project, id)); err != nil {
		return total, err
	}
	traces, err := e.Store.TracesOfUser(ctx, project, id)
	if err != nil {
		return total, err
	}
	for chunk := range slices.Chunk(traces, maxChunk) {
		erased, err := e.erase(ctx, project, chunk)
		if total.Add(erased); err != nil {
			return total, err
		}
	}
	return total, nil
}

// conversationsOfUser returns the conversations in which a user has a turn, grouped or not.
func (e *Evaluator) conversationsOfUser(ctx context.Context, project, id string) ([]string, error) {
	traces, err := e.Store.TracesOfUser(ctx, project, id)
	if err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	for chunk := range slices.Chunk(traces, maxChunk) {
		err := e.withGroups(ctx, chunk, func(tx *storage.Tx, groups []group) error {
			turns, err := tx.OwnedTurns(ctx, chunk)
			for _, g := range groups {
				turns = append(turns, g.ownedTurns()...)
			}
			for _, t := range turns {
				if t.UserID == id && t.ConversationID != "" {
					ids[t.ConversationID] = true
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(ids)), nil
}

// erase removes what the traces hold of anything that is recorded as erased, and then the traces that refer to that.
func (e *Evaluator) erase(ctx context.Context, project string, traces []record.TraceKey, conversationIDs ...string) (storage.Erased, error) {
	total, referring, err := e.eraseTraces(ctx, project, traces, conversationIDs...)
	if err != nil {
		return total, err
	}
	for chunk := range slices.Chunk(referring, maxChunk) {
		erased, err := e.erase(ctx, project, chunk)
		if total.Add(erased); err != nil {
			return total, err
		}
	}
	return total, nil
}

// eraseTraces is one transaction of erase.
func (e *Evaluator) eraseTraces(ctx context.Context, project string, traces []record.TraceKey, conversationIDs ...string) (erased storage.Erased, referring []record.TraceKey, err error) {
	err = e.withGroups(ctx, traces, func(tx *storage.Tx, groups []group) error {
		var spans []erasure.Span
		var changed []record.TraceKey
		for _, g := range groups {
			chosen, err := g.erasedSpans(ctx, tx)
			if err != nil {
				return err
			}
			spans, changed = append(spans, chosen...), append(changed, g.traces...)
		}
		if referring, err = tx.EraseNames(ctx, project, spans); err != nil {
			return err
		}
		if erased, err = tx.Erase(ctx, project, spans, conversationIDs...); err != nil {
			return err
		}
		return tx.Requeue(ctx, changed)
	})
	return erased, referring, err
}

var errLinkHeld = errors.New("a worker holds a linked trace")

// withGroups locks and groups the traces and those linked to them, and runs fn in that transaction.
func (e *Evaluator) withGroups(ctx context.Context, traces []record.TraceKey, fn func(*storage.Tx, []group) error) error {
	for {
		err := e.Store.Write(ctx, func(tx *storage.Tx) error {
			if err := tx.LockTraces(ctx, traces...); err != nil {
				return err
			}
			groups, err := e.groupAll(ctx, tx, traces)
			if err != nil {
				return err
			}
			return fn(tx, groups)
		})
		if !errors.Is(err, errLinkHeld) || !sleep(ctx, rand.N(minPause)) {
			return err
		}
	}
}

func (e *Evaluator) groupAll(ctx context.Context, tx *storage.Tx, traces []record.TraceKey) ([]group, error) {
	var groups []group
	grouped := map[record.TraceKey]bool{}
	for _, trace := range traces {
		if grouped[trace] {
			continue
		}
		g, err := e.groupOne(ctx, tx, trace)
		if err != nil {
			return nil, err
		}
		for _, member := range g.traces {
			grouped[member] = true
		}
		groups = append(groups, g)
	}
	return groups, nil
}

// groupOne gives a trace that cannot be grouped no turns: it must still be erased, by the ids it bears.
func (e *Evaluator) groupOne(ctx context.Context, tx *storage.Tx, trace record.TraceKey) (result group, err error) {
	defer func() {
		if recover() != nil || errors.Is(err, db.ErrBadData) {
			result, err = group{project: trace.Project, traces: []record.TraceKey{trace}}, nil
		}
	}()
	g := newGathering(e.Grouping)
	if err := g.gather(ctx, tx, []storage.Claim{{TraceKey: trace}}); err != nil {
		return group{}, err
	}
	groups := g.groups()
	if len(groups) == 0 {
		return group{}, errLinkHeld
	}
	return groups[0], nil
}
