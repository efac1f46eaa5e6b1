package transcript

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dialogue"
)

// Parts is a set of the texts of a turn that can be in doubt.
type Parts uint8

// The parts of a turn.
const (
	Input Parts = 1 << iota
	Reply
	Both = Input | Reply
)

// PartOf returns the part that a user or an assistant says.
func PartOf(role conversation.Role) Parts {
	if role == conversation.RoleUser {
		return Input
	}
	return Reply
}

// Has says whether p holds any of the others.
func (p Parts) Has(others Parts) bool { return p&others != 0 }

// Without returns the turn less the text of some parts. A greeting, tool calls and context stay.
func (t Turn) Without(parts Parts) Turn {
	t.Turn, t.Unknown = new(*t.Turn), t.Unknown|parts
	if parts.Has(Input) {
		t.Input = ""
	}
	if parts.Has(Reply) {
		t.Output = ""
	}
	t.Messages = slices.Clone(t.Messages)
	for i := dialogue.Opening(t.Messages); i < len(t.Messages); i++ {
		m := &t.Messages[i]
		if (m.Role == conversation.RoleUser || m.Role == conversation.RoleAssistant) && parts.Has(PartOf(m.Role)) {
			m.Text = ""
		}
	}
	return t
}

// Scored returns the turns that are more than evidence.
func Scored(turns []Turn) []Turn {
	return slices.DeleteFunc(slices.Clone(turns), func(t Turn) bool { return t.EvidenceOnly })
}
