// Package record names what is stored: traces, conversations, subjects, evaluations, labels and incidents.
// It needs no database.
package record

import (
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
)

// NameKeys returns the hashes of the names that spans go by.
func NameKeys(project string, names []string) []int64 {
	keys := make([]int64, len(names))
	for i, name := range names {
		keys[i] = ids.Hash(project, "", "", name)
	}
	return keys
}

// Owner is a conversation or a user, as the hash that spans and erasures keep of it.
type Owner int64

// ConversationOwner returns a conversation as an Owner.
func ConversationOwner(project, id string) Owner {
	return Owner(ConversationHash(ConversationKey{project, id}))
}

// UserOwner returns a user as an Owner.
func UserOwner(project, id string) Owner { return Owner(ids.Hash(project, "", id)) }

// TraceKey names a trace.
type TraceKey struct {
	Project string
	TraceID string
}

// ConversationKey names a conversation.
type ConversationKey struct {
	Project string
	ID      string
}

// ConversationHash is what spans, locks and erasures keep of a conversation.
func ConversationHash(k ConversationKey) int64 { return ids.Hash(k.Project, k.ID) }

// ConversationHint is the key by which queued spans are known to belong to a conversation.
func ConversationHint(k ConversationKey) *int64 {
	if k.ID == "" {
		return nil
	}
	return new(ConversationHash(k))
}
