package record

import (
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// LabelledScore is a current result beside a label. One of them may be about a
// turn and the other about its batch.
type LabelledScore struct {
	LabelID string
	Label   float64

	ScoreID, Metric, Name, Version string
	Status                         conversation.Status
	Score, Threshold               *float64
	Passed                         *bool
	Direction                      conversation.Direction
	Tokens                         int64
	Cost                           *float64
	CreatedAt                      time.Time

	ConversationID, BatchID string
	// TurnID and Position are set if both are about a turn.
	TurnID   string
	Position int

	// Category is the result's. LabelCategory is the label's, which Unscored says has no number.
	Category, LabelCategory string
	Unscored                bool
	// OfTurn says that the label is about a turn.
	OfTurn bool
}

// Label is what someone said of a turn or a batch. Its address is either a
// conversation id, perhaps with a batch id and a turn's position, or the trace
// id of a turn, perhaps with the id of one of its spans.
type Label struct {
	ConversationID, BatchID string
	Turn                    int
	TraceID, SpanID         string

	Name string
	// Without Value or Category, it withdraws the label.
	Value           *float64
	Author, Comment string
	Category        string

	// Chance and ChosenBy are those of the review item that it answers, if any.
	Chance   float64
	ChosenBy string

	// Feedback from telemetry has a time of its own. It is about the model call with
	// ResponseID, if that is known, and about ElseConversationID if its trace has no turn.
	EventAt                        time.Time
	ResponseID, ElseConversationID string
}

// Withdraws says that the label only takes back an earlier one.
func (l Label) Withdraws() bool { return l.Value == nil && l.Category == "" }

// Answer is one author's label on a batch, or on one turn of it.
type Answer struct {
	ConversationID, BatchID, TurnID string
	Position                        int

	Author   string
	Value    float64
	Category string
}
