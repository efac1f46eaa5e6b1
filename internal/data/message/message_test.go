package message

import (
	"fmt"
	"slices"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

func parsed(text string) literal.Value { return literal.Of(text).Opened() }

// Each request holds the same: instructions, a question with an image, a call
// of the tool look, and its result.
var requests = map[string]string{
	"OpenAI chat": `{"messages":[{"role":"developer","content":"Help."},{"role":"user","content":[{"type":"text","text":"Hi"},{"type":"image_url","image_url":{"url":"x"}}]},
		{"role":"assistant","content":"Wait.","tool_calls":[{"id":"1","function":{"name":"look","arguments":"{\"q\":1}"}}]},{"role":"tool","tool_call_id":"1","content":"found"}],
		"tools":[{"type":"function","function":{"name":"look"}}]}`,
	"OpenAI Responses": `{"instructions":"Help.","input":[{"role":"user","content":[{"type":"input_text","text":"Hi"},{"type":"input_image","image_url":"x"}]},
		{"type":"reasoning","summary":[]},{"type":"function_call","call_id":"1","name":"look","arguments":"{\"q\":1}"},{"type":"function_call_output","call_id":"1","output":"found"}],
		"tools":[{"type":"function","name":"look"}]}`,
	"Anthropic": `{"system":[{"type":"text","text":"Help."}],"messages":[{"role":"user","content":[{"type":"image","source":{}},{"type":"text","text":"Hi"}]},
		{"role":"assistant","content":[{"type":"text","text":"Wait."},{"type":"tool_use","id":"1","name":"look","input":{"q":1}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"found"}]}]}],"tools":[{"name":"look","input_schema":{}}]}`,
	"Bedrock": `{"system":[{"text":"Help."}],"messages":[{"role":"user","content":[{"text":"Hi"},{"image":{"format":"png"}}]},
		{"role":"assistant","content":[{"toolUse":{"toolUseId":"1","name":"look","input":{"q":1}}}]},
		{"role":"user","content":[{"toolResult":{"toolUseId":"1","content":[{"text":"found"}]}}]}],"tools":[{"toolSpec":{"name":"look"}}]}`,
	"Gemini": `{"config":{"system_instruction":{"parts":[{"text":"Help."}]},"tools":[{"function_declarations":[{"name":"look"}]}]},
		"contents":[{"role":"user","parts":[{"text":"Hi"},{"inline_data":{"mime_type":"image/png"}}]},{"role":"model","parts":[{"function_call":{"name":"look","args":{"q":1}}}]},
		{"role":"user","parts":[{"function_response":{"name":"look","response":"found"}}]}]}`,
	"LangChain": `{"messages":[[["system","Help."],{"lc":1,"id":["langchain","HumanMessage"],"kwargs":{"content":["Hi",{"type":"image_url"}]}},
		{"type":"ai","data":{"content":"","tool_calls":[{"name":"look","args":{"q":1},"id":"1"}]}},{"type":"tool","content":"found","tool_call_id":"1"}]],"tools":[{"name":"look"}]}`,
	"Python repr": `{'messages': [SystemMessage(content='Help.'), HumanMessage(content=[{'type': 'text', 'text': 'Hi'}, {'type': 'image'}]),
		AIMessage(content='', tool_calls=[{'name': 'look', 'args': {'q': 1}}]), ToolMessage(content='found', tool_call_id='1')], 'tools': [{'name': 'look'}]}`,
	"Vercel": `{"system":"Help.","messages":[{"role":"user","content":[{"type":"text","text":"Hi"},{"type":"file","mediaType":"image/png"}]},
		{"role":"assistant","content":[{"type":"tool-call","toolCallId":"1","toolName":"look","input":{"q":1}}]},
		{"role":"tool","content":[{"type":"tool-result","toolCallId":"1","output":{"type":"text","value":"found"}}]}],"tools":["{\"name\":\"look\"}"]}`,
}

func TestReadRequest(t *testing.T) {
	for shape, text := range requests {
		request := ReadRequest(parsed(text))
		_, question, rounds := request.Split()
		if len(rounds) != 2 || len(rounds[0].Calls) != 1 || len(rounds[1].Results) != 1 || len(request.Tools) != 1 {
			t.Errorf("%s: got %+v", shape, request)
			continue
		}
		call := rounds[0].Calls[0]
		got := fmt.Sprintln(request.SystemPrompt(), question.Text, question.Attachments, request.Tools[0].Name,
			call.Name+rounds[0].Text, call.Arguments.Opened(), rounds[1].Results[0].Result)
		if want := "Help. Hi [image] look look {\"q\":1} found\n"; got != want {
			t.Errorf("%s: got %q, want %q", shape, got, want)
		}
	}
}

func TestReadReply(t *testing.T) {
	for text, want := range map[string]string{
		`{"choices":[{"message":{"role":"assistant","content":"One."}},{"message":{"content":"Two."}}]}`:                        "One.",
		`{"choices":[{"message":{"role":"assistant","content":null,"refusal":"No."}}]}`:                                         "No.",
		`{"output":[{"type":"reasoning"},{"type":"message","role":"assistant","content":[{"type":"output_text","text":"A"}]}]}`: "A",
		`{"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"A"}]}`:                       "A",
		`{"candidates":[{"content":{"role":"model","parts":[{"text":"Hm","thought":true},{"text":"A "},{"text":"B"}]}}]}`:       "A B",
		`{"generations":[[{"text":"A"}]]}`: "A",
		`[{"role":"assistant","parts":[{"type":"text","content":"Wait."},{"type":"tool_call","name":"a"},{"type":"tool_call_response"},{"type":"text","content":"A"}]}]`: "A",
		`{"role":"assistant","content":"Wait.","tool_calls":[{"function":{"name":"a"}}]}`:                                                                                "",
		`{"generations":[[{"text":"A","message":{"lc":1,"id":["lang`:                                                                                                     "A",
		`Streamed text`:             "Streamed text",
		`{"content": "structured"}`: `{"content": "structured"}`,
		`["a", "b"]`:                `["a", "b"]`,
	} {
		if got := ReadReply(literal.Of(text)).Reply().Text; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestUnwrap(t *testing.T) {
	const user, assistant, whole = conversation.RoleUser, conversation.RoleAssistant, "(as it is)"
	for _, test := range []struct {
		role       conversation.Role
		form       Form
		text, seen string
		want       string
	}{
		{user, Untyped, `{"args":["Hi"],"kwargs":{}}`, "", "Hi"},
		{user, Untyped, `{"args":["session-123456","Hi"],"kwargs":{}}`, "Hi", "Hi"},
		{user, Untyped, `{"args":["tenant","Hi"],"kwargs":{}}`, "For tenant, answer: Hi", "Hi"},
		{user, Untyped, `{"args":[[{"role":"user","content":"Old"},{"role":"assistant","content":"Older"}]],"kwargs":{"text":"Hi"}}`, "", "Hi"},
		{user, Encoded, `{"args":[],"kwargs":{"session_id":"a long id","request":{"message":"Hi"}}}`, "", "Hi"},
		{user, Encoded, `{"args":["{\"question\":\"pasted\"}"],"kwargs":{}}`, "", `{"question":"pasted"}`},
		{user, Arguments, `{"self":"<App object at 0x1>","utterance_text":"Hi"}`, "", "Hi"},
		{user, Encoded, `{"input":"Hi","chat_history":[["human","Old"]]}`, "", "Hi"},
		{user, Encoded, `{"messages":[["user","Hi"]]}`, "", "Hi"},
		{user, Untyped, `{"frage":{"text_de":"Hi"}}`, "Hi", "Hi"},
		{user, Untyped, `{"message":"Not found","code":404}`, "", whole},
		{user, Untyped, `{"question":"pasted"}`, `Answer this: {"question":"pasted"}`, whole},
		{user, Untyped, `{"order": 12`, "", whole},
		{user, Untyped, `"Quoted"`, "", whole},
		{user, Plain, `{"args":["Hi"],"kwargs":{}}`, "", whole},
		{assistant, Encoded, `"Hello."`, "", "Hello."},
		{assistant, Encoded, `null`, "", ""},
		{assistant, Encoded, `{"question":"Hi","answer":"Hello.","retries":0}`, "", "Hello."},
		{assistant, Untyped, `{"answer":"Hello.","retry":false}`, "", whole},
		{assistant, Encoded, `["Hel","lo."]`, "Hello.", "Hello."},
		{assistant, Encoded, `[{"agent":{"messages":[{"type":"ai","content":"Hello."}]}}]`, "", "Hello."},
		{assistant, Encoded, `{"messages":[{"type":"ai","content":"Older."},{"type":"human","content":"Hi"}]}`, "", ""},
		{assistant, Encoded, `{"messages":[{"type":"human","content":"Old"},{"type":"ai","content":"Older."},{"ty`, "", ""},
	} {
		if test.want == whole {
			test.want = test.text
		}
		if got := (Payload{literal.Of(test.text), test.form}).Unwrap(test.role, []string{test.seen}).Text; got != test.want {
			t.Errorf("%s: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestDocuments(t *testing.T) {
	for text, want := range map[string][]string{
		`["a","b"]`:                             {"a", "b"},
		`{"documents":[{"pageContent":"a"}]}`:   {"a"},
		`[[{"page_content":"a"},0.9]]`:          {"a"},
		`[{"id":"doc-1","score":0.9}]`:          nil,
		`[{"title":"Tents","price":"£9"}]`:      {`{"title":"Tents","price":"£9"}`},
		`[Document(page_content='a', id=None)]`: {"a"},
		`one passage`:                           {"one passage"},
	} {
		if got := Documents(literal.Of(text)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range requests {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := literal.Of(text)
		for _, m := range slices.Concat(ReadRequest(v.Opened()).Messages, ReadReply(v).Messages) {
			if RoleOf(string(m.Role)) == "" {
				t.Fatalf("a message has the role %q", m.Role)
			}
		}
		if slices.Contains(Documents(v), "") {
			t.Fatal("an empty passage")
		}
		// Whatever a user types, a model that was sent it proves that it is no wrapper.
		if said := (Payload{v, Untyped}).Unwrap(conversation.RoleUser, []string{text}); said.Text != text {
			t.Fatalf("%q became %q", text, said.Text)
		}
	})
}
