package judge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

type (
	call   = judgetest.Call
	answer = judgetest.Answer
)

var question = judge.Request{
	System: "Rate it.",
	Prompt: "Hello",
	Schema: json.RawMessage(`{"type":"object","properties":{"why":{"type":"string"},"score":{"type":"integer","maximum":3}},"required":["score"]}`),
}

func start(t *testing.T, config judge.Config, respond func(call) answer) (*judge.Client, *judgetest.Server) {
	t.Helper()
	server := judgetest.Start(t, respond)
	config.BaseURL = server.URL + config.BaseURL
	if config.Model == "" {
		config.Model = "small"
	}
	client, err := judge.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client, server
}

func always(a answer) func(call) answer { return func(call) answer { return a } }

func ask(t *testing.T, client *judge.Client, r judge.Request) judge.Reply {
	t.Helper()
	reply, err := client.Ask(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestTheRequestIsTheSameWhateverTheModelIsCalled(t *testing.T) {
	for _, model := range []string{"gpt-5-mini", "o3", "davinci", "llama3:8b"} {
		client, server := start(t, judge.Config{
			Model: model, APIKey: "sk-secret\n", BaseURL: "/chat/completions/?tenant=a",
			Headers: map[string]string{"X-Team": "qa"}, ExtraBody: map[string]any{"seed": 7},
		}, judgetest.Agreeable)
		ctx := trace.ContextWithSpanContext(t.Context(), trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}}))
		r := question
		r.LogProbs = true
		reply, err := client.Ask(ctx, r)
		if err != nil || string(reply.JSON) != `{"score":3,"why":"fine"}` || reply.Model != model {
			t.Fatalf("got %s from %s: %v", reply.JSON, reply.Model, err)
		}
		c := server.Calls()[0]
		got := []any{
			c.URL.String(), c.Model, c.Body["temperature"], c.Body["seed"], c.LogProbs, c.System, c.Prompt, string(c.Schema),
			c.Header.Get("Authorization"), c.Header.Get("X-Team"), c.Header.Get("Traceparent"),
		}
		want := []any{
			"/v1/chat/completions?tenant=a", model, 0.0, 7.0, true, telemetry.JudgeMarker + "\nRate it.", "Hello", string(question.Schema),
			"Bearer sk-secret", "qa", "00-01000000000000000000000000000000-0200000000000000-00",
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	}
}

func TestAzureUsesTheDeploymentAsGiven(t *testing.T) {
	client, server := start(t, judge.Config{APIKey: "secret", Azure: judge.Azure{Deployment: "judge-3.5:prod", APIVersion: "2025-01-01"}}, judgetest.Agreeable)
	if err := client.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	other := question
	other.Model = "other"
	ask(t, client, other)
	for i, deployment := range []string{"judge-3.5:prod", "other"} {
		c := server.Calls()[i]
		if c.URL.String() != "/v1/openai/deployments/"+deployment+"/chat/completions?api-version=2025-01-01" ||
			c.Header.Get("Api-Key") != "secret" || c.Header.Get("Authorization") != "" {
			t.Errorf("called %s with %v", c.URL, c.Header)
		}
	}
}

func TestRefusedParametersAreGivenUpAndRemembered(t *testing.T) {
	client, server := start(t, judge.Config{ReasoningEffort: "low"}, func(c call) answer {
		switch {
		case c.Body["temperature"] != nil:
			return judgetest.Error(400, "unsupported_value", "'temperature' does not support 0 with this model.")
		case c.Body["max_tokens"] != nil:
			return judgetest.Error(400, "unsupported_parameter", "'max_tokens' is not supported. Use 'max_completion_tokens'.")
		case c.LogProbs:
			return judgetest.Error(403, "", "You are not allowed to request logprobs from this model")
		case c.Body["reasoning_effort"] != nil:
			return answer{Status: 400, Body: `{"error":"\"small\" does not support thinking"}`}
		case c.Body["response_format"] != nil:
			return answer{Status: 422, Body: `{"detail":"response_format is unavailable"}`}
		case c.System != "":
			return judgetest.Error(400, "", "System role not supported")
		}
		return answer{Content: `{"score":1}`}
	})
	r := question
	r.LogProbs = true
	ask(t, client, r)
	learning := len(server.Calls())
	reply := ask(t, client, r)
	if calls := server.Calls(); learning != 8 || len(calls) != 9 ||
		!strings.Contains(calls[8].Prompt, string(question.Schema)) || !strings.HasPrefix(calls[8].Prompt, telemetry.JudgeMarker) {
		t.Errorf("%d calls to learn, %d in all, ending with %q", learning, len(calls), calls[len(calls)-1].Prompt)
	}
	if want := map[string]any{"max_completion_tokens": 4096, "response_format": "prompt"}; !reflect.DeepEqual(reply.Parameters, want) {
		t.Errorf("recorded %v", reply.Parameters)
	}

	r.Model = "large"
	ask(t, client, r)
	if server.Calls()[9].Body["temperature"] == nil {
		t.Error("one model's limits were applied to another")
	}
}

