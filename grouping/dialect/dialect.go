// Package dialect describes how each instrumentation library writes its spans,
// a file for each. It serves package grouping alone.
//
// To add a producer, write a step.Dialect and list it in All. Message shapes
// are read by package message, so a dialect only says where they are.
package dialect

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// All returns the dialects in the order in which they are tried. Most libraries
// also write some GenAI attributes, so that dialect comes late.
func All() []*step.Dialect {
	return []*step.Dialect{
		&truLens, &langSmith, &mlflow, &vercel, &googleADK, &openInference, &openLLMetry,
		&pydanticAI, &strands, &langfuse, &genAI, &plain,
	}
}

// readValues reads a span that records only what went in and what came out.
func readValues(kind step.Kind, name string, input, output message.Payload) step.Content {
	switch kind {
	case step.Model:
		response := message.ReadReply(output.Unquoted())
		return step.Content{Request: message.ReadPrompt(input.Unquoted()), Response: response}
	case step.Tool:
		return step.Content{Runs: []message.Call{message.Ran(name, "", input.Value, output.Value)}}
	case step.Retriever, step.Reranker:
		found := output.Unquoted().Opened()
		return step.Content{Query: input.Unwrap(conversation.RoleUser, nil).Text, Documents: message.Documents(found), Cut: found.Cut}
	default:
		return step.Content{Input: input, Output: output}
	}
}

// function is the kind of a span that a tracing decorator made. At the top of
// its trace it is a turn even without a model call, provided that it took
// something: a function without arguments is a loop or a health check.
func function(isTop bool, input message.Payload) step.Kind {
	switch {
	case input.Unwrap(conversation.RoleUser, nil).Blank():
		return step.Plain
	case isTop:
		return step.Root
	}
	return step.Function
}
