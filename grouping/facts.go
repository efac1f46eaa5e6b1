package grouping

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/storable"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// Attributes by which an application describes its conversations.
const (
	keyConversation = "conversation_id"
	keyBatch        = "conversation_batch_id"
	keyGoal         = "conversation_goal"
	keyEnd          = "conversation_end"
	keyTurnCount    = "conversation_turn_count"
	keyMetadata     = "conversation_metadata"
	// keyFlags holds the flags that a turn had before it was saved and imported.
	keyFlags    = "conversation_messages_flags"
	keyMessages = "conversation_messages"
)

// A fact is something about a turn that any of its spans may state.
type fact int

const (
	factConversation fact = iota
	factBatch
	factGoal
	factUser
	// factInferredUser counts only beside an inferred conversation id.
	factInferredUser
	factApp
	factVersion
	factCount
)

type facts struct {
	values [factCount]string
	// trust ranks the source of the conversation id; higher wins.
	trust int
}

const (
	trustSession    = 1 + iota // a name that only ends like a session's id
	trustInferred              // or like a conversation's
	trustFramework             // an id that a library may have made up
	trustOwn                   // conversation_id
	trustConfigured            // and above: Keys.ConversationID
)

type factKey struct {
	fact fact
	// order ranks the keys of one fact on one span; lower wins.
	order int
	// member is set if the attribute is a JSON object that holds the value.
	member string
}

var factKeys = factKeysOf(dialects)

func factKeysOf(dialects []*step.Dialect) map[string][]factKey {
	names := [factCount][]string{
		factConversation: {keyConversation, "ai.observability.conversation_id", "gen_ai.conversation.id", "session.id"},
		factBatch:        {keyBatch},
		factGoal:         {keyGoal},
		factUser:         {"user.id"},
	}
	for _, d := range dialects {
		names[factConversation] = append(names[factConversation], d.ConversationKeys...)
		names[factUser] = append(names[factUser], d.UserKeys...)
		names[factApp] = append(names[factApp], d.AppKeys...)
		names[factVersion] = append(names[factVersion], d.VersionKeys...)
	}
	names[factApp] = append(names[factApp], "service.name")
	names[factVersion] = append(names[factVersion], "service.version")

	keys := map[string][]factKey{}
	for l := range factCount {
		for order, name := range names[l] {
			attribute, member, _ := strings.Cut(name, ">")
			keys[attribute] = append(keys[attribute], factKey{l, order, member})
		}
	}
	return keys
}

// factsOf reads the facts among the attributes of a resource or an event.
func (k Keys) factsOf(attributes pcommon.Map) facts { return k.readFacts(attributes, false) }

// spanFacts also infers ids. A resource's would be those of a process, which
// serves many conversations.
func (k Keys) spanFacts(attributes pcommon.Map) facts { return k.readFacts(attributes, true) }

func (k Keys) readFacts(attributes pcommon.Map, isSpan bool) facts {
	var found facts
	var orders [factCount]int
	for name, value := range attributes.All() {
		var object literal.Value
		for _, key := range factKeys[name] {
			if found.values[key.fact] != "" && orders[key.fact] < key.order {
				continue
			}
			v := literal.From(value)
			if key.member != "" {
				if !object.Exists() && (v.Kind == literal.Object || strings.Contains(v.Text, key.member)) {
					object = v.Opened()
				}
				v = object.Get(key.member)
			}
			if text := factText(v, attributes); text != "" {
				found.values[key.fact], orders[key.fact] = text, key.order
			}
		}
	}
	if found.values[factConversation] != "" {
		found.trust = trustFramework
		if orders[factConversation] == 0 {
			found.trust = trustOwn
		}
	} else if isSpan {
		found.inferIDs(attributes)
	}
	for i, key := range k.ConversationID {
		if id := factText(step.LookupPath(attributes, key), attributes); id != "" {
			found.values[factConversation], found.trust = id, trustConfigured+len(k.ConversationID)-i
			break
		}
	}
	return found
}

func (l *facts) inferIDs(attributes pcommon.Map) {
	ids := evidence.FindIDs(attributes)
	text := func(kind evidence.IDKind) string {
		if id := ids[kind]; strings.HasPrefix(id.Text, `"`) || id.Text == "null" {
			return strings.TrimSpace(id.Decoded().Scalar())
		}
		return ids[kind].Scalar()
	}
	if id := text(evidence.ConversationID); id != "" {
		l.values[factConversation], l.trust = id, trustInferred
	} else if id := text(evidence.SessionID); id != "" {
		l.values[factConversation], l.trust = id, trustSession
	}
	if l.trust > 0 {
		l.values[factInferredUser] = text(evidence.UserID)
	}
}

func factText(v literal.Value, attributes pcommon.Map) string {
	if (strings.HasPrefix(v.Text, `"`) || v.Text == "null") && encodesAttributes(attributes) {
		v = v.Decoded()
	}
	if text := v.Scalar(); !v.Cut && strings.TrimSpace(text) != "" {
		return text
	}
	return ""
}

// encodesAttributes says whether a span's producer writes every value as JSON.
func encodesAttributes(attributes pcommon.Map) bool {
	return slices.ContainsFunc(dialects, func(d *step.Dialect) bool { return step.Lookup(attributes, d.EncodedIf...).Exists() })
}

// fill takes from other what l lacks, and a conversation id of more trust.
func (l facts) fill(other facts) facts {
	if other.trust > l.trust {
		l.values[factConversation], l.trust = other.values[factConversation], other.trust
	}
	for i, value := range l.values {
		l.values[i] = cmp.Or(value, other.values[i])
	}
	return l
}

// under returns l as seen below a span factled outer. The nearest statement
// counts, except among frameworks' ids, where an inner agent makes up its own.
func (l facts) under(outer facts) facts {
	if l.trust <= trustFramework && l.trust == outer.trust {
		l.values[factConversation] = outer.values[factConversation]
	}
	return l.fill(outer)
}

func (l facts) conversation() string { return l.values[factConversation] }

func (l facts) user() string {
	if l.values[factUser] == "" && l.trust < trustFramework {
		return l.values[factInferredUser]
	}
	return l.values[factUser]
}

// SpanConversationID returns the conversation id that a span or its resource
// bears, or "". The span's turn may yet take its id from another span.
func (k Keys) SpanConversationID(span telemetry.Span) string {
	return k.conversationID(span.Attributes(), span.Resource)
}

// LogConversationID returns the conversation id that a log record or its
// resource bears, or "".
func LogConversationID(log telemetry.Log) string {
	return Keys{}.conversationID(log.Attributes(), log.Resource)
}

func (k Keys) conversationID(attributes pcommon.Map, resource pcommon.Resource) string {
	return new(storable.Repairer).ID(k.spanFacts(attributes).fill(k.factsOf(resource.Attributes())).conversation())
}
