package evidence

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// Usage finds a model call's token counts, in attributes of their own or in
// the usage object of its response.
func Usage(s step.Span) conversation.Usage {
	var input, output, object literal.Value
	for name, value := range s.Attributes().All() {
		w := wordsOf(name)
		switch isCount := w.has("token", "tokens") && !w.has("max", "cache", "cached", "details", "cost", "reasoning", "audio", "per", "time", "cumulative"); {
		case isCount && w.has("input", "prompt"):
			input = literal.From(value)
		case isCount && w.has("output", "completion"):
			output = literal.From(value)
		case w.has("usage") && len(object.Items) == 0:
			object = literal.From(value).Opened()
		case len(object.Items) == 0 && strings.Contains(value.Str(), "sage") && SideOf(name) == Output:
			object = literal.From(value).Opened().Get("usage", "usage_metadata", "usageMetadata", "token_usage", "tokenUsage")
		}
	}
	if !input.Exists() && !output.Exists() {
		input = object.Get("input_tokens", "prompt_tokens", "inputTokens", "promptTokens", "promptTokenCount", "prompt_token_count")
		output = object.Get("output_tokens", "completion_tokens", "outputTokens", "completionTokens", "candidatesTokenCount", "candidates_token_count")
	}
	return step.UsageOf(input, output, literal.Value{}, literal.Value{})
}

// FinishReason returns why a model stopped, in lower case. Of several rounds in
// one span it takes the last.
func FinishReason(s step.Span) string {
	for name, value := range s.Attributes().All() {
		if !strings.Contains(name, "eason") {
			continue
		}
		if w := wordsOf(name); (w[0] == "reason" || w[0] == "reasons") && (w[1] == "finish" || w[1] == "stop") {
			if reasons := literal.From(value).Opened().List(); len(reasons) > 0 {
				return strings.ToLower(reasons[len(reasons)-1].Str())
			}
		}
	}
	return ""
}

// ResponseID returns the id that the provider gave a response, or "". An id too
// short to be unique is none.
func ResponseID(s step.Span) string {
	const shortest = 16
	id := s.Str("gen_ai.response.id")
	for name, value := range s.Attributes().All() {
		if id != "" {
			break
		}
		// Every provider writes the id first, which spares us reading the rest.
		if rest, ok := strings.CutPrefix(value.Str(), `{"id":`); ok && SideOf(name) == Output {
			id, _, _ = strings.Cut(strings.TrimLeft(rest, ` "`), `"`)
		}
	}
	if len(id) < shortest {
		return ""
	}
	return id
}
