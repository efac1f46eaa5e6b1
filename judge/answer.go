package judge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

var (
	thinkingStarts = []string{"<think>", "<thinking>", "<thought>"}
	thinkingEnds   = []string{"</think>", "</thinking>", "</thought>"}
)

// expected is the properties that tell the answer from other objects.
type expected struct {
	required []string
	// some says that one of them is enough.
	some bool
}

// lacks returns the index of a property without which an object is not the answer, or -1.
func (e expected) lacks(properties map[string]json.RawMessage) int {
	if e.some && slices.ContainsFunc(e.required, func(name string) bool { return properties[name] != nil }) {
		return -1
	}
	return slices.IndexFunc(e.required, func(name string) bool { return properties[name] == nil })
}

// readAnswer returns the answer object of a response, and its tokens.
func (c *Client) readAnswer(response openai.ChatCompletionResponse, want expected) ([]byte, []Token, error) {
	if len(response.Choices) == 0 {
		return nil, nil, fmt.Errorf("%w: it has no choices", ErrMalformed)
	}
	choice := response.Choices[0]
	switch {
	case choice.Message.Refusal != "":
		return nil, nil, fmt.Errorf("%w (%s)", ErrFiltered, c.quote(choice.Message.Refusal))
	case strings.HasPrefix(string(choice.FinishReason), string(openai.FinishReasonContentFilter)):
		return nil, nil, ErrFiltered
	}

	text := choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			text += part.Text
		}
	}
	// Some gateways provide structured output by forcing a tool call.
	if calls := choice.Message.ToolCalls; len(calls) == 1 {
		text = calls[0].Function.Arguments
	}

	// In text that was cut off, even a whole object may be only a draft.
	if choice.FinishReason == openai.FinishReasonLength && !json.Valid([]byte(text)) {
		return nil, nil, ErrTruncated
	}
	answer, err := findObject(text, want)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w (it began %q)", ErrMalformed, err, c.quote(text))
	}
	return []byte(answer), tokensOf([]byte(answer), choice.LogProbs), nil
}

// findObject returns the one JSON object in text that has the required
// properties and comes after any reasoning. It repairs nothing and never picks
// between rivals. Tags inside an object's strings are only text.
func findObject(text string, want expected) (string, error) {
	var answer string
	var fault error
	missing := errors.New("it holds no JSON object")
	thinking := false
	for rest := text; ; {
		i := strings.IndexAny(rest, "{<")
		if i < 0 {
			break
		}
		rest = rest[i:]
		length := 1
		switch {
		case startsWithAny(rest, thinkingStarts):
			thinking = true
		case startsWithAny(rest, thinkingEnds):
			// Chat templates often write the opening tag themselves.
			answer, fault, thinking = "", nil, false
		case !thinking && opensObject(rest):
			var properties map[string]json.RawMessage
			properties, length = leadingObject(rest)
			absent := want.lacks(properties)
			switch {
			case properties == nil:
				fault = errors.New("its JSON is not valid")
			case absent >= 0:
				missing = fmt.Errorf("it lacks the property %q", want.required[absent])
			case answer != "" && answer != rest[:length]:
				fault = errors.New("it holds more than one answer")
			default:
				answer = rest[:length]
			}
		}
		rest = rest[length:]
	}
	switch {
	case thinking:
		return "", errors.New("its reasoning never ends")
	case fault != nil:
		return "", fault
	case answer == "":
		return "", missing
	}
	return answer, nil
}

func startsWithAny(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// opensObject tells JSON from a brace in prose.
func opensObject(text string) bool {
	return text[0] == '{' && startsWithAny(strings.TrimLeft(text[1:], " \t\r\n"), []string{`"`, "}"})
}

// leadingObject decodes the object that text starts with. If that is broken, it
// returns nil and the distance to the next tag, since nothing before the end of
// reasoning could still be an answer.
func leadingObject(text string) (properties map[string]json.RawMessage, length int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&properties) == nil {
		return properties, int(decoder.InputOffset())
	}
	if tag := strings.Index(text, "</"); tag > 0 {
		return nil, tag
	}
	return nil, len(text)
}

// tokensOf returns the tokens that spell answer, or nil if they do not.
func tokensOf(answer []byte, probs *openai.LogProbs) []Token {
	if probs == nil {
		return nil
	}
	var spelled []byte
	ends := make([]int, len(probs.Content))
	for i, p := range probs.Content {
		// Bytes is exact where a token holds only part of a character.
		if len(p.Bytes) > 0 {
			spelled = append(spelled, p.Bytes...)
		} else {
			spelled = append(spelled, p.Token...)
		}
		ends[i] = len(spelled)
	}
	offset := bytes.LastIndex(spelled, answer)
	if offset < 0 {
		return nil
	}
	var tokens []Token
	start := 0
	for i, p := range probs.Content {
		end := min(ends[i]-offset, len(answer))
		if end <= start {
			continue
		}
		token := Token{Start: start, End: end, Text: string(answer[start:end]), LogProb: p.LogProb}
		for _, top := range p.TopLogProbs {
			token.Top = append(token.Top, Alternative{top.Token, top.LogProb})
		}
		tokens, start = append(tokens, token), end
	}
	return tokens
}
