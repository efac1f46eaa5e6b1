// Package step is the common form into which each producer's spans are read.
package step

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// Kind is the part that a span plays in a turn.
type Kind uint8

// The kinds of step.
const (
	// Unknown is a dialect's answer for a span that is not its own.
	Unknown Kind = iota
	// Unclear is its answer for a span of its own whose part it cannot name.
	Unclear
	// Plain spans only give structure: requests, graph nodes, embeddings.
	Plain
	// Root spans are marked as a record, agent, chain or workflow.
	Root
	// Function spans record any function's arguments. They count as a Root if
	// they enclose a model call.
	Function
	Model
	Tool
	Retriever
	// Reranker spans choose among the passages that were retrieved.
	Reranker
	// Evaluation spans, and all below them, are no part of a conversation.
	Evaluation
)

// PlainName is the name of the dialect of an application's own spans.
const PlainName = "plain"

// Dialect is how one producer writes its spans.
type Dialect struct {
	Name string
	// ContentAdvice and IDAdvice tell an operator how to make the producer send
	// message content and a conversation id.
	ContentAdvice, IDAdvice string
	// Scopes are parts of the names of the producer's instrumentation scopes, if
	// others write its conventions too. Its advice would not work for them.
	Scopes []string

	// Kind runs for every span, so it parses nothing large.
	Kind func(Span) Kind
	// Read runs only for spans whose content is needed.
	Read func(Span, Kind) Content

	// The producer's own attribute names. A name "outer>member" means a member
	// of the JSON object in the attribute outer.
	ConversationKeys, UserKeys, AppKeys, VersionKeys []string
	// EncodedIf names attributes that mark a span whose values are all JSON.
	EncodedIf []string
	// ContentPrefixes begin the names of the attributes that hold content.
	ContentPrefixes []string

	// Usage reads tokens and cost, where the GenAI names are not used.
	Usage func(Span) conversation.Usage
	// UsageOnAnySpan is set if usage is recorded once, on whichever span was
	// current, and not on model calls.
	UsageOnAnySpan bool
	// Error reads a failure that the span's status does not show.
	Error func(Span) string
}

// Content is what a span says. Which fields are filled depends on its kind.
type Content struct {
	// Input and Output are a root's own values.
	Input, Output message.Payload
	// Request and Response are a model call's, or a root's that has messages.
	Request  message.Request
	Response message.List
	// Label is the application's name for the step, if not the span's name.
	Label string

	// Runs are the calls that a tool span ran; nearly always one.
	Runs []message.Call

	Query string
	// Documents are what a retriever found, or what a reranker kept of its Candidates.
	Documents, Candidates []string
	// Cut is set if a limit cut something that the fields above cannot show.
	Cut bool
}

// Empty says whether the span held no content at all.
func (c *Content) Empty() bool {
	return !c.Input.Exists() && !c.Output.Exists() && c.Request.Empty() && c.Response.Empty() && len(c.Runs) == 0 && len(c.Documents) == 0
}
