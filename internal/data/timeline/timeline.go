// Package timeline describes a conversation as batching sees it: the order and
// totals of its turns without their text, and the points where it is divided.
//
// A timeline is the part of a conversation that shares one conversation_batch_id,
// or that has none. Turns of different timelines never share a batch, so timelines are
// batched apart. Package grouping decides about them and storage keeps them.
package timeline

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// Key names a timeline.
type Key struct {
	Project        string
	ConversationID string
	// Context is the application's conversation_batch_id, or empty.
	Context string
}

// SubjectID is the id under which the scores of the timeline's nth batch are kept.
func (k Key) SubjectID(part int) string {
	return ids.Derive("batch", k.Project, k.ConversationID, k.Context, strconv.Itoa(part))
}

// BatchID is the id that users see for the timeline's nth batch.
func (k Key) BatchID(part int) string {
	switch {
	case k.Context == "":
		sum := sha256.Sum256([]byte(k.SubjectID(part)))
		return hex.EncodeToString(sum[:8])
	case part == 1:
		return k.Context
	default:
		return fmt.Sprintf("%s~%d", k.Context, part)
	}
}

// Place is a position in a timeline's order.
type Place struct {
	// At is in Unix nanoseconds by the application's clock.
	At int64
	// Tie orders turns that start together: the root's trace id and span id.
	Tie string
}

// PlaceOf returns the place of a turn.
func PlaceOf(startedAt time.Time, root conversation.SpanRef) Place {
	return Place{startedAt.UnixNano(), root.TraceID + root.SpanID}
}

// PlaceAfter returns the place behind every turn that started by t.
func PlaceAfter(t time.Time) Place {
	return Place{t.UnixNano(), "~"} // sorts after any hex digit
}

// Compare orders places.
func (p Place) Compare(q Place) int {
	return cmp.Or(cmp.Compare(p.At, q.At), cmp.Compare(p.Tie, q.Tie))
}

// Run sums up one turn or several consecutive ones. Because runs add up, a
// turn joins a long batch without the earlier turns being read again.
type Run struct {
	Turns       int
	First, Last Place
	EndedAt     time.Time
	// ArrivedAt is when the latest of their spans arrived, by the database's clock.
	ArrivedAt time.Time
	// Digest is the wrapping sum of a hash of each turn's id and revision.
	Digest int64

	Goal, App, AppVersion, UserID string
	Latency                       time.Duration
	Usage                         conversation.Usage
	Flags                         []conversation.Flag
}

// Then returns r followed by next. The later value of a field wins.
func (r Run) Then(next Run) Run {
	if r.Turns == 0 {
		return next
	}
	flags := slices.Concat(r.Flags, next.Flags)
	slices.Sort(flags)
	return Run{
		Turns:      r.Turns + next.Turns,
		First:      r.First,
		Last:       next.Last,
		EndedAt:    Later(r.EndedAt, next.EndedAt),
		ArrivedAt:  Later(r.ArrivedAt, next.ArrivedAt),
		Digest:     r.Digest + next.Digest,
		Goal:       cmp.Or(next.Goal, r.Goal),
		App:        cmp.Or(next.App, r.App),
		AppVersion: cmp.Or(next.AppVersion, r.AppVersion),
		UserID:     cmp.Or(next.UserID, r.UserID),
		Latency:    r.Latency + min(next.Latency, math.MaxInt64-r.Latency), // a span without a start lasts decades
		Usage:      r.Usage.Plus(next.Usage),
		Flags:      slices.Compact(flags),
	}
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Member is a turn, or all the turns of a stored batch folded into one run.
type Member struct {
	Run
	// TurnID is empty for a folded batch.
	TurnID string
	// Part and Position say where the member stands; both are 0 for a new turn.
	Part, Position int
}

// MemberOf sums up a turn that has its id and revision.
func MemberOf(t *conversation.Turn, goal string, arrivedAt time.Time) Member {
	place := PlaceOf(t.StartedAt, t.Root)
	return Member{TurnID: t.ID, Run: Run{
		Turns: 1, First: place, Last: place, EndedAt: t.EndedAt, ArrivedAt: arrivedAt,
		Digest: ids.Hash(t.ID, strconv.Itoa(t.Revision)),
		Goal:   goal, App: t.App, AppVersion: t.AppVersion, UserID: t.UserID,
		Latency: max(t.EndedAt.Sub(t.StartedAt), 0), Usage: t.Usage, Flags: t.Flags,
	}}
}
