package record

import (
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Origin is what a score repeats of its subject, so that it can be filtered
// without a join and outlive the transcript.
type Origin struct {
	ConversationID, BatchID string
	TurnID                  string
	App, AppVersion         string
	StartedAt               time.Time
}

// Origin returns the subject's facts. A batch's scores are owned by its last turn.
func (s *Subject) Origin() Origin {
	turns := s.Batch.Turns
	last := &turns[len(turns)-1]
	return Origin{s.Batch.ConversationID, s.Batch.ID, last.ID, last.App, last.AppVersion, turns[0].StartedAt}
}

// SubjectRef names one revision of a turn or a batch.
type SubjectRef struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
}

// Subject is what a metric scores: a revision of a batch, or of one turn.
type Subject struct {
	SubjectRef
	Project string
	Scope   conversation.Scope
	// Batch has at least one turn, and for turn scope exactly one.
	Batch   conversation.Batch
	Aborted bool
	// Superseded says that it has a later revision or was retired.
	Superseded bool
	// Expired says that some of its text is gone, so that it cannot be scored.
	Expired bool
}

// TurnSubject returns a turn as something to score. It leaves out the turn's
// batch, on which a turn's score must not depend.
func TurnSubject(project string, turn conversation.Turn, goal string) Subject {
	return Subject{
		SubjectRef: SubjectRef{turn.ID, turn.Revision}, Project: project, Scope: conversation.ScopeTurn,
		Batch: conversation.Batch{ConversationID: turn.ConversationID, Goal: goal, Turns: []conversation.Turn{turn}},
	}
}