func TestOneBadRequestTeachesNothing(t *testing.T) {
	client, _ := start(t, judge.Config{}, func(c call) answer {
		if c.Prompt != question.Prompt {
			return judgetest.Error(400, "", "cannot process: "+c.Prompt)
		}
		if format, _ := c.Body["response_format"].(map[string]any); format["type"] == "json_schema" && string(c.Schema) != string(question.Schema) {
			return judgetest.Error(400, "", "Invalid schema for response_format 'answer'")
		}
		return judgetest.Agreeable(c)
	})
	if _, err := client.Ask(t.Context(), judge.Request{Prompt: "What is the temperature?"}); err == nil {
		t.Error("no error")
	}
	if got := ask(t, client, judge.Request{Prompt: question.Prompt, Schema: json.RawMessage(`{}`)}).Parameters; got["response_format"] != "json_object" {
		t.Errorf("a refused schema was sent as %v", got)
	}
	if got := ask(t, client, question).Parameters; got["temperature"] != 0.0 || got["response_format"] != "json_schema" {
		t.Errorf("later requests use %v", got)
	}
}

func TestAServerThatIgnoresTheSchemaGetsItInThePrompt(t *testing.T) {
	client, server := start(t, judge.Config{}, func(c call) answer {
		if !strings.Contains(c.System, string(question.Schema)) {
			return answer{Content: `{"rating":"good"}`}
		}
		return judgetest.Agreeable(c)
	})
	ask(t, client, question)
	ask(t, client, question)
	if n := len(server.Calls()); n != 3 {
		t.Errorf("%d calls", n)
	}
}

func TestACutOffReplyGetsMoreRoomOnce(t *testing.T) {
	cut := answer{Content: `{"score":0.8,"reason":"The`, FinishReason: "length", InputTokens: 10, OutputTokens: 100}
	for name, c := range map[string]struct {
		second answer
		err    error
		output int64
	}{
		"then fits":    {answer{Content: `{"score":1}`, OutputTokens: 5}, nil, 105},
		"still cut":    {answer{FinishReason: "length", OutputTokens: 400}, judge.ErrTruncated, 500},
		"no more room": {judgetest.Error(400, "", "max_tokens is too large"), judge.ErrTruncated, 100},
	} {
		client, server := start(t, judge.Config{MaxOutputTokens: 100}, func(got call) answer { return []answer{cut, c.second}[got.N-1] })
		reply, err := client.Ask(t.Context(), question)
		if calls := server.Calls(); !errors.Is(err, c.err) || len(calls) != 2 || calls[1].Body["max_tokens"] != 400.0 || reply.Usage.OutputTokens != c.output {
			t.Errorf("%s: %d calls, %+v, %v", name, len(calls), reply, err)
		}
	}
}

