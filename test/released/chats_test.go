package released

import (
	"fmt"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// person makes spans that have a user's id, and a word of theirs in every text.
type person struct{ id, word string }

func (p person) turn(conversationID string, n int) apptest.Span {
	return apptest.Turn(conversationID, n).With("user.id", p.id).
		With("input.value", fmt.Sprintf("Question %d on %s?", n, p.word)).With("output.value", fmt.Sprintf("Answer %d on %s.", n, p.word))
}

func (p person) chat(conversationID string) []apptest.Span {
	return []apptest.Span{p.turn(conversationID, 1), p.turn(conversationID, 2), apptest.End(conversationID, 2).With("conversation_turn_count", 2)}
}

// fullChat is a recording context named "context" that fills every field a turn has.
func (p person) fullChat(conversationID string) []apptest.Span {
	chat := p.chat(conversationID)
	first := chat[0].With("conversation_goal", "reach "+p.word).With("conversation_metadata", `{"plan":"`+p.word+`"}`).With("topic", p.word)
	chat[0], chat[2] = first, chat[2].With("conversation_goal", "see "+p.word)
	for i := range chat {
		chat[i] = chat[i].With("conversation_batch_id", "context")
	}
	child := func(name string, start time.Duration, attributes map[string]any) apptest.Span {
		return apptest.Span{Trace: first.Trace, Name: name, Parent: first.Name, Start: first.Start + start, Duration: time.Millisecond, Attributes: attributes}
	}
	return append(chat, p.tool(first, "search"),
		child("retrieve", 10*time.Millisecond, map[string]any{
			"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": "A passage on " + p.word,
		}),
		child("chat", 20*time.Millisecond, map[string]any{
			"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 30, "gen_ai.usage.output_tokens": 7,
			"gen_ai.system_instructions": `[{"type":"text","content":"You advise on ` + p.word + `."}]`,
			"gen_ai.tool.definitions":    `[{"type":"function","name":"search","description":"Searches ` + p.word + `","parameters":{"type":"object"}}]`,
			"gen_ai.input.messages":      "[" + message("user", first.Attributes["input.value"]) + "]",
			"gen_ai.output.messages":     "[" + message("assistant", first.Attributes["output.value"]) + "]",
		}))
}

func (p person) tool(turn apptest.Span, name string) apptest.Span {
	return turn.Tool(name).With("gen_ai.tool.call.arguments", `{"query":"`+p.word+`"}`).With("gen_ai.tool.call.result", "Found "+p.word)
}

func message(role string, text any) string {
	return fmt.Sprintf(`{"role":%q,"parts":[{"type":"text","content":%q}]}`, role, text)
}

// modelCall is a call with nothing above it. Its question is left to a log record if there is no input.
func (p person) modelCall(conversationID string, n int, input, output string) apptest.Span {
	call := apptest.Span{Trace: fmt.Sprint(conversationID, "/call/", n), Name: "chat", Start: time.Duration(2*n) * time.Second}.
		With("conversation_id", conversationID).With("user.id", p.id).
		With("gen_ai.operation.name", "chat").With("gen_ai.output.messages", "["+output+"]")
	if input != "" {
		call = call.With("gen_ai.input.messages", "["+input+"]")
	}
	return call
}

// toolRound is one turn in two linked traces, and an end signal.
func (p person) toolRound(conversationID string) []apptest.Span {
	const (
		call   = `{"role":"assistant","parts":[{"type":"tool_call","id":"call_1","name":"weather","arguments":{}}]}`
		result = `{"role":"tool","parts":[{"type":"tool_call_response","id":"call_1","response":"31"}]}`
	)
	question := message("user", "Weather in "+p.word+"?")
	return []apptest.Span{
		p.modelCall(conversationID, 0, question, call),
		p.modelCall(conversationID, 1, question+","+call+","+result, message("assistant", "Hot.")),
		apptest.End(conversationID, 1),
	}
}

// logged is a conversation whose question is in a log record.
func (p person) logged(conversationID string) []export {
	call := p.modelCall(conversationID, 0, "", message("assistant", "Far."))
	return []export{userMessage(call, "Where is "+p.word+"?"), spans(call, apptest.End(conversationID, 1))}
}
