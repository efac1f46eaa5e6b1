package judge_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

func TestShutdownsComeFromTheListOfModels(t *testing.T) {
	client, server := start(t, judge.Config{}, judgetest.Agreeable)
	server.ShutDown("small", "2026-12-11")
	if got := client.Shutdowns(t.Context()); len(got) != 1 || got["small"].Format(time.DateOnly) != "2026-12-11" {
		t.Errorf("got %v", got)
	}
}

func TestAFaultOfTheSetUpIsHeldAndNamed(t *testing.T) {
	for says, c := range map[string]struct {
		answer answer
		kind   error
	}{
		"set api_key":              {judgetest.Error(403, "", "no"), judge.ErrUnauthorized},
		"small has been shut down": {judgetest.Error(404, "model_not_found", "The model `small` has been deprecated, learn more here"), judge.ErrNoModel},
		"small is unknown":         {judgetest.Error(400, "", "small is not a valid model ID"), judge.ErrNoModel},
		"raise the spending limit": {judgetest.Error(400, "invalid_request_error", "You have reached your specified API usage limits."), judge.ErrQuota},
		"workspace":                {judgetest.Error(400, "", "You have reached your specified workspace API usage limits."), judge.ErrQuota},
		"add credit":               {answer{Status: 429, Body: `{"error":{"message":"No.","details":{"error_code":"enforced_spend_limit_reached"}}}`}, judge.ErrQuota},
	} {
		client, server := start(t, judge.Config{}, always(c.answer))
		for range 10 {
			_, err := client.Ask(t.Context(), question)
			if _, transient := judge.Transient(err); !transient || !errors.Is(err, judge.ErrSetup) || !errors.Is(err, c.kind) || !strings.Contains(err.Error(), says) {
				t.Fatalf("%s: got %v", says, err)
			}
		}
		if n := len(server.Calls()); n > 5 {
			t.Errorf("%s: %d of 10 calls were made", says, n)
		}
	}
}

func TestAHangIsProbedWithASmallCall(t *testing.T) {
	var back atomic.Bool
	meter := &ledger{}
	client, server := start(t, judge.Config{Timeout: 300 * time.Millisecond, Meter: meter}, func(c call) answer {
		if !back.Load() {
			return answer{Hang: true}
		}
		return judgetest.Agreeable(c)
	})
	for range 2 {
		if _, err := client.Ask(t.Context(), question); err == nil {
			t.Fatal("no error")
		}
	}
	if probe := meter.charged[1]; probe.InputTokens+probe.OutputTokens > 200 {
		t.Errorf("the probe was charged %+v", probe)
	}
	back.Store(true)
	ask(t, client, question)
	ask(t, client, question)
	if n := len(server.Calls()); n != 5 {
		t.Errorf("%d calls, want a hang, two probes and two answers", n)
	}
}

func TestAPauseKeepsItsCause(t *testing.T) {
	busy := judgetest.Error(503, "", "engine overloaded")
	busy.Header = http.Header{"Retry-After": {"600"}}
	client, _ := start(t, judge.Config{}, always(busy))
	_, first := client.Ask(t.Context(), question)
	_, second := client.Ask(t.Context(), question)
	if first.Error() != second.Error() || !errors.Is(second, judge.ErrPaused) ||
		!strings.Contains(second.Error(), "127.0.0.1") || !strings.Contains(second.Error(), "(HTTP 503: engine overloaded); calls are paused until 20") {
		t.Errorf("got %v, then %v", first, second)
	}
}

func TestCacheWritesCostMore(t *testing.T) {
	const body = `{"choices":[{"message":{"content":"{\"score\":1}"}}],
		"usage":{"prompt_tokens":1000,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":100,"cache_write_tokens":800}}}`
	for want, written := range map[float64]*float64{100*2 + 100*1 + 800*2.5: nil, 100*2 + 100*1 + 800*4: new(4.0)} {
		meter := &ledger{}
		client, _ := start(t, judge.Config{Meter: meter, Prices: &judge.Prices{Input: 2, CachedInput: new(1.0), CacheWrite: written}}, always(answer{Body: body}))
		cost, reserved := *ask(t, client, question).Usage.Cost, meter.reserved[0]
		if math.Abs(cost*1e6-want) > 1e-6 || *meter.charged[0].Cost != cost || *reserved.Cost*1e6 < 2.499*float64(reserved.InputTokens) {
			t.Errorf("cost %v, want %v; reserved %v for %d tokens", cost*1e6, want, *reserved.Cost*1e6, reserved.InputTokens)
		}
	}
}

func TestAnOutputLimitReportedAsA400GetsMoreRoom(t *testing.T) {
	meter := &ledger{}
	client, server := start(t, judge.Config{MaxOutputTokens: 100, Meter: meter}, func(c call) answer {
		if c.Body["max_tokens"] == 100.0 {
			return judgetest.Error(400, "", "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.")
		}
		return judgetest.Agreeable(c)
	})
	ask(t, client, question)
	if calls := server.Calls(); len(calls) != 2 || calls[1].Body["max_tokens"] != 400.0 || meter.charged[0].OutputTokens != 100 {
		t.Errorf("%d calls, charged %+v", len(calls), meter.charged)
	}
}

