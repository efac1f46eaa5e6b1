package grouping

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/storable"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// SpanIDs returns the conversation id and the user id that a span or its
// resource bears. Either may be empty.
func (k Keys) SpanIDs(span telemetry.Span) (conversationID, userID string) {
	found := k.spanFacts(span.Attributes()).fill(k.factsOf(span.Resource.Attributes()))
	return StoredID(found.conversation()), StoredID(found.user())
}

// StoredID returns an id as it is stored: repaired, and shortened if it is long.
func StoredID(id string) string { return new(storable.Repairer).ID(id) }

// IDAttributes returns the attributes that can name a conversation or a batch,
// each with the members that do if it is a JSON object.
func (k Keys) IDAttributes() map[string][]string {
	ids := map[string][]string{"session.previous_id": nil}
	for name, keys := range factKeys {
		for _, key := range keys {
			switch {
			case key.fact != factConversation && key.fact != factBatch:
			case key.member == "":
				ids[name] = nil
			default:
				ids[name] = append(ids[name], key.member)
			}
		}
	}
	for _, name := range k.ConversationID {
		ids[name] = nil
		if dot := strings.LastIndexByte(name, '.'); dot > 0 { // it may be a path to a member
			if members, listed := ids[name[:dot]]; !listed || members != nil {
				ids[name[:dot]] = append(members, name[dot+1:])
			}
		}
	}
	return ids
}
