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

// A label is a fact about a turn that any of its spans may state.
type label int

const (
	labelConversation label = iota
	labelBatch
	labelGoal
	labelUser
	// labelInferredUser counts only beside an inferred conversation id.
	labelInferredUser
	labelApp
	labelVersion
	labelCount
)

type labels struct {
	values [labelCount]string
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

type labelKey struct {
	label label
	// order ranks the keys of one label on one span; lower wins.
	order int
	// member is set if the attribute is a JSON object that holds the value.
	member string
}

var labelKeys = labelKeysOf(dialects)

func labelKeysOf(dialects []*step.Dialect) map[string][]labelKey {
	names := [labelCount][]string{
		labelConversation: {keyConversation, "ai.observability.conversation_id", "gen_ai.conversation.id", "session.id"},
		labelBatch:        {keyBatch},
		labelGoal:         {keyGoal},
		labelUser:         {"user.id"},
	}
	for _, d := range dialects {
		names[labelConversation] = append(names[labelConversation], d.ConversationKeys...)
		names[labelUser] = append(names[labelUser], d.UserKeys...)
		names[labelApp] = append(names[labelApp], d.AppKeys...)
		names[labelVersion] = append(names[labelVersion], d.VersionKeys...)
	}
	names[labelApp] = append(names[labelApp], "service.name")
	names[labelVersion] = append(names[labelVersion], "service.version")

	keys := map[string][]labelKey{}
	for l := range labelCount {
		for order, name := range names[l] {
			attribute, member, _ := strings.Cut(name, ">")
			keys[attribute] = append(keys[attribute], labelKey{l, order, member})
		}
	}
	return keys
}

// labelsOf reads the labels among the attributes of a resource or an event.
func (k Keys) labelsOf(attributes pcommon.Map) labels { return k.readLabels(attributes, false) }

// spanLabels also infers ids. A resource's would be those of a process, which
// serves many conversations.
func (k Keys) spanLabels(attributes pcommon.Map) labels { return k.readLabels(attributes, true) }

func (k Keys) readLabels(attributes pcommon.Map, isSpan bool) labels {
	var found labels
	var orders [labelCount]int
	for name, value := range attributes.All() {
		var object literal.Value
		for _, key := range labelKeys[name] {
			if found.values[key.label] != "" && orders[key.label] < key.order {
				continue
			}
			v := literal.From(value)
			if key.member != "" {
				if !object.Exists() && (v.Kind == literal.Object || strings.Contains(v.Text, key.member)) {
					object = v.Opened()
				}
				v = object.Get(key.member)
			}
			if text := labelText(v, attributes); text != "" {
				found.values[key.label], orders[key.label] = text, key.order
			}
		}
	}
	if found.values[labelConversation] != "" {
		found.trust = trustFramework
		if orders[labelConversation] == 0 {
			found.trust = trustOwn
		}
	} else if isSpan {
		found.inferIDs(attributes)
	}
	for i, key := range k.ConversationID {
		if id := labelText(step.LookupPath(attributes, key), attributes); id != "" {
			found.values[labelConversation], found.trust = id, trustConfigured+len(k.ConversationID)-i
			break
		}
	}
	return found
}

func (l *labels) inferIDs(attributes pcommon.Map) {
	ids := evidence.FindIDs(attributes)
	text := func(kind evidence.IDKind) string {
		if id := ids[kind]; strings.HasPrefix(id.Text, `"`) || id.Text == "null" {
			return strings.TrimSpace(id.Decoded().Scalar())
		}
		return ids[kind].Scalar()
	}
	if id := text(evidence.ConversationID); id != "" {
		l.values[labelConversation], l.trust = id, trustInferred
	} else if id := text(evidence.SessionID); id != "" {
		l.values[labelConversation], l.trust = id, trustSession
	}
	if l.trust > 0 {
		l.values[labelInferredUser] = text(evidence.UserID)
	}
}

func labelText(v literal.Value, attributes pcommon.Map) string {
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
func (l labels) fill(other labels) labels {
	if other.trust > l.trust {
		l.values[labelConversation], l.trust = other.values[labelConversation], other.trust
	}
	for i, value := range l.values {
		l.values[i] = cmp.Or(value, other.values[i])
	}
	return l
}

// under returns l as seen below a span labelled outer. The nearest statement
// counts, except among frameworks' ids, where an inner agent makes up its own.
func (l labels) under(outer labels) labels {
	if l.trust <= trustFramework && l.trust == outer.trust {
		l.values[labelConversation] = outer.values[labelConversation]
	}
	return l.fill(outer)
}

func (l labels) conversation() string { return l.values[labelConversation] }

func (l labels) user() string {
	if l.values[labelUser] == "" && l.trust < trustFramework {
		return l.values[labelInferredUser]
	}
	return l.values[labelUser]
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
	return new(storable.Repairer).ID(k.spanLabels(attributes).fill(k.labelsOf(resource.Attributes())).conversation())
}
