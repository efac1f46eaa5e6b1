// Package erase removes conversations and users: what is stored when asked, and what arrives later.
package erase

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	tracesAtOnce = 256
	retryPause   = 50 * time.Millisecond
)

// Eraser erases on request.
//
// An erasure is first recorded, and only then are its traces looked for and
// locked. A worker reads erasures after it has locked and read its traces. So
// either the worker sees the erasure and removes the spans itself, or the
// erasure finds them, waits for the worker, and removes what it wrote.
type Eraser struct {
	Store    *storage.Store
	Grouping grouping.Options
	// Closed scores the batches that lost turns and closed again.
	Closed func(context.Context, *storage.Tx, []record.SubjectRef) error

	// trial, if set, is the one transaction of a dry run.
	trial *storage.Tx
}

var errDryRun = errors.New("a dry run is rolled back")

// Do carries a request out. A dry run does the same in one transaction, and rolls that back.
func (e Eraser) Do(ctx context.Context, r erasure.Request) (erased storage.Erased, err error) {
	if r.DryRun && e.trial == nil {
		err = e.Store.Write(ctx, func(tx *storage.Tx) error {
			e.trial = tx
			erased, err = e.Do(ctx, r)
			return cmp.Or(err, errDryRun)
		})
		if errors.Is(err, errDryRun) {
			err = nil
		}
		return erased, err
	}
	if r.UserID != "" {
		return e.User(ctx, r.Project, r.UserID)
	}
	return e.Conversation(ctx, record.ConversationKey{Project: r.Project, ID: r.ConversationID})
}

func (e Eraser) write(ctx context.Context, fn func(*storage.Tx) error) error {
	if e.trial != nil {
		return fn(e.trial)
	}
	return e.Store.Write(ctx, fn)
}

// record makes grouping remove whatever it meets of the owner from now on.
func (e Eraser) record(ctx context.Context, owner record.Owner) error {
	if e.trial == nil {
		return e.Store.RecordErasure(ctx, owner)
	}
	_, err := inner.Of(e.trial).Exec(ctx, `INSERT INTO evaluator.erasures (key) VALUES ($1) ON CONFLICT (key) DO UPDATE SET erased_at = now()`, owner)
	return db.Wrap("record an erasure", err)
}

// Conversation removes all that is stored of a conversation, and all that
// comes later. It is safe to repeat.
func (e Eraser) Conversation(ctx context.Context, key record.ConversationKey) (storage.Erased, error) {
	if err := e.record(ctx, record.ConversationOwner(key.Project, key.ID)); err != nil {
		return storage.Erased{}, err
	}
	traces, err := e.Store.TracesOfConversation(ctx, key)
	if err != nil {
		return storage.Erased{}, err
	}
	erased, err := e.withReferring(ctx, key.Project, traces, key.ID)
	if erased != (storage.Erased{}) {
		erased.Conversations = 1
	}
	return erased, err
}

// User erases each conversation in which a user has a turn, and the user's other spans and
// turns. Of a conversation that many users share it takes only this one's turns, and the
// copies of their text. What the user starts afterwards is kept.
func (e Eraser) User(ctx context.Context, project, id string) (total storage.Erased, err error) {
	// Conversations come first: once the user is recorded, workers remove the spans that lead to them.
	traces, err := e.Store.TracesOfUser(ctx, project, id)
	if err != nil {
		return total, err
	}
	said, err := e.saidBy(ctx, id, traces)
	if err != nil {
		return total, err
	}
	var shared []*sharedConversation
	for _, conversationID := range slices.Sorted(maps.Keys(said)) {
		key := record.ConversationKey{Project: project, ID: conversationID}
		c, err := e.ifShared(ctx, key, id, said[conversationID])
		var erased storage.Erased
		if c != nil && err == nil {
			// The user's own traces are left for last, so that a second try would still know the text.
			shared = append(shared, c)
			erased, err = c.removeCopies(ctx, traces)
		} else if err == nil {
			erased, err = e.Conversation(ctx, key)
		}
		if total.Add(erased); err != nil {
			return total, err
		}
	}
	if err := e.record(ctx, record.UserOwner(project, id)); err != nil {
		return total, err
	}
	if traces, err = e.Store.TracesOfUser(ctx, project, id); err != nil {
		return total, err
	}
	for chunk := range slices.Chunk(traces, tracesAtOnce) {
		erased, err := e.withReferring(ctx, project, chunk)
		if total.Add(erased); err != nil {
			return total, err
		}
	}
	for _, c := range shared {
		erased, err := c.removeTurns(ctx, traces)
		if total.Add(erased); err != nil {
			return total, err
		}
	}
	return total, nil
}

