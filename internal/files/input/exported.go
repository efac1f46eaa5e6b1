package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// An exported transcript is an ordinary one, in which the last message of each
// turn also has "stored_turn": those facts of the turn that its messages do not
// give. So its scores are the stored ones, an edit to a message counts, and a
// script that replaces the replies is left with a plain transcript.
const storedTurnKey = "stored_turn"

// turnFacts are all that metrics read of a turn.
type turnFacts struct {
	Root         conversation.SpanRef    `json:"root"`
	Input        string                  `json:"input"`
	Output       string                  `json:"output"`
	Error        string                  `json:"error"`
	SystemPrompt string                  `json:"system_prompt"`
	ToolCalls    []conversation.ToolCall `json:"tool_calls"`
	Tools        []conversation.Tool     `json:"tools"`
	Context      []string                `json:"context"`
	Metadata     map[string]any          `json:"metadata"`
	Messages     []conversation.Message  `json:"messages"`
	Flags        []conversation.Flag     `json:"flags"`
}

func factsOf(t conversation.Turn) (facts map[string]json.RawMessage) {
	if len(t.Flags) == 0 {
		t.Flags = nil
	}
	_ = json.Unmarshal(Encode(turnFacts{t.Root, t.Input, t.Output, t.Error, t.SystemPrompt, t.ToolCalls, t.Tools, t.Context, t.Metadata, t.Messages, t.Flags}), &facts)
	return facts
}

// Encode is for values that were read from JSON. It leaves < and > as they are, since a judge reads a tool's data as it is spelt.
func Encode(value any) json.RawMessage {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes())
}

// cutter makes turns of the runs of messages that each end with a stored turn's facts.
type cutter struct {
	tools []conversation.Tool
	turns []conversation.Turn
}

func (c *cutter) cut(messages []conversation.Message) []conversation.Turn {
	turns := metrics.Turns(messages)
	for i := range turns {
		if turns[i].Tools = c.tools; turns[i].SystemPrompt == "" && len(c.turns) > 0 {
			turns[i].SystemPrompt = c.turns[len(c.turns)-1].SystemPrompt
		}
	}
	return turns
}

func (c *cutter) add(messages []conversation.Message, stored string) error {
	turns := c.cut(messages)
	if len(turns) == 0 {
		turns = []conversation.Turn{{}}
	}
	last := len(turns) - 1
	facts := factsOf(turns[last])
	turns[last] = conversation.Turn{}
	err := errors.Join(json.Unmarshal([]byte(stored), &facts), json.Unmarshal(Encode(facts), &turns[last]))
	if err != nil {
		return fmt.Errorf("%s is not as it was exported: remove it, or export again", storedTurnKey)
	}
	c.turns = append(c.turns, turns...)
	return nil
}

// Exported returns the messages and tools of a transcript that reads back as these very turns.
func Exported(turns []conversation.Turn) (messages, tools []json.RawMessage) {
	var c cutter
	for _, turn := range turns {
		if len(tools) > 0 {
			break
		}
		for _, tool := range turn.Tools {
			definition := Encode(map[string]any{"type": "function", "function": struct {
				Name        string          `json:"name"`
				Description string          `json:"description,omitempty"`
				Parameters  json.RawMessage `json:"parameters,omitempty"`
			}{tool.Name, tool.Description, tool.Schema}})
			tools, c.tools = append(tools, definition), append(c.tools, readTool(gjson.ParseBytes(definition)))
		}
	}
	for _, turn := range turns {
		said := c.messagesOf(turn)
		var reread []conversation.Message
		for _, m := range said {
			messages = append(messages, Encode(m))
			read, _ := readMessage(gjson.ParseBytes(messages[len(messages)-1]))
			reread = append(reread, read...)
		}
		facts := factsOf(turn)
		if implied := c.cut(reread); len(implied) > 0 {
			given := factsOf(implied[len(implied)-1])
			maps.DeleteFunc(facts, func(key string, value json.RawMessage) bool { return bytes.Equal(value, given[key]) })
		}
		messages[len(messages)-1] = Encode(struct {
			conversation.Message
			Facts any `json:"stored_turn"`
		}{said[len(said)-1], facts})
		c.turns = []conversation.Turn{turn}
	}
	return messages, tools
}

// messagesOf gives a turn that was rebuilt from spans the messages that it would have had.
func (c *cutter) messagesOf(turn conversation.Turn) (messages []conversation.Message) {
	if len(turn.Messages) > 0 {
		return turn.Messages
	}
	if turn.SystemPrompt != "" && (len(c.turns) == 0 || c.turns[len(c.turns)-1].SystemPrompt != turn.SystemPrompt) {
		messages = append(messages, conversation.Message{Role: conversation.RoleSystem, Text: turn.SystemPrompt})
	}
	if turn.Input != "" {
		messages = append(messages, conversation.Message{Role: conversation.RoleUser, Text: turn.Input})
	}
	calls := slices.Clone(turn.ToolCalls)
	for i := range calls {
		calls[i].Name = cmp.Or(calls[i].Name, "tool") // a file's call must have one
	}
	return append(messages, conversation.Message{Role: conversation.RoleAssistant, Text: turn.Output, ToolCalls: calls, Context: turn.Context, Metadata: turn.Metadata})
}
