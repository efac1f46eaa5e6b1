package erase

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/gather"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/privacy/erasure"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// erasures says when conversations and users were erased.
type erasures map[record.Owner]time.Time

func (e erasures) hasConversation(project, id string) bool {
	_, erased := e[record.ConversationOwner(project, id)]
	return erased
}

// has is true of every turn of an erased conversation, and of an erased user's turns until then.
func (e erasures) has(project string, t storage.OwnedTurn) bool {
	at, userErased := e[record.UserOwner(project, t.UserID)]
	return userErased && (!t.StartedAt.After(at) || !t.ArrivedAt.After(at)) || e.hasConversation(project, t.ConversationID)
}

func ownedTurns(g *gather.Group) []storage.OwnedTurn {
	turns := make([]storage.OwnedTurn, len(g.Turns))
	for i := range g.Turns {
		t := &g.Turns[i]
		turns[i] = storage.OwnedTurn{
			SpanRef: t.Root, ConversationID: t.ConversationID, UserID: t.UserID,
			StartedAt: t.StartedAt, EndedAt: t.EndedAt, ArrivedAt: t.ArrivedAt,
		}
	}
	return turns
}

// ownersOf returns whose the group's end signals and these turns are.
func ownersOf(g *gather.Group, turns []storage.OwnedTurn) []record.Owner {
	var owners []record.Owner
	for _, t := range turns {
		owners = append(owners, record.ConversationOwner(g.Project, t.ConversationID), record.UserOwner(g.Project, t.UserID))
	}
	for _, ends := range g.Ends {
		for _, end := range ends {
			owners = append(owners, record.ConversationOwner(g.Project, end.ConversationID))
		}
	}
	return owners
}

// Arrivals removes from storage what has arrived of erased conversations
// and users, and returns the groups that lost nothing. The others are queued again.
func Arrivals(ctx context.Context, tx *storage.Tx, groups []gather.Group, tell func(project string, spans int)) ([]gather.Group, error) {
	if found, err := tx.AnyErasure(ctx); !found || err != nil {
		return groups, err
	}
	owners := make([][]record.Owner, len(groups))
	for i := range groups {
		owners[i] = ownersOf(&groups[i], ownedTurns(&groups[i]))
	}
	erased, err := tx.Erasures(ctx, slices.Concat(owners...))
	if err != nil {
		return nil, err
	}
	touched, err := tx.TouchedByErasure(ctx, gather.TracesOf(groups))
	if err != nil {
		return nil, err
	}
	dropped := map[string]int64{}
	whole := make([]gather.Group, 0, len(groups))
	for i, g := range groups {
		var spans []erasure.Span
		if slices.ContainsFunc(owners[i], func(o record.Owner) bool { return !erased[o].IsZero() }) ||
			slices.ContainsFunc(g.Traces, func(k record.TraceKey) bool { return slices.Contains(touched, k) }) {
			if spans, err = erasedSpans(ctx, &g, tx); err != nil {
				return nil, err
			}
		}
		if len(spans) == 0 {
			// Another conversation's span may bear the end of an erased one.
			for trace, ends := range g.Ends {
				g.Ends[trace] = slices.DeleteFunc(ends, func(e grouping.End) bool { return erasures(erased).hasConversation(g.Project, e.ConversationID) })
			}
			whole = append(whole, g)
			continue
		}
		referring, err := tx.EraseNames(ctx, g.Project, spans)
		if err != nil {
			return nil, err
		}
		gone, err := tx.Erase(ctx, g.Project, spans)
		if err != nil {
			return nil, err
		}
		dropped[g.Project] += gone.Spans
		if err := tx.Requeue(ctx, slices.Concat(g.Traces, referring)); err != nil {
			return nil, err
		}
	}
	for project, spans := range dropped {
		// After the commit, since the incident's row would hold up ingest.
		inner.Of(tx).AfterCommit(func() { tell(project, int(spans)) })
	}
	return whole, nil
}

// erasedSpans returns what the group holds of erased conversations and users.
func erasedSpans(ctx context.Context, g *gather.Group, tx *storage.Tx) ([]erasure.Span, error) {
	spans, err := tx.Outline(ctx, g.Traces)
	if err != nil {
		return nil, err
	}
	stored, err := tx.OwnedTurns(ctx, g.Traces)
	if err != nil {
		return nil, err
	}
	turns := slices.Concat(ownedTurns(g), stored)
	var erased erasures
	if erased, err = tx.Erasures(ctx, ownersOf(g, turns)); err != nil {
		return nil, err
	}

	roots := map[conversation.SpanRef]erasure.Side{}
	for _, ends := range g.Ends {
		for _, end := range ends {
			if roots[end.Source] = erasure.Other; erased.hasConversation(g.Project, end.ConversationID) {
				roots[end.Source] = erasure.Erased
			}
		}
	}
	// A turn without a conversation may be a stray part of an erased one, unless it is someone else's.
	involved := map[string]bool{"": true}
	for _, t := range turns {
		involved[t.UserID] = involved[t.UserID] || erased.has(g.Project, t)
	}
	// Of a long trace only a part was read, and its other turns are known from storage.
	known := ownedTurns(g)
	if len(g.Parts) > 0 {
		known = turns
	}
	for _, t := range known {
		if t.ConversationID != "" || !involved[t.UserID] {
			roots[t.SpanRef] = erasure.Other
		}
	}
	for _, t := range turns {
		if erased.has(g.Project, t) {
			// The root of a frozen turn is no longer among the spans.
			roots[t.SpanRef] = erasure.Erased
			spans = append(spans, erasure.Span{SpanRef: t.SpanRef, StartedAt: t.StartedAt, EndedAt: t.EndedAt})
		}
	}
	for _, t := range g.Turns {
		for _, part := range t.Elsewhere {
			if roots[t.Root] == erasure.Erased {
				roots[part] = erasure.Erased
			}
		}
	}
	return erasure.Choose(spans, roots), nil
}
