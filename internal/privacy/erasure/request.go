package erasure

// ManyUsers is the most that one conversation is taken to have. An id with more is shared by
// strangers, as "default" may be.
const ManyUsers = 8

// Request asks for a user to be erased or, without one, a conversation.
type Request struct {
	Project, ConversationID, UserID string
	// DryRun only counts.
	DryRun bool
}
