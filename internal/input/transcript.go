package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/otlp"
)

// readTranscript refuses what it would have to guess at, since a score over a
// misread transcript is worse than none.
func readTranscript(p *piece) (*Transcript, error) {
	if p.depth > otlp.MaxDepth {
		return nil, fmt.Errorf("values are nested more than %d deep", otlp.MaxDepth)
	}
	if err := p.checkSyntax(); err != nil {
		return nil, err
	}
	if !utf8.Valid(p.text) {
		return nil, errors.New("the text is not UTF-8: save the file as UTF-8")
	}
	fields := gjson.ParseBytes(p.text).Map()
	if !fields["messages"].Exists() && fields["role"].Exists() {
		return nil, errors.New(`this is a single message: put each conversation's messages in {"messages": [...]}`)
	}
	if !fields["messages"].IsArray() {
		return nil, errors.New(`expected a transcript with a "messages" list, or OTLP with "resourceSpans" or "resourceLogs"`)
	}

	id, goal := fields["conversation_id"], fields["goal"]
	if id.Type != gjson.String && id.Type != gjson.Number && id.Type != gjson.Null {
		return nil, errors.New("conversation_id must be text or a number")
	}
	if goal.Type != gjson.String && goal.Type != gjson.Null {
		return nil, errors.New("goal must be text")
	}
	t := &Transcript{ConversationID: identifier(id), Goal: goal.Str}
	if labels := fields["labels"]; labels.Type != gjson.Null && json.Unmarshal([]byte(labels.Raw), &t.Labels) != nil {
		return nil, errors.New("labels must be an object")
	}
	for _, value := range fields["tools"].Array() {
		if tool := readTool(value); tool.Name != "" {
			t.Tools = append(t.Tools, tool)
		}
	}
	for i, value := range fields["messages"].Array() {
		messages, err := readMessage(value)
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
		t.Messages = append(t.Messages, messages...)
	}
	return t, nil
}

// identifier keeps every digit of a number, less the ".0" that data frames add.
func identifier(value gjson.Result) string {
	if value.Type == gjson.Number {
		return strings.TrimSuffix(value.Raw, ".0")
	}
	return strings.TrimSpace(value.Str)
}
