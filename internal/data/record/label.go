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
}

// Label is what someone said of a turn or a batch. Its address is either a
// conversation id, perhaps with a batch id and a turn's position, or the trace
// id of a turn's root, perhaps with its span id.
type Label struct {
	ConversationID, BatchID string
	Turn                    int
	TraceID, SpanID         string

	Name string
	// Value, if nil, withdraws the label.
	Value           *float64
	Author, Comment string
}
