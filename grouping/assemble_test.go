package grouping_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
)

func TestTokensAreSummedOverModelCalls(t *testing.T) {
	tokens := func(s fakeSpan, n any) fakeSpan { return s.with("gen_ai.usage.input_tokens", n) }
	call := func(id int, n any) fakeSpan { return tokens(modelSpan(id, "user: Hi", "assistant: Hello."), n) }
	for name, test := range map[string]struct {
		spans []fakeSpan
		want  int64
	}{
		"a root repeats the sum":      {childrenOf(tokens(agentSpan(1), 30), call(2, 10), call(3, 20)), 30},
		"a root has a running total":  {childrenOf(tokens(agentSpan(1), 591), call(2, 10)), 10},
		"two layers record one call":  {childrenOf(call(1, 10).at(1, 9), call(2, 10)), 10},
		"only the inner layer counts": {childrenOf(spanAt(1).at(1, 9).with("gen_ai.operation.name", "chat"), call(2, 10)), 10},
		"a root without model spans":  {[]fakeSpan{tokens(plainRoot(1, "Hi", "Hello."), 7)}, 7},
		"digits in a string":          {[]fakeSpan{call(1, "1234")}, 1234},
		"an absurd count is no count": {childrenOf(agentSpan(1), call(2, math.MaxInt64), call(3, 5)), 5},
		"NaN is no count":             {[]fakeSpan{call(1, math.NaN())}, 0},
	} {
		if got := onlyTurn(t, spanOptions, test.spans...).Usage.InputTokens; got != test.want {
			t.Errorf("%s: got %d input tokens, want %d", name, got, test.want)
		}
	}
}

func TestReadyAt(t *testing.T) {
	answer := modelSpan(2, "user: Hi", "assistant: Hello.")
	brief := spanOptions
	brief.Idle = 30 * time.Second
	for name, test := range map[string]struct {
		options grouping.Options
		spans   []fakeSpan
		want    time.Duration
	}{
		"a root has arrived":           {spanOptions, childrenOf(postRequest(1), answer), 5 * time.Second},
		"a marked root's parent":       {spanOptions, []fakeSpan{plainRoot(2, "Hi", "Hello.").under(1)}, 5 * time.Second},
		"a parent may be running":      {spanOptions, []fakeSpan{answer.under(1)}, 2 * time.Minute},
		"the last call asked for tool": {spanOptions, []fakeSpan{modelSpan(1, "user: Hi", "call: look")}, 2 * time.Minute},
		"idle is the shorter wait":     {brief, []fakeSpan{answer.under(1)}, 30 * time.Second},
	} {
		if got := onlyTurn(t, test.options, test.spans...).ReadyAt.Sub(spanArrival); got != test.want {
			t.Errorf("%s: ready after %v, want %v", name, got, test.want)
		}
	}
}

func TestALateRecordDelaysItsTurnAlone(t *testing.T) {
	first := modelSpan(2, "user: Hi", "")
	first.logs = []fakeEvent{{name: "gen_ai.choice", body: attrs{"message": attrs{"content": "Hello."}}}}
	traces := fakeTraces(childrenOf(socketRequest(1), first, modelSpan(3, "user: More", "assistant: Yes."))...)
	late := spanArrival.Add(time.Minute)
	traces[0].Logs[0].ReceivedAt = late
	turns := grouping.Turns(traces, spanOptions).Turns
	if len(turns) != 2 || !turns[0].ArrivedAt.Equal(late) || !turns[1].ArrivedAt.Equal(spanArrival) {
		t.Errorf("got %+v, want the first of two turns to arrive late", turns)
	}
}

