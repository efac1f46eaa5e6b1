package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// flagExpired marks a turn whose text retention has removed.
const flagExpired conversation.Flag = "expired"

// storedBatch is a batch of GET /api/v1/conversations/{id}.
type storedBatch struct {
	State, Goal string
	Turns       []struct {
		conversation.Turn
		conversation.SpanRef
		Greeting string
		// No metric reads these, so it does not matter how a script has rewritten them.
		Revision  any `json:"revision"`
		StartedAt any `json:"started_at"`
		EndedAt   any `json:"ended_at"`
	}
}

// readStored emits a transcript for each batch that our own API gave out.
func readStored(p *piece, emit emitter) bool {
	if err := p.checkText(); err != nil {
		return emit(Record{Line: p.line}, err)
	}
	root, n, more := gjson.ParseBytes(p.text), 0, true
	id := identifier(root.Get("conversation_id"))
	root.Get("batches").ForEach(func(_, batch gjson.Result) bool {
		t, err := readBatch(id, batch)
		if n++; err != nil {
			err = fmt.Errorf("batch %d: %w", n, err)
		}
		more = emit(Record{Line: p.line, Transcript: t}, err)
		return more
	})
	return more
}

func readBatch(conversationID string, value gjson.Result) (*Transcript, error) {
	var batch storedBatch
	// Without the file's layout, which would otherwise stay in arguments and results.
	err := json.Unmarshal([]byte(value.Get("@ugly").Raw), &batch)
	if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s cannot be a JSON %s", fault.Field[strings.LastIndex(fault.Field, ".")+1:], fault.Value)
	} else if err != nil {
		return nil, err
	}
	if len(batch.Turns) == 0 {
		return nil, errors.New(`it has no "turns"`)
	}
	if value.Get("turns.#.input|#").Int() != int64(len(batch.Turns)) {
		return nil, errors.New(`a turn has no "input"`)
	}
	t := &Transcript{ConversationID: conversationID, Goal: batch.Goal, Aborted: batch.State == "aborted"}
	for i, stored := range batch.Turns {
		turn := stored.Turn
		if slices.Contains(turn.Flags, flagExpired) {
			return nil, fmt.Errorf("the text of turn %d had expired", i+1)
		}
		turn.Root, turn.ConversationID = stored.SpanRef, conversationID
		// The API shows apart what was stored, and scored, as the start of the output.
		if stored.Greeting != "" && turn.Output != "" {
			turn.Output = "\n\n" + turn.Output
		}
		turn.Output = stored.Greeting + turn.Output
		t.Turns = append(t.Turns, turn)
	}
	return t, nil
}