func TestAnErrorInsideAChoiceIsAnOutage(t *testing.T) {
	for says, inside := range map[string]string{"HTTP 502: Provider disconnected": `,"error":{"code":502,"message":"Provider disconnected"}`, "failed while": ""} {
		client, server := start(t, judge.Config{}, always(answer{
			Body: `{"choices":[{"message":{"content":"{\"sco"},"finish_reason":"error"` + inside + `}],"usage":{"prompt_tokens":9}}`,
		}))
		reply, err := client.Ask(t.Context(), question)
		if _, transient := judge.Transient(err); !transient || !strings.Contains(err.Error(), says) || len(server.Calls()) != 1 || reply.Usage.InputTokens != 9 {
			t.Errorf("got %v, with %+v", err, reply.Usage)
		}
	}
}

func TestARefusedSchemaStepsDownForItsKindAlone(t *testing.T) {
	bounded := question
	bounded.Kind = "bounded"
	bounded.Schema = json.RawMessage(`{"type":"object","properties":{"minimum":{"type":"array","items":{"type":"string","maxLength":9},"minItems":2},` +
		`"score":{"type":"integer","minimum":0,"maximum":3}},"required":["score"]}`)
	const simple = `{"type":"object","properties":{"minimum":{"type":"array","items":{"type":"string"},"description":"at least 2"},` +
		`"score":{"type":"integer","description":"at least 0, at most 3"}},"required":["score"]}`
	for _, refusal := range []answer{
		judgetest.Error(400, "invalid_request_error", "response_format.json_schema.schema: For 'integer' type, properties maximum, minimum are not supported"),
		judgetest.Error(400, "invalid_request_error", "For 'array' type, 'minItems' values other than 0 or 1 are not supported"),
		{Status: 400, Body: `[{"error":{"code":400,"message":"Request contains an invalid argument.","status":"INVALID_ARGUMENT"}}]`},
		{Status: 400, Body: `{"error":{"message":"Provider returned error","metadata":{"raw":"The specified schema produces a constraint that has too many states for serving."}}}`},
	} {
		client, server := start(t, judge.Config{}, func(c call) answer {
			if c.Body["response_format"] != nil && strings.Contains(string(c.Schema), "minItems") {
				return refusal
			}
			return judgetest.Agreeable(c)
		})
		ask(t, client, bounded)
		ask(t, client, bounded)
		ask(t, client, question)
		if calls := server.Calls(); len(calls) != 4 || string(calls[2].Schema) != simple || string(calls[3].Schema) != string(question.Schema) {
			t.Errorf("%s: %d calls, the third with %s", refusal.Body, len(calls), calls[2].Schema)
		}
	}
}

func TestASchemaTooComplexEvenWithoutBoundsGoesInThePrompt(t *testing.T) {
	client, server := start(t, judge.Config{}, func(c call) answer {
		if format, _ := c.Body["response_format"].(map[string]any); format["type"] == "json_schema" {
			return judgetest.Error(400, "", "too many states for serving")
		}
		return judgetest.Agreeable(c)
	})
	if got := ask(t, client, question).Parameters; got["response_format"] != "json_object" || len(server.Calls()) != 3 {
		t.Errorf("%v after %d calls", got, len(server.Calls()))
	}
}

func TestAPromptThatTheServerCutIsTooLong(t *testing.T) {
	for _, c := range []struct {
		text string
		read int
		cut  bool
	}{
		{strings.Repeat("Where is the parcel that I ordered? ", 800), 4096, true},
		{strings.Repeat("Where is the parcel that I ordered? ", 800), 2050, true},
		{strings.Repeat("Where is the parcel that I ordered? ", 800), 6400, false},
		// This fits context_tokens: 8192, and has too few words to prove a cut by themselves.
		{strings.Repeat("Please explain whether delivery remains possible. ", 480), 4096, true},
		{strings.Repeat("Please explain whether delivery remains possible. ", 480), 4095, true},
		{strings.Repeat("Please explain whether delivery remains possible. ", 480), 3400, false},
		{strings.Repeat("Where is the parcel that I ordered? ", 490), 4096, false},
		{strings.Repeat("我订购的包裹现在在哪里", 2000), 4096, true},
		// These take far fewer tokens than their length suggests.
		{strings.Repeat("Где посылка, которую я заказал? ", 500), 3500, false},
		{strings.Repeat("| a |"+strings.Repeat(" ", 60)+strings.Repeat("-", 60), 500), 3000, false},
	} {
		client, _ := start(t, judge.Config{}, always(answer{Content: `{"score":1}`, InputTokens: c.read}))
		r := question
		r.Prompt = c.text
		if reply, err := client.Ask(t.Context(), r); errors.Is(err, judge.ErrTooLong) != c.cut || (reply.JSON == nil) != c.cut {
			t.Errorf("%.20s, read as %d: %v", c.text, c.read, err)
		}
	}
}

func TestAzuresV1TakesTheDeploymentAsTheModel(t *testing.T) {
	for _, base := range []string{"/openai/v1/", "/openai/v1/chat/completions"} {
		client, server := start(t, judge.Config{BaseURL: base, APIKey: "secret", Azure: judge.Azure{Deployment: "prod", APIVersion: "2024-10-21"}}, judgetest.Agreeable)
		other := question
		other.Model = "other"
		ask(t, client, question)
		ask(t, client, other)
		for i, model := range []string{"prod", "other"} {
			if c := server.Calls()[i]; fmt.Sprint(c.URL, " ", c.Model, " ", c.Header.Get("Api-Key")) != "/v1/openai/v1/chat/completions "+model+" secret" {
				t.Errorf("called %s for %s", c.URL, c.Model)
			}
		}
	}
}
