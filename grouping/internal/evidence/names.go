// Package evidence reads a span by what its attributes look like, for the
// producers that no dialect describes and for what a dialect leaves out.
//
// Vendors agree on little but the last words of a name: lmnr.span.input,
// genkit:input and request_data all hold what went in. A name only says where
// to look. Whether a span is a model call is decided by what is found there.
package evidence

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
)

// words are the last words of a name in lower case, the last one first.
type words [4]string

// wordsOf splits at punctuation and at the humps of camelCase.
func wordsOf(name string) (w words) {
	isLower := func(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }
	isUpper := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	end := len(name)
	for i := range w {
		for end > 0 && !isLower(name[end-1]) && !isUpper(name[end-1]) {
			end--
		}
		start := end
		for start > 0 && isLower(name[start-1]) {
			start--
		}
		for isCapitals := start == end; start > 0 && isUpper(name[start-1]); {
			if start--; !isCapitals {
				break
			}
		}
		w[i], end = strings.ToLower(name[start:end]), start
	}
	return w
}

func (w words) has(any ...string) bool {
	return slices.ContainsFunc(w[:], func(word string) bool { return slices.Contains(any, word) })
}

// Side says whether a value went into a step or came out of it.
type Side uint8

// The sides of a step.
const (
	Neither Side = iota
	Input
	Output
)

// SideOf says what an attribute or a member of that name would hold.
func SideOf(name string) Side {
	w := wordsOf(name)
	for i, word := range w[:3] {
		switch word {
		case "value", "text", "content", "contents", "data", "json", "body", "message", "messages", "msg", "payload", "transcript":
			continue // these only say that the word before is meant whole
		case "prompt", "prompts":
			if w[i+1] == "system" {
				return Neither
			}
			return Input
		case "input", "inputs", "request", "question", "query", "args", "arguments", "kwargs", "utterance":
			return Input
		case "output", "outputs", "completion", "completions", "response", "responses", "result", "answer", "reply", "choices", "return", "documents", "contexts":
			return Output
		case "user", "customer":
			if i > 0 {
				return Input
			}
		case "assistant", "bot":
			if i > 0 {
				return Output
			}
		}
		break
	}
	if w[0] == "messages" || w[1] == "messages" && w[0] == "json" {
		return Input
	}
	return Neither
}

// HoldsContent says whether an attribute is, or is part of, an input or an output.
func HoldsContent(name string) bool {
	if list, ok := step.ListName(name); ok {
		name = list
	}
	return SideOf(name) != Neither && !IsInfrastructure(name) && !wordsOf(name).has("tokens", "token", "cost", "usage")
}

// infrastructure begins the names that OpenTelemetry gives to what is no chat.
var infrastructure = []string{
	"http.", "url.", "db.", "messaging.", "rpc.", "graphql.", "faas.", "network.", "process.", "code.", "exception.", "thread.", "feature_flag.",
}

// IsInfrastructure says whether an attribute describes HTTP, a database, a queue or the like.
func IsInfrastructure(name string) bool {
	return slices.ContainsFunc(infrastructure, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// namesKind says whether an attribute may say what kind of step its span is.
// A bare "type" may not: a shop has products of the type tool.
func namesKind(w words) bool {
	switch w[0] {
	case "kind", "type", "subtype":
		return w[0] == "subtype" || slices.Contains([]string{"span", "observation", "run", "entity", "node", "step", "operation", "ai"}, w[1])
	case "name":
		return w[1] == "operation"
	}
	return w[0] == "op" || w[0] == "node" && w[1] == "type"
}

// statedKind reads an attribute that names a kind. Any program has operations and
// entities, such as GetChat or team.update, so those make no turn unless they speak of AI.
func statedKind(name words, value string) step.Kind {
	kind := kindNamed(value)
	isGeneral := name.has("operation", "op", "entity") && !name.has("ai", "genai", "llm") && !wordsOf(value).has("ai", "genai", "llm", "agent", "completion", "completions")
	if isGeneral && (kind == step.Root || kind == step.Model) {
		return step.Unknown
	}
	return kind
}

// kindNamed translates a producer's word for a kind of step.
func kindNamed(value string) step.Kind {
	switch w := wordsOf(value); {
	case w.has("eval", "evaluator", "evaluation"):
		return step.Evaluation
	case w.has("embed", "embedder", "embedding", "embeddings", "guardrail", "memory", "processor", "chunk", "parser", "create"):
		return step.Plain
	case w.has("rerank", "reranker", "reranking"):
		return step.Reranker
	case w.has("tool"):
		return step.Tool
	case w.has("retriever", "retrieval", "retrieve", "rag"):
		return step.Retriever
	case w.has("agent", "chain", "workflow", "flow", "graph", "crew", "team"):
		return step.Root
	case w.has("llm", "chat", "chatmodel", "model", "generation", "inference", "completion", "completions", "acompletion"):
		return step.Model
	}
	return step.Unknown
}
