package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// readTranscript refuses what it would have to guess at, since a score over a
// misread transcript is worse than none.
func readTranscript(p *piece) (_ *Transcript, err error) {
	if err := p.checkText(); err != nil {
		return nil, err
	}
	root := gjson.ParseBytes(p.text)
	fields := root.Map()
	var prompt string
	if !fields["messages"].Exists() && fields["conversations"].IsArray() {
		if prompt, err = fromShareGPT(fields); err != nil {
			return nil, err
		}
	}
	if !fields["messages"].Exists() && (fields["role"].Exists() || fields["from"].Exists()) {
		return nil, errors.New(`this is a single message: put each conversation's messages in {"messages": [...]}`)
	}
	if !fields["messages"].IsArray() {
		return nil, cmp.Or(complaint(root), errors.New(`expected a transcript with a "messages" or "conversations" list, or traces as OTLP, Tempo or Jaeger writes them`))
	}

	id, goal := fields["conversation_id"], fields["goal"]
	if id.Type != gjson.String && id.Type != gjson.Number && id.Type != gjson.Null {
		return nil, errors.New("conversation_id must be text or a number")
	}
	if goal.Type != gjson.String && goal.Type != gjson.Null {
		return nil, errors.New("goal must be text")
	}
	t := &Transcript{ConversationID: identifier(id), Goal: goal.Str, UserID: identifier(fields["user_id"])}
	if given := fields["given_labels"]; given.Type != gjson.Null && json.Unmarshal([]byte(given.Raw), &t.GivenLabels) != nil {
		return nil, errors.New("given_labels must be a list of objects")
	}
	if labels := fields["labels"]; labels.Type != gjson.Null && json.Unmarshal([]byte(labels.Raw), &t.Labels) != nil {
		return nil, errors.New("labels must be an object")
	}
	for _, value := range fields["tools"].Array() {
		if tool := readTool(value); tool.Name != "" {
			t.Tools = append(t.Tools, tool)
		}
	}
	if prompt != "" {
		t.Messages = []conversation.Message{{Role: conversation.RoleSystem, Text: prompt}}
	}
	stored := cutter{tools: t.Tools}
	for i, value := range fields["messages"].Array() {
		messages, err := readMessage(value)
		t.Messages = append(t.Messages, messages...)
		if facts := value.Get(storedTurnKey); err == nil && facts.IsObject() {
			err, t.Messages = stored.add(t.Messages, facts.Get("@ugly").Raw), nil
		}
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	if stored.turns != nil {
		t.Turns, t.Messages, t.Tools = append(stored.turns, stored.cut(t.Messages)...), nil, nil
		t.Aborted = fields["aborted"].Type == gjson.True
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
