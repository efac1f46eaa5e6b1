package conversation

// Batch is the ordered run of turns that a conversation metric sees: one
// recording context, or one sitting.
type Batch struct {
	ConversationID string `json:"conversation_id,omitempty"`
	// ID and Revision are set once the batch is stored.
	ID       string `json:"batch_id,omitempty"`
	Revision int    `json:"revision,omitempty"`
	Goal     string `json:"goal,omitempty"`
	Turns    []Turn `json:"turns"`
}
