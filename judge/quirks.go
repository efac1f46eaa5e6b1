package judge

import (
	"encoding/json"
	"regexp"
	"strings"

	openai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

// marker opens every system prompt. A gateway may trace our calls and export
// them back to us, and this is how they are known and left unscored.
const marker = "[collector-evaluator judge]"

const (
	paramMaxTokens           = "max_tokens"
	paramMaxCompletionTokens = "max_completion_tokens"
	paramTemperature         = "temperature"
	paramReasoningEffort     = "reasoning_effort"
	paramLogProbs            = "logprobs"

	topLogProbs     = 20 // the most that OpenAI gives
	fewTopLogProbs  = 5  // the most that Azure gives
	moreRoomToThink = 4  // times the output limit, after a reply was cut off
)

// format is how the shape of the answer is asked for, strictest first.
type format int

const (
	formatSchema format = iota
	formatSimpleSchema
	formatObject
	formatPrompt
)

var (
	formatWords    = regexp.MustCompile(`response[_ ]?format|json[_ ]?(schema|object|mode)|structured output|response_(schema|mime)`)
	badSchemaWords = regexp.MustCompile(`invalid[ _](json[ _])?schema|too many states|(schema|grammar) is too (complex|large)|\b(minimum|maximum|m(in|ax)_?(items|length))\b.* not (supported|permitted)|invalid argument`)
	logProbsWords  = regexp.MustCompile(`log[ _-]?prob`)
	effortWords    = regexp.MustCompile(`reasoning[._ ]effort|support thinking`)
)

// quirks are what a model has shown that it needs. The zero value asks for
// everything. They are learned from replies, never from the model's name, which
// deployments and gateways choose freely.
type quirks struct {
	format           format
	schemaInPrompt   bool // the server accepts a schema and then ignores it
	completionTokens bool // max_completion_tokens in place of max_tokens
	noTemperature    bool
	fewLogProbs      bool
	noLogProbs       bool
	refusedEffort    string
	noSystemRole     bool
}

// merge returns all that q and other have learned.
func (q quirks) merge(other quirks) quirks {
	q.format = max(q.format, other.format)
	q.schemaInPrompt = q.schemaInPrompt || other.schemaInPrompt
	q.completionTokens = q.completionTokens || other.completionTokens
	q.noTemperature = q.noTemperature || other.noTemperature
	q.fewLogProbs = q.fewLogProbs || other.fewLogProbs
	q.noLogProbs = q.noLogProbs || other.noLogProbs
	q.noSystemRole = q.noSystemRole || other.noSystemRole
	if other.refusedEffort != "" {
		q.refusedEffort = other.refusedEffort
	}
	return q
}

// attempt is one way of putting a request to the server.
type attempt struct {
	Request
	quirks
	outputTokens int
	// ownSchemaRefused means that the format was lowered for this schema alone.
	ownSchemaRefused bool
}

// adapt gives up the one thing that the server objects to, and reports whether
// there was one. Each case applies at most three times, so retries end.
func (a *attempt) adapt(r *refusal) bool {
	names := func(word string) bool { return strings.Contains(r.words, word) }
	switch {
	case !r.aboutParameters():
		return false
	case !a.completionTokens && names(paramMaxTokens):
		a.completionTokens = true
	case !a.noTemperature && names(paramTemperature):
		a.noTemperature = true
	case a.wantsLogProbs() && !a.fewLogProbs && names("top_logprobs"):
		a.fewLogProbs = true
	case a.wantsLogProbs() && logProbsWords.MatchString(r.words):
		a.noLogProbs = true
	case a.wantsEffort() && effortWords.MatchString(r.words):
		a.refusedEffort = a.ReasoningEffort
	case a.format < formatPrompt && r.says(badSchemaWords):
		a.ownSchemaRefused = true
		if a.format++; a.format == formatSimpleSchema && string(a.schema()) == string(a.Schema) {
			a.format++
		}
	case a.format < formatPrompt && r.says(formatWords):
		a.ownSchemaRefused = a.ownSchemaRefused || len(a.Schema) == 0
		a.format = max(a.format+1, formatObject)
	case !a.noSystemRole && (names("system") && names("role") || names("developer instruction")):
		a.noSystemRole = true
	default:
		return false
	}
	return true
}

// schema returns the schema for the server to enforce.
func (a *attempt) schema() json.RawMessage {
	if a.format == formatSimpleSchema {
		return json.RawMessage(withoutBounds(gjson.ParseBytes(a.Schema)))
	}
	return a.Schema
}

func (a *attempt) wantsLogProbs() bool { return a.LogProbs && !a.noLogProbs }

func (a *attempt) wantsEffort() bool {
	return a.ReasoningEffort != "" && a.ReasoningEffort != a.refusedEffort
}

func (a *attempt) messages() []openai.ChatCompletionMessage {
	system := marker + "\n" + a.System
	if len(a.Schema) == 0 {
		system += "\n\nReply with one JSON object and nothing else."
	} else if a.format >= formatObject || a.schemaInPrompt {
		system += "\n\nReply with one JSON object and nothing else. It must be valid under this JSON Schema:\n" + string(a.Schema)
	}
	if a.noSystemRole {
		return []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: system + "\n\n" + a.Prompt}}
	}
	return []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: system},
		{Role: openai.ChatMessageRoleUser, Content: a.Prompt},
	}
}

func (a *attempt) responseFormat() *openai.ChatCompletionResponseFormat {
	switch {
	case a.format == formatPrompt:
		return nil
	case a.format == formatObject || len(a.Schema) == 0:
		return &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	return &openai.ChatCompletionResponseFormat{
		Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
		JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: a.schema(), Strict: true},
	}
}

// parameters returns the sampling fields of the request body.
func (a *attempt) parameters() map[string]any {
	p := map[string]any{}
	if a.completionTokens {
		p[paramMaxCompletionTokens] = a.outputTokens
	} else {
		p[paramMaxTokens] = a.outputTokens
	}
	if !a.noTemperature {
		p[paramTemperature] = a.Temperature
	}
	if a.wantsEffort() {
		p[paramReasoningEffort] = a.ReasoningEffort
	}
	if a.wantsLogProbs() {
		p[paramLogProbs], p["top_logprobs"] = true, topLogProbs
		if a.fewLogProbs {
			p["top_logprobs"] = fewTopLogProbs
		}
	}
	return p
}

// record returns the parameters as a reply reports them.
func (a *attempt) record() map[string]any {
	p := a.parameters()
	p["response_format"] = "prompt"
	if f := a.responseFormat(); f != nil {
		p["response_format"] = string(f.Type)
	}
	if a.format == formatSimpleSchema {
		p["schema"] = "without_bounds"
	}
	return p
}