func TestTheAnswerIsFoundAndNeverGuessed(t *testing.T) {
	const one = `{"score":1}`
	for content, want := range map[string]string{
		"Use {braces}:\n```json\n" + one + "\n```":  one,
		`<think>{"score":0}</think>` + one:          one,
		`{"score":0} hmm {"a": "b</think>` + one:    one,
		`{"score":1,"why":"<think> ,} </think> {"}`: `{"score":1,"why":"<think> ,} </think> {"}`,
		one + " that is, " + one:                    one,
		`on a 0 to 3 scale, 2`:                      "",
		`{"score":0} or ` + one:                     "",
		`<think>` + one:                             "",
		`{"score":1,}`:                              "",
		`{"parts":[` + one + `,`:                    "",
		`{"rating":1}`:                              "",
		``:                                          "",
	} {
		client, server := start(t, judge.Config{}, always(answer{Content: content}))
		reply, err := client.Ask(t.Context(), question)
		if string(reply.JSON) != want || errors.Is(err, judge.ErrMalformed) != (want == "") || len(server.Calls()) > 2 {
			t.Errorf("%s: got %s, %v after %d calls", content, reply.JSON, err, len(server.Calls()))
		}
	}
	for _, message := range []string{
		`{"content":null,"tool_calls":[{"function":{"name":"answer","arguments":"{\"score\":1}"}}]}`,
		`{"content":[{"type":"thinking","text":"{\"score\":0}"},{"type":"text","text":"{\"score\":1}"}]}`,
	} {
		client, _ := start(t, judge.Config{Prices: &judge.Prices{Input: 1}}, always(answer{Body: `{"choices":[{"index":0,"message":` + message + `}]}`}))
		if reply := ask(t, client, question); string(reply.JSON) != one || reply.Usage.Cost != nil {
			t.Errorf("%s: got %+v", message, reply)
		}
	}
}

func TestTokensPointIntoTheAnswer(t *testing.T) {
	client, _ := start(t, judge.Config{}, always(answer{Tokens: []judgetest.Token{
		{Text: `<think>{"score":2}</think>`}, {Text: "\n{"}, {Text: `"é":0,"score":`},
		{Text: "2", Top: map[string]float64{"2": 0.75, "3": 0.25}}, {Text: "}\n"}, {Text: "\n"},
	}}))
	r := question
	r.LogProbs = true
	reply := ask(t, client, r)
	var texts []string
	for _, token := range reply.Tokens {
		texts = append(texts, string(reply.JSON[token.Start:token.End]))
	}
	if got := strings.Join(texts, "|"); got != `{|"é":0,"score":|2|}` {
		t.Fatalf("got %s", got)
	}
	if want := []judge.Alternative{{Text: "2", LogProb: math.Log(0.75)}, {Text: "3", LogProb: math.Log(0.25)}}; !reflect.DeepEqual(reply.Tokens[2].Top, want) {
		t.Errorf("got %v", reply.Tokens[2].Top)
	}
}

func TestFailuresAreClassified(t *testing.T) {
	for name, c := range map[string]struct {
		answer    answer
		kind      error
		transient bool
		says      string
	}{
		"outage":          {answer{Status: 502, Body: "<html>\nBad\x00 gateway\xff"}, nil, true, "<html> Bad gateway)"},
		"error in a 200":  {answer{Body: `{"error":{"code":429,"message":"busy"}}`}, nil, true, "rate limiting"},
		"quota":           {judgetest.Error(429, "insufficient_quota", "You exceeded your quota"), judge.ErrQuota, true, "add credit"},
		"over the minute": {judgetest.Error(429, "", "Request too large for small on tokens per min"), judge.ErrTooLong, false, ""},
		"bad key":         {judgetest.Error(401, "", "no"), judge.ErrUnauthorized, true, "set api_key"},
		"Gemini key":      {answer{Status: 400, Body: `[{"error":{"message":"API key not valid."}}]`}, judge.ErrUnauthorized, true, "API key not valid.)"},
		"OpenAI context":  {judgetest.Error(400, "context_length_exceeded", "lower max_tokens"), judge.ErrTooLong, false, ""},
		"llama context":   {judgetest.Error(500, "", "the request exceeds the available context size"), judge.ErrTooLong, false, ""},
		"Azure filter":    {judgetest.Error(400, "content_filter", "Please retry."), judge.ErrFiltered, false, ""},
		"filtered reply":  {answer{FinishReason: "content_filter"}, judge.ErrFiltered, false, ""},
		"model declines":  {answer{Body: `{"choices":[{"message":{"refusal":"I cannot."}}]}`}, judge.ErrFiltered, false, "I cannot."},
		"no such model":   {judgetest.Error(404, "", "not found"), judge.ErrNoModel, true, "check model"},
		"other refusal":   {judgetest.Error(400, "", "no"), nil, false, "HTTP 400: no"},
		"redirect":        {answer{Status: 307, Header: http.Header{"Location": {"/v2"}}}, judge.ErrSetup, true, "final address"},
		"a web page":      {answer{Body: "<html>"}, judge.ErrMalformed, false, "base_url"},
		"enormous":        {answer{Body: strings.Repeat(" ", 17<<20)}, judge.ErrMalformed, false, "16 MiB"},
		"cut connection":  {answer{Body: "{", Header: http.Header{"Content-Length": {"99"}}}, nil, true, "EOF"},
	} {
		client, server := start(t, judge.Config{}, always(c.answer))
		_, err := client.Ask(t.Context(), question)
		_, transient := judge.Transient(err)
		if err == nil || c.kind != nil && !errors.Is(err, c.kind) || transient != c.transient || !strings.Contains(err.Error(), c.says) || len(server.Calls()) != 1 {
			t.Errorf("%s: %v (transient %v, %d calls)", name, err, transient, len(server.Calls()))
		}
	}
}

