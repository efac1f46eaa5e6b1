package evidence

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// IDKind is what a name says that its value identifies. Of a span's ids the
// greater kind is the better guess at its conversation.
type IDKind int

// The kinds of id.
const (
	NoID IDKind = iota
	UserID
	SessionID
	ConversationID
)

// IDKindOf says what an attribute or a member of that name would identify.
func IDKindOf(name string) IDKind {
	if len(name) < 2 || !strings.EqualFold(name[len(name)-2:], "id") {
		return NoID
	}
	w := wordsOf(name)
	thing := w[1]
	if w[0] != "id" {
		thing = strings.TrimSuffix(w[0], "id")
	}
	switch {
	// Tracing products call a project a session, and MCP a connection.
	case IsInfrastructure(name), strings.HasPrefix(name, "mcp."), w.has("previous", "parent"), thing == "session" && w[2] == "trace":
		return NoID
	case thing == "conversation", thing == "thread", thing == "chat", thing == "group" && w.has("agent", "agents", "trace"):
		return ConversationID
	case thing == "session":
		return SessionID
	case thing == "user":
		return UserID
	}
	return NoID
}

// IDs are the ids among some attributes, by their kind.
type IDs [ConversationID + 1]literal.Value

// FindIDs looks for ids under any prefix, and in objects of metadata.
func FindIDs(attributes pcommon.Map) (ids IDs) {
	for name, value := range attributes.All() {
		if kind := IDKindOf(name); kind != NoID {
			ids.add(kind, name, literal.From(value))
		} else if holdsMetadata(name) {
			ids.addMembers(literal.From(value))
		}
	}
	return ids
}

func holdsMetadata(name string) bool {
	return slices.ContainsFunc([]string{"etadata", "meta", "properties"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

func (ids *IDs) addMembers(metadata literal.Value) {
	mayHoldID := slices.ContainsFunc([]string{"ession", "onversation", "hread", "hat_id", "hatId"}, func(part string) bool {
		return strings.Contains(metadata.Text, part)
	})
	if metadata.Kind == literal.Object || mayHoldID {
		for _, member := range metadata.Opened().Items {
			ids.add(IDKindOf(member.Key), member.Key, member)
		}
	}
}

func (ids *IDs) add(kind IDKind, name string, value literal.Value) {
	// A thread with a number for its id is the operating system's.
	isSystem := value.Kind == literal.Number && wordsOf(name).has("thread", "threadid")
	if kind != NoID && !isSystem && !ids[kind].Exists() && strings.TrimSpace(value.Scalar()) != "" {
		ids[kind] = value
	}
}
