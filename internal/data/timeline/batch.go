package timeline

import (
	"strconv"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// Cause says what closed a batch.
type Cause string

// The causes, as the closed_by column shows them.
const (
	ByEnd   Cause = "end"
	ByAPI   Cause = "api"
	ByLimit Cause = "limit"
	ByIdle  Cause = "idle"
)

// State is where a batch stands.
type State string

// The states, as the state column shows them.
const (
	Open    State = "open"
	Closed  State = "closed"
	Aborted State = "aborted"
)

// Boundary is an end signal or a cut. Turns at or before its place belong
// before it. Once stored it never moves.
type Boundary struct {
	Cause     Cause
	Place     Place
	ArrivedAt time.Time

	// Only end signals have these.
	Failed    bool
	TurnCount *int
	Goal      string
}

// Batch is the stored state of one batch. One whose turns have all left it is
// kept empty, so that its id and revision numbers are never issued twice.
type Batch struct {
	// Part numbers the timeline's batches in order of creation, from 1.
	Part int
	Run
	// Prior counts the turns of the same recording context that lie before a cut.
	Prior int

	State      State
	ClosedBy   Cause
	Incomplete bool
	// FinalGoal is the end signal's goal, else that of the turns.
	FinalGoal string
	// Revision is 0 until the first close.
	Revision int
	// ClosedDigest identifies the turns, goal and abortedness of that revision.
	ClosedDigest int64
	// DueAt is when to look at the batch again; zero if nothing is awaited.
	DueAt time.Time
}

// ClosingDigest is what a batch's ClosedDigest adds to the digest of its turns.
func ClosingDigest(goal string, state State, turns int) int64 {
	return ids.Hash(goal, string(state), strconv.Itoa(turns))
}

// Tail is a timeline from some batch onward: all that a change can affect.
type Tail struct {
	Key
	// Batches are the stored ones, in order.
	Batches []Batch
	// Members are the turns of those batches and the new ones, in any order.
	// A batch may be folded only if nothing changed at or before its last turn.
	Members    []Member
	Boundaries []Boundary
	// Prior is the first batch's Prior.
	Prior int
	// LastPart is the highest part the timeline has issued.
	LastPart int
	// UnsettledSince is when the conversation's oldest span that is not yet
	// part of a ready turn arrived; zero if there is none.
	UnsettledSince time.Time
}