func TestRetryAfterHoldsBackEveryCaller(t *testing.T) {
	client, server := start(t, judge.Config{Concurrency: 1}, always(answer{Status: 429, Header: http.Header{"Retry-After": {"1800"}}}))
	var callers sync.WaitGroup
	for range 10 {
		callers.Go(func() {
			_, err := client.Ask(t.Context(), question)
			if wait, ok := judge.Transient(fmt.Errorf("wrapped: %w", err)); !ok || wait < 20*time.Minute || wait > 30*time.Minute {
				t.Errorf("wait %s: %v", wait, err)
			}
		})
	}
	callers.Wait()
	if n := len(server.Calls()); n != 1 {
		t.Errorf("%d calls", n)
	}
}

func TestAHungServerFreesItsSlot(t *testing.T) {
	client, _ := start(t, judge.Config{Concurrency: 1, Timeout: 20 * time.Millisecond}, always(answer{Hang: true}))
	for range 2 {
		_, err := client.Ask(t.Context(), question)
		if _, ok := judge.Transient(err); !ok || !strings.Contains(err.Error(), "timeout of 20ms") {
			t.Errorf("got %v", err)
		}
	}
}

func TestCallersPastTheLimitWaitUntilTheirContextEnds(t *testing.T) {
	arrived := make(chan struct{}, 3)
	client, server := start(t, judge.Config{Concurrency: 2}, func(call) answer {
		arrived <- struct{}{}
		return answer{Hang: true}
	})
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for range 2 {
		callers.Go(func() {
			if _, err := client.Ask(ctx, question); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
		<-arrived
	}
	brief, stop := context.WithTimeout(ctx, 50*time.Millisecond)
	defer stop()
	if _, err := client.Ask(brief, question); !errors.Is(err, context.DeadlineExceeded) || len(server.Calls()) != 2 {
		t.Errorf("%v after %d calls", err, len(server.Calls()))
	}
	cancel()
	callers.Wait()
}

type ledger struct {
	refuse            error
	reserved, charged []conversation.Usage
}

func (l *ledger) Reserve(_ context.Context, worstCase conversation.Usage) (func(conversation.Usage), error) {
	l.reserved = append(l.reserved, worstCase)
	return func(actual conversation.Usage) { l.charged = append(l.charged, actual) }, l.refuse
}

func TestEveryCallIsPricedAndMetered(t *testing.T) {
	meter := &ledger{}
	client, server := start(t, judge.Config{Meter: meter, Prices: &judge.Prices{Input: 2, CachedInput: new(0.5), Output: 10}}, func(c call) answer {
		return []answer{
			judgetest.Error(400, "", "temperature is not supported"),
			{Content: `{"score":1}`, InputTokens: 100, CachedTokens: 40, OutputTokens: 6},
			{Body: `{"choices":[{"message":{"content":"{\"score\":1}"}}]}`},
		}[c.N-1]
	})
	want := conversation.Usage{InputTokens: 100, CachedTokens: 40, OutputTokens: 6, Cost: new(0.0002)} // 60*2 + 40*0.5 + 6*10
	if got := ask(t, client, question).Usage; !reflect.DeepEqual(got, want) {
		t.Errorf("used %+v", got)
	}
	ask(t, client, question)
	if !reflect.DeepEqual(meter.charged, []conversation.Usage{{}, want, meter.reserved[2]}) || *meter.reserved[1].Cost < 4096*10/1e6 {
		t.Errorf("reserved %+v, charged %+v", meter.reserved, meter.charged)
	}

	meter.refuse = judge.MarkTransient(errors.New("over budget"), time.Hour)
	if _, err := client.Ask(t.Context(), question); !errors.Is(err, meter.refuse) || len(server.Calls()) != 3 {
		t.Errorf("%v after %d calls", err, len(server.Calls()))
	}
}
