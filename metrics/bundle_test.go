package metrics

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

func bundlingJudge(t testing.TB, answer func(judgetest.Call) judgetest.Answer) (Env, *judgetest.Server) {
	server := judgetest.Start(t, answer)
	return envOf(t, judge.Config{BaseURL: server.URL, Model: "fake", Bundle: true, Prices: &judge.Prices{Input: 1}}), server
}

func buildAll(t testing.TB, env Env, specs ...spec) []Metric {
	return each(specs, func(s spec) Metric { return mustBuild(t, s, env) })
}

func bundled(t testing.TB, suite []Metric, b conversation.Batch) []conversation.Result {
	return each(Bundle(t.Context(), suite, b), func(m Metric) conversation.Result { return onlyResult(t, m, b) })
}

func TestBundledMetricsGiveWhatTheyGiveAlone(t *testing.T) {
	for _, scope := range []conversation.Scope{conversation.ScopeTurn, conversation.ScopeConversation} {
		for _, turns := range []int{1, 25} {
			specs := each(where(Catalogue(), func(e Entry) bool { return e.Mode == modeLLM && e.Scope == scope }), func(e Entry) spec { return minimalSpec(t, e) })
			plain, _ := fakeJudge(t, judgetest.Agreeable)
			env, server := bundlingJudge(t, judgetest.Agreeable)
			suite, b := buildAll(t, env, specs...), shopChat()
			for range turns - 1 {
				b.Turns = append(b.Turns, shopChat().Turns...)
			}
			b = fitted(suite[0], b)

			var paid conversation.Usage
			for i, r := range bundled(t, suite, b) {
				alone := mustBuild(t, specs[i], plain)
				want := onlyResult(t, alone, b)
				if paid = paid.Plus(r.JudgeUsage); r.Status != conversation.StatusOK || *r.Score != *want.Score || r.Reason != want.Reason || r.JudgeModel != "fake" {
					t.Errorf("%s: got %+v, want %+v", r.Name, r, want)
				}
				if alone.Info().Version == suite[i].Info().Version {
					t.Errorf("%s: bundle is no part of the version", r.Name)
				}
			}
			var read int64
			for _, call := range server.Calls() {
				read += int64(len(call.System)+len(call.Prompt)) / 4
			}
			if paid.InputTokens != read || math.Abs(*paid.Cost*1e6-float64(read)) > 1e-6 {
				t.Errorf("the shares come to %+v, but %d tokens were read", paid, read)
			}
			// g_eval has its steps written first.
			if scope == conversation.ScopeConversation && turns == 1 && len(server.Calls()) != 2 {
				t.Errorf("%d calls", len(server.Calls()))
			}
		}
	}
}

func TestOneBadPartIsAskedAgainAlone(t *testing.T) {
	for name, spoil := range map[string]func(map[string]any){
		"out of range": func(parts map[string]any) { parts["coherence"].(map[string]any)["score"] = 7 },
		"missing":      func(parts map[string]any) { delete(parts, "coherence") },
	} {
		env, server := bundlingJudge(t, func(call judgetest.Call) judgetest.Answer {
			if call.N > 1 {
				return judgetest.Error(400, "content_filter", "no")
			}
			var parts map[string]any
			_ = json.Unmarshal([]byte(judgetest.Agreeable(call).Content), &parts)
			spoil(parts)
			return judgetest.JSON(parts)
		})
		got := bundled(t, buildAll(t, env, spec{"type": "completeness"}, spec{"type": "coherence"}, spec{"type": "resolution"}), shopChat())
		wantScore(t, got[0], 1)
		wantNoScore(t, got[1], conversation.StatusError, "filter")
		wantScore(t, got[2], 1)
		if second := lastCall(server); len(server.Calls()) != 2 || strings.Contains(second.Prompt, "intents") || got[1].JudgeUsage.InputTokens == 0 {
			t.Errorf("%s: %d calls, and the bad part paid %+v", name, len(server.Calls()), got[1].JudgeUsage)
		}
	}
}

func TestAnOutageFailsABundleInOneCall(t *testing.T) {
	env, server := bundlingJudge(t, failing(503, "overloaded"))
	for _, m := range Bundle(t.Context(), buildAll(t, env, deepEvalSuite...), costChat()) {
		results, err := Evaluate(t.Context(), m, costChat())
		if _, transient := judge.Transient(err); !transient || results[0].Status != conversation.StatusError {
			t.Errorf("got %+v, %v", results, err)
		}
	}
	if n := len(server.Calls()); n != 1 {
		t.Errorf("%d calls", n)
	}
}

func TestABundleShowsNoMetricWhatItMustNotSee(t *testing.T) {
	env, server := bundlingJudge(t, judgetest.Agreeable)
	suite := buildAll(t, env, spec{"type": "coherence", "name": "a b"}, spec{"type": "coherence", "name": "a.b"},
		spec{"type": "custom_judge", "view": "user"}, spec{"type": "coherence", "model": "other"})
	bundled(t, suite, shopChat())
	shapes := each(server.Calls(), func(c judgetest.Call) string {
		return fmt.Sprint(c.Model, gjson.GetBytes(c.Schema, "required.1"), strings.Count(c.Prompt, "has shipped"))
	})
	if got, calls := strings.Join(shapes, ", "), 0; got != "fakea_b_2 1, fakequote 0, otherquote 1" {
		t.Errorf("got %s", got)
	} else {
		for _, cost := range EstimateBundle(suite, shopChat()) {
			calls += cost.Calls
		}
		if calls != 3 {
			t.Errorf("estimated %d calls", calls)
		}
	}
}

func TestABundledRatingIsWeightedByItsOwnToken(t *testing.T) {
	env, _ := bundlingJudge(t, func(judgetest.Call) judgetest.Answer {
		return judgetest.Answer{Tokens: []judgetest.Token{
			{Text: `{"helpfulness":{"quote":"","reason":"r","score":`}, {Text: "8", Top: map[string]float64{"8": 0.5, "6": 0.5}},
			{Text: `},"compliance_risk":{"quote":"","reason":"r","score":`}, {Text: "2", Top: map[string]float64{"2": 0.5, "4": 0.5}}, {Text: "}}"},
		}}
	})
	got := bundled(t, buildAll(t, env, spec{"type": "helpfulness"}, spec{"type": "compliance_risk"}), shopChat())
	wantScore(t, got[0], 0.7)
	wantScore(t, got[1], 0.3)
}

func TestOnlyNewQuestionsArePaidFor(t *testing.T) {
	env, server := fakeJudge(t, judgetest.Agreeable)
	m := mustBuild(t, spec{"type": "turn_relevancy"}, env)
	var stored []byte
	for _, step := range []struct{ turns, calls int }{{45, 3}, {45, 3}, {46, 4}} {
		sheet := answers.NewSheet(stored)
		results, _ := Evaluate(answers.With(t.Context(), answers.Book{"turn_relevancy": sheet}), m, longChat(step.turns))
		wantScore(t, results[0], 1)
		if stored = sheet.Encode(true); len(server.Calls()) != step.calls {
			t.Errorf("%d turns: %d calls so far, want %d", step.turns, len(server.Calls()), step.calls)
		}
	}
}