func TestTurnFields(t *testing.T) {
	image := `[{"role":"user","parts":[{"type":"text","content":"What is this?"},{"type":"blob","modality":"image","content":"AAAA"}]}]`
	turn := onlyTurn(t, spanOptions, childrenOf(
		agentSpan(1).with("conversation_id", "c", "conversation_batch_id", "b", "conversation_goal", "Buy a tent", "user.id", 7,
			"conversation_metadata", `{"tier":"gold","visits":3}`, "gen_ai.input.messages", image, "region", "north"),
		modelSpan(2, shopPrompt, "user: What is this?", "assistant: A tent.").with(
			"gen_ai.tool.definitions", `[{"type":"function","function":{"name":"look","description":"Looks.","parameters":{"type":"object"}}}]`),
		toolSpan(3, "look", "").failed("busy").with("gen_ai.tool.call.id", "t1", "gen_ai.tool.call.arguments", "{'for': 'tent', 'all': True}"),
	)...)
	want := grouping.Turn{
		Turn: conversation.Turn{
			Root:           conversation.SpanRef{TraceID: "01000000000000000000000000000000", SpanID: "0000000000000001"},
			ConversationID: "c", App: "shop", UserID: "7", StartedAt: spanEpoch.Add(time.Second), EndedAt: spanEpoch.Add(99 * time.Second),
			Input: "What is this?", Output: "A tent.", SystemPrompt: "You help the customers of a shop.",
			ToolCalls: []conversation.ToolCall{{ID: "t1", Name: "look", Arguments: []byte(`{"for":"tent","all":true}`), Result: []byte(`""`), Error: "busy"}},
			Tools:     []conversation.Tool{{Name: "look", Description: "Looks.", Schema: []byte(`{"type":"object"}`)}},
			Metadata:  attrs{"tier": "gold", "visits": 3, "attachments": []string{"image"}},
			Usage:     conversation.Usage{InputTokens: 10, OutputTokens: 1},
			Attributes: attrs{
				"conversation_id": "c", "conversation_batch_id": "b", "conversation_goal": "Buy a tent", "user.id": 7,
				"gen_ai.operation.name": "invoke_agent", "region": "north",
			},
		},
		BatchID: "b", Goal: "Buy a tent", ArrivedAt: spanArrival, ReadyAt: spanArrival.Add(5 * time.Second),
	}
	if got, want := asJSON(turn), asJSON(want); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestATemplateStaysReadable(t *testing.T) {
	const sent = "Notes:\nTents are £9.\n\nQuestion: Price?\nAnswer:"
	if turn := onlyTurn(t, spanOptions, modelSpan(1, "user: "+sent, "assistant: £9.")); turn.Metadata["prompt"] != sent {
		t.Errorf("got the metadata %v", turn.Metadata)
	}
}

func TestImportedMessages(t *testing.T) {
	want := []conversation.Message{
		{Role: conversation.RoleUser, Text: "cancel it"}, {Role: conversation.RoleUser, Text: "hello?"},
		{Role: conversation.RoleAssistant, Text: "Hi", Context: []string{"note"}},
	}
	turn := onlyTurn(t, spanOptions, plainRoot(1, "hello?", "Hi").with("conversation_messages", asJSON(want)))
	if !reflect.DeepEqual(turn.Messages, want) || turn.Attributes != nil {
		t.Errorf("got messages %+v and attributes %v", turn.Messages, turn.Attributes)
	}
}

func TestConfiguredKeys(t *testing.T) {
	o := spanOptions
	o.Keys = grouping.Keys{ConversationID: []string{"ticket"}, Input: []string{"asked"}, Output: []string{"told"}}
	for name, spans := range map[string][]fakeSpan{
		"on one span":        {spanAt(1).with("ticket", 7, "conversation_id", "c", "asked", "Hi", "told", "Hello.")},
		"on steps of a turn": childrenOf(plainRoot(1, "raw", "raw").at(1, 9).with("conversation_id", "c"), spanAt(2).with("asked", "Hi", "ticket", "7"), spanAt(3).with("told", "Hello.")),
		"on a model call":    {modelSpan(1, "user: A template", "assistant: A draft.").with("ticket", "7", "asked", "Hi", "told", "Hello.")},
	} {
		turn := onlyTurn(t, o, spans...)
		if got := summarise([]grouping.Turn{turn})[0]; got != "#1 7: Hi > Hello." || turn.Attributes["asked"] != nil {
			t.Errorf("%s: got %q with attributes %v", name, got, turn.Attributes)
		}
	}
}

func TestIDOnTheResource(t *testing.T) {
	traces := fakeTraces(plainRoot(1, "Hi", "Hello."))
	traces[0].Spans[0].Resource.Attributes().PutStr("session.id", "s")
	if got := grouping.Turns(traces, spanOptions).Turns[0].ConversationID; got != "s" {
		t.Errorf("the turn's id is %q", got)
	}
	if got := (grouping.Keys{}).SpanConversationID(traces[0].Spans[0]); got != "s" {
		t.Errorf("the span's id is %q", got)
	}
}

func TestLongIDsStayDistinct(t *testing.T) {
	long := strings.Repeat("é", 400)
	a := onlyTurn(t, spanOptions, plainRoot(1, "Hi", "Hello.").with("conversation_id", long+"a")).ConversationID
	b := onlyTurn(t, spanOptions, plainRoot(1, "Hi", "Hello.").with("conversation_id", long+"b")).ConversationID
	if a == b || len(a) > 512 || !utf8.ValidString(a) {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestOddValuesCanBeStored(t *testing.T) {
	turn := onlyTurn(t, spanOptions, childrenOf(
		plainRoot(1, "Hi", "Hello.").at(1, 9).with("odd\x00key", "x", "ratio", math.NaN(), "conversation_metadata", `{"a\u0000":1e999999}`),
		toolSpan(2, "look", `{"big":1e999999,"small":1e-999999,"nul":"\u0000","half":"\udc00","escaped":"\\u0000","nan":NaN}`))...)
	want := `{"big":"1e999999","small":0,"nul":"�","half":"�","escaped":"\\u0000","nan":"NaN"}`
	if got := string(turn.ToolCalls[0].Result); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got, want := asJSON([]any{turn.Attributes, turn.Metadata, turn.Flags}), `[{"odd�key":"x","ratio":"NaN"},{"a�":"1e999999"},["repaired"]]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestALargeToolResultIsKeptWhole(t *testing.T) {
	result := strings.Repeat("é", 3<<20)
	turn := onlyTurn(t, spanOptions, childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9), toolSpan(2, "look", result))...)
	if got := turn.ToolCalls[0].Result; string(got) != `"`+result+`"` || len(turn.Flags) > 0 {
		t.Errorf("got %d bytes and the flags %v", len(got), turn.Flags)
	}
}

func TestLimitsAreFlagged(t *testing.T) {
	limited := spanOptions
	limited.MaxSpans = 3
	deep := `{"messages":` + strings.Repeat("[", 1_000_000)
	for name, turn := range map[string]grouping.Turn{
		"too many spans": onlyTurn(t, limited, childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9), spanAt(2), spanAt(3), spanAt(4))...),
		"deep JSON":      onlyTurn(t, spanOptions, plainRoot(1, deep, "Hello.").with("input.mime_type", "application/json")),
		"wide JSON":      onlyTurn(t, spanOptions, childrenOf(plainRoot(1, "Hi", "Hello.").at(1, 9), toolSpan(2, "look", "["+strings.Repeat("0,", 1_000_000)+"0]"))...),
	} {
		if turn.Output != "Hello." || !slices.Contains(turn.Flags, conversation.FlagTruncated) {
			t.Errorf("%s: got output %q and flags %v", name, turn.Output, turn.Flags)
		}
	}
}
