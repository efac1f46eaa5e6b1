package conversation

import "time"

// SpanRef identifies a span by its lower-case hex ids.
type SpanRef struct {
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
}

// Flag marks something doubtful about a turn or a batch.
type Flag string

// The flags of turns and batches.
const (
	FlagRootMissing  Flag = "root_missing"  // the turn was formed without its root span
	FlagTruncated    Flag = "truncated"     // a limit cut its content
	FlagNoContent    Flag = "no_content"    // its spans hold no messages
	FlagGuessed      Flag = "guessed"       // its input may not be what a user typed
	FlagGuessedReply Flag = "guessed_reply" // its output may not be what the user saw
	FlagNoReply      Flag = "no_reply"      // it did not fail, yet no reply was found
	FlagRepaired     Flag = "repaired"      // NUL or invalid UTF-8 was replaced
	FlagIncomplete   Flag = "incomplete"    // the batch closed with fewer turns than its end signal counted
)

// Usage is what model calls consumed.
type Usage struct {
	InputTokens  int64 `json:"input_tokens,omitempty"`
	OutputTokens int64 `json:"output_tokens,omitempty"`
	// CachedTokens is the part of InputTokens that the provider had cached.
	CachedTokens int64 `json:"cached_tokens,omitempty"`
	// Cost is nil where no price is known, which is not the same as free.
	Cost *float64 `json:"cost,omitempty"`
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	u.InputTokens += v.InputTokens
	u.OutputTokens += v.OutputTokens
	u.CachedTokens += v.CachedTokens
	if u.Cost == nil {
		u.Cost = v.Cost
	} else if v.Cost != nil {
		u.Cost = new(*u.Cost + *v.Cost)
	}
	return u
}

// Turn is one user input and the reply the user saw, with what happened between.
type Turn struct {
	// ID and Revision are set once the turn is stored.
	ID       string `json:"id,omitempty"`
	Revision int    `json:"revision,omitempty"`

	// Root is the span that scores link to.
	Root           SpanRef   `json:"root,omitzero"`
	ConversationID string    `json:"conversation_id,omitempty"`
	App            string    `json:"app,omitempty"`
	AppVersion     string    `json:"app_version,omitempty"`
	UserID         string    `json:"user_id,omitempty"`
	StartedAt      time.Time `json:"started_at,omitzero"`
	EndedAt        time.Time `json:"ended_at,omitzero"`

	Input  string `json:"input"`
	Output string `json:"output"`
	// Error says why the turn failed. A failed turn has no output.
	Error        string         `json:"error,omitempty"`
	SystemPrompt string         `json:"system_prompt,omitempty"`
	ToolCalls    []ToolCall     `json:"tool_calls,omitempty"`
	Tools        []Tool         `json:"tools,omitempty"`
	Context      []string       `json:"context,omitempty"`
	Metadata     map[string]any `json:"metadata,omitempty"`

	// Messages keeps the original messages of a turn that was cut from a
	// transcript, where one turn may hold several of each role. It is empty
	// for a turn rebuilt from instrumentation.
	Messages []Message `json:"messages,omitempty"`

	Usage Usage  `json:"usage,omitzero"`
	Flags []Flag `json:"flags,omitempty"`
	// Attributes are the root span's own, less those that hold content.
	Attributes map[string]any `json:"attributes,omitempty"`
	// Dimensions are sorted pairs such as language=de. They are no part of what
	// is scored, so a change in them makes no new revision.
	Dimensions []string `json:"-"`
}