// saidBy returns, by conversation, the turns of a user that the traces' spans hold. A conversation of which only stored turns are left has none.
func (e Eraser) saidBy(ctx context.Context, id string, traces []record.TraceKey) (map[string][]conversation.Turn, error) {
	said := map[string][]conversation.Turn{}
	for chunk := range slices.Chunk(traces, tracesAtOnce) {
		err := e.withGroups(ctx, chunk, func(tx *storage.Tx, groups []gather.Group) error {
			stored, err := tx.OwnedTurns(ctx, chunk)
			for _, t := range stored {
				if t.UserID == id {
					said[t.ConversationID] = slices.Clip(said[t.ConversationID])
				}
			}
			for _, g := range groups {
				for _, t := range g.Turns {
					if t.UserID == id {
						said[t.ConversationID] = append(said[t.ConversationID], conversation.Turn{Input: t.Input, Output: t.Output, StartedAt: t.StartedAt})
					}
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	delete(said, "")
	return said, nil
}

// withReferring removes what the traces hold of anything that is recorded as erased, and then the traces that refer to that.
func (e Eraser) withReferring(ctx context.Context, project string, traces []record.TraceKey, conversationIDs ...string) (storage.Erased, error) {
	total, referring, err := e.eraseTraces(ctx, project, traces, conversationIDs...)
	if err != nil {
		return total, err
	}
	for chunk := range slices.Chunk(referring, tracesAtOnce) {
		erased, err := e.withReferring(ctx, project, chunk)
		if total.Add(erased); err != nil {
			return total, err
		}
	}
	return total, nil
}

// eraseTraces is one transaction of withReferring.
func (e Eraser) eraseTraces(ctx context.Context, project string, traces []record.TraceKey, conversationIDs ...string) (erased storage.Erased, referring []record.TraceKey, err error) {
	err = e.withGroups(ctx, traces, func(tx *storage.Tx, groups []gather.Group) error {
		var spans []erasure.Span
		var changed []record.TraceKey
		for _, g := range groups {
			chosen, err := erasedSpans(ctx, &g, tx)
			if err != nil {
				return err
			}
			spans, changed = append(spans, chosen...), append(changed, g.Traces...)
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
func (e Eraser) withGroups(ctx context.Context, traces []record.TraceKey, fn func(*storage.Tx, []gather.Group) error) error {
	for {
		err := e.write(ctx, func(tx *storage.Tx) error {
			if err := tx.LockTraces(ctx, traces...); err != nil {
				return err
			}
			groups, err := e.groupAll(ctx, tx, traces)
			if err != nil {
				return err
			}
			return fn(tx, groups)
		})
		// River locks jobs in any order. A dry run cannot go on, since all its work is rolled back.
		again := errors.Is(err, errLinkHeld) || db.IsDeadlock(err) && e.trial == nil
		if !again || !wait.Sleep(ctx, rand.N(retryPause)) {
			return err
		}
	}
}

func (e Eraser) groupAll(ctx context.Context, tx *storage.Tx, traces []record.TraceKey) ([]gather.Group, error) {
	var groups []gather.Group
	grouped := map[record.TraceKey]bool{}
	for _, trace := range traces {
		if grouped[trace] {
			continue
		}
		g, err := e.groupOne(ctx, tx, trace)
		if err != nil {
			return nil, err
		}
		for _, member := range g.Traces {
			grouped[member] = true
		}
		groups = append(groups, g)
	}
	return groups, nil
}

// groupOne gives a trace that cannot be grouped no turns: it must still be erased, by the ids it bears.
func (e Eraser) groupOne(ctx context.Context, tx *storage.Tx, trace record.TraceKey) (result gather.Group, err error) {
	defer func() {
		if recover() != nil || errors.Is(err, db.ErrBadData) {
			result, err = gather.Group{Project: trace.Project, Traces: []record.TraceKey{trace}}, nil
		}
	}()
	found, err := gather.Traces(ctx, tx, gather.Whole(trace), e.Grouping)
	if err != nil {
		return gather.Group{}, err
	}
	if len(found.Groups) == 0 {
		return gather.Group{}, errLinkHeld
	}
	return found.Groups[0], nil
}
