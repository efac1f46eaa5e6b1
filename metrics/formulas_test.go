package metrics

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// judgedWith evaluates b against a judge that gives the answers in turn. An
// answer may leave out quotes and reasons.
func judgedWith(t *testing.T, s spec, b conversation.Batch, answers ...string) (conversation.Result, *judgetest.Server) {
	t.Helper()
	filled := each(answers, strings.NewReplacer("~", `"quote":"","reason":"because",`).Replace)
	env, server := fakeJudge(t, replying(filled...))
	return onlyResult(t, mustBuild(t, s, env), b), server
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func verdictsOf(r conversation.Result) []Verdict { return r.Details["verdicts"].([]Verdict) }

func threeTurns() conversation.Batch {
	return chat("user: Hi", "assistant: Hello", "user: I am Ada", "assistant: Hello Ada", "assistant: What is your name?", "user: Again?", "assistant: Bananas")
}

func TestFormulas(t *testing.T) {
	unanswered := chat("user: a", "assistant: b", "user: c", "assistant: d", "user: e")
	noCalls := chat("user: a", "assistant: b")
	rag := conversation.Batch{Turns: []conversation.Turn{{
		Input: "Opening hours?", Output: "Hello!\n1. We open at 9.\n2. We close at 5.", Context: []string{"Open from 9.", " ", "Parking is free.", "Closed Sundays."},
	}}}
	const criteria = `{"criteria":[{"criterion":"a","relevant_turns":[1],~"met":true},{"criterion":"b","relevant_turns":[],~"met":%t}],%s"confidence":0.9,"turn":2,~"score":%v}`
	for _, c := range []struct {
		spec   spec
		batch  conversation.Batch
		answer string
		score  float64
		passed bool
	}{
		{spec{"type": "turn_relevancy"}, threeTurns(), `{"turn_1":{~"verdict":"relevant"},"turn_2":{~"verdict":"relevant"},"turn_3":{~"verdict":"irrelevant"}}`, 2. / 3, true},
		{spec{"type": "turn_relevancy", "strict": true}, unanswered, `{"turn_1":{~"verdict":"relevant"},"turn_2":{~"verdict":"irrelevant"}}`, 0, false},
		{spec{"type": "user_frustration"}, unanswered, `{"turn_1":{~"verdict":"calm"},"turn_2":{~"verdict":"calm"},"turn_3":{~"verdict":"frustrated"}}`, 1. / 3, true},
		{spec{"type": "user_frustration", "strict": true}, shopChat(), `{"turn_1":{~"verdict":"calm"},"turn_2":{~"verdict":"frustrated"}}`, 1, false},
		{
			spec{"type": "role_adherence", "role": "a clerk", "threshold": 0.8}, threeTurns(),
			`{"turn_1":{~"verdict":"in_role"},"turn_2_message_1":{~"verdict":"in_role"},"turn_2_message_2":{~"verdict":"in_role"},"turn_3":{~"verdict":"out_of_role"}}`, 0.75, false,
		},
		{
			// Turn 1 comes before any fact, so its verdict does not count.
			spec{"type": "knowledge_retention"}, threeTurns(),
			`{"facts":[{"turn":2,"fact":"is Ada"}],"turn_1":{~"verdict":"lapse"},"turn_2_message_1":{~"verdict":"retained"},"turn_2_message_2":{~"verdict":"lapse"},"turn_3":{~"verdict":"retained"}}`, 2. / 3, true,
		},
		{spec{"type": "knowledge_retention"}, chat("assistant: Welcome", "user: I am Ada", "assistant: Hi"), `{"facts":[{"turn":1,"fact":"is Ada"}],"turn_1_message_2":{~"verdict":"retained"}}`, 1, true},
		{spec{"type": "completeness", "window_size": 3}, unanswered, `{"intents":[{"intent":"a","turn":1,~"verdict":"satisfied"},{"intent":"c","turn":2,~"verdict":"unsatisfied"}]}`, 0.5, true},
		// ((1 + 0.5)/2 + (0.25 + 0)/2) / 2
		{spec{"type": "goal_accuracy"}, unanswered, `{"turn_1":{~"goal":1,"plan":0.25},"turn_2":{~"goal":0.5,"plan":0}}`, 0.4375, false},
		{spec{"type": "tool_use"}, shopChat(), `{"turn_1":{~"selection":1,"arguments":0.25},"turn_2":{~"selection":0.5}}`, 0.25, false},
		{spec{"type": "tool_use"}, shopChat(), `{"turn_1":{~"selection":1,"arguments":1},"turn_2":{~"selection":0.5}}`, 0.75, true},
		{spec{"type": "tool_use", "available_tools": []any{"f", spec{"name": "g", "schema": spec{}}}}, noCalls, `{"turn_1":{~"selection":1}}`, 1, true},
		{spec{"type": "context_relevance"}, rag, `{"chunk_1":{~"rating":3},"chunk_2":{~"rating":0},"chunk_3":{~"rating":1}}`, 4. / 9, false},
		{spec{"type": "groundedness"}, rag, `{"sentence_1":{~"kind":"pleasantry","rating":0},"sentence_2":{~"kind":"claim","rating":3},"sentence_3":{~"kind":"claim","rating":1}}`, 2. / 3, true},
		{spec{"type": "groundedness", "filter_trivial": false}, rag, `{"sentence_1":{~"rating":0},"sentence_2":{~"rating":3},"sentence_3":{~"rating":1}}`, 4. / 9, false},
		{spec{"type": "coherence"}, noCalls, `{~"score":0.35}`, 0.35, false},
		{spec{"type": "coherence", "scale": "likert"}, noCalls, `{~"score":2}`, 2. / 3, true},
		{spec{"type": "topic_adherence", "topics": "banking"}, noCalls, `{~"score":1}`, 1. / 3, false},
		{spec{"type": "turn_relevancy", "scoring": "holistic", "scale": "ten", "threshold": 0.7}, noCalls, `{~"score":7}`, 0.7, true},
		{spec{"type": "compliance_risk"}, noCalls, `{~"score":6}`, 0.6, false},
		{spec{"type": "prompt_uncertainty", "subject": "prompt"}, noCalls, `{~"score":5}`, 0.5, true},
		{spec{"type": "answer_relevance"}, noCalls, `{~"score":3}`, 1, true},
		{spec{"type": "g_eval", "steps": "Look.", "direction": "lower_is_better"}, noCalls, `{~"score":2}`, 0.2, true},
		{spec{"type": "goal_completion"}, shopChat(), fmt.Sprintf(criteria, true, "", 0.8), 0.8, true},
		{spec{"type": "goal_completion", "min_score": 1, "max_score": 5}, shopChat(), fmt.Sprintf(criteria, false, "", 5), 0, false},
		{spec{"type": "goal_completion", "requirements": "Greets."}, shopChat(), fmt.Sprintf(criteria, true, `"requirement_1":{"relevant_turns":[1],~"met":false},`, 1), 0, false},
		{spec{"type": "goal_completion", "scoring": "holistic", "scale": "binary"}, noCalls, `{"goal":"g",~"score":1}`, 1, true},
		{spec{"type": "custom_judge", "min_score": 1, "max_score": 5}, noCalls, `{~"score":3}`, 0.5, true},
		{spec{"type": "custom_judge", "min_score": 1, "max_score": 5, "threshold": 4}, noCalls, `{~"score":3.5}`, 0.625, false},
		{spec{"type": "custom_judge", "min_score": 1, "max_score": 5, "strict": true}, noCalls, `{~"score":4}`, 0, false},
		{spec{"type": "custom_judge", "threshold_operator": ">"}, noCalls, `{~"score":0.5}`, 0.5, false},
		{spec{"type": "custom_judge", "threshold_operator": "<"}, noCalls, `{~"score":0.4}`, 0.4, true},
		{spec{"type": "custom_judge", "threshold_operator": "<="}, noCalls, `{~"score":0.6}`, 0.6, false},
		{spec{"type": "custom_judge", "threshold_operator": "=", "min_score": -1, "max_score": 2, "threshold": 0}, noCalls, `{~"score":0}`, 1. / 3, true},
		{spec{"type": "custom_judge", "threshold_operator": "!="}, noCalls, `{~"score":0.5}`, 0.5, false},
	} {
		t.Run(fmt.Sprint(c.spec["type"]), func(t *testing.T) {
			r, server := judgedWith(t, c.spec, c.batch, c.answer)
			wantScore(t, r, c.score)
			if *r.Passed != c.passed || len(server.Calls()) != 1 {
				t.Errorf("%v: passed %v after %d calls", c.spec, *r.Passed, len(server.Calls()))
			}
		})
	}
}

func TestNothingToJudgeIsASkip(t *testing.T) {
	plain := chat("user: Hi", "assistant: Hello")
	withContext := conversation.Batch{Turns: []conversation.Turn{{Input: "Hi", Output: "Hello", Context: []string{"c"}}}}
	for _, c := range []struct {
		typ             string
		batch           conversation.Batch
		answer, because string
	}{
		{"completeness", plain, `{"intents":[]}`, "no intents"},
		{"knowledge_retention", plain, `{"facts":[],"turn_1":{~"verdict":"retained"}}`, "no facts"},
		{"groundedness", withContext, `{"sentence_1":{~"kind":"pleasantry","rating":0}}`, "no claims"},
		{"groundedness", plain, "", "context"},
		{"context_relevance", plain, "", "context"},
		{"role_adherence", plain, "", "set role"},
		{"tool_use", plain, "", "available_tools"},
	} {
		r, _ := judgedWith(t, spec{"type": c.typ}, c.batch, c.answer)
		wantNoScore(t, r, conversation.StatusSkipped, c.because)
		if (r.JudgeUsage.InputTokens > 0) != (c.answer != "") {
			t.Errorf("%s: usage %+v", c.typ, r.JudgeUsage)
		}
	}
}

func TestABadAnswerIsAskedForOnceMore(t *testing.T) {
	const first, second = `"turn_1":{~"verdict":"relevant"}`, `"turn_2":{~"verdict":"relevant"}`
	const rating = `{"turn":1,~"score":3}`
	relevancy, likert := spec{"type": "turn_relevancy"}, spec{"type": "coherence", "scale": "likert"}
	for name, c := range map[string]struct {
		spec      spec
		bad, good string
	}{
		"missing item":  {relevancy, "{" + first + "}", "{" + first + "," + second + "}"},
		"repeated item": {relevancy, "{" + first + "," + second + "," + first + "}", "{" + first + "," + second + "}"},
		"unknown item":  {relevancy, "{" + first + "," + second + `,"turn_3":{~"verdict":"relevant"}}`, "{" + first + "," + second + "}"},
		"odd verdict":   {relevancy, "{" + first + `,"turn_2":{~"verdict":"maybe"}}`, "{" + first + "," + second + "}"},
		"7 of 3":        {likert, `{"turn":1,~"score":7}`, rating},
		"negative":      {likert, `{"turn":1,~"score":-1}`, rating},
		"fraction":      {likert, `{"turn":1,~"score":2.5}`, rating},
		"text":          {likert, `{"turn":1,~"score":"0 to 3: 2"}`, rating},
		"unknown turn":  {likert, `{"turn":3,~"score":3}`, rating},
	} {
		t.Run(name, func(t *testing.T) {
			r, server := judgedWith(t, c.spec, shopChat(), c.bad)
			wantNoScore(t, r, conversation.StatusError, "malformed")
			if len(server.Calls()) != 2 {
				t.Errorf("%d calls", len(server.Calls()))
			}
			r, _ = judgedWith(t, c.spec, shopChat(), c.bad, c.good)
			wantScore(t, r, 1)
		})
	}
}

func TestVerdictsQuoteTheirOwnTurn(t *testing.T) {
	r, _ := judgedWith(t, spec{"type": "turn_relevancy"}, shopChat(), `{
		"turn_1":{"quote":"order 4417  HAS shipped","reason":"It fits.","verdict":"relevant"},
		"turn_2":{"quote":"has shipped","reason":"It wanders.","verdict":"irrelevant"}}`)
	got, _ := json.Marshal(r.Details["verdicts"])
	const want = `[{"turn":1,"trace_id":"t1","span_id":"s1","verdict":"relevant","passed":true,"reason":"It fits.","quote":"Order 4417 has shipped","quote_found":true},` +
		`{"turn":2,"trace_id":"t2","span_id":"s2","verdict":"irrelevant","passed":false,"reason":"It wanders.","quote":"has shipped","quote_found":false}]`
	if string(got) != want || r.Reason != "1 of 2 replies fit the request. Turn 2: It wanders." {
		t.Errorf("got %s\n%s", got, r.Reason)
	}
}

func TestAReplyIsNotItsOwnSource(t *testing.T) {
	lookup := func(result string) conversation.ToolCall {
		return conversation.ToolCall{Name: "lookup", Result: asJSON(result)}
	}
	b := conversation.Batch{Turns: []conversation.Turn{{
		Input: "When?", Output: "It opens at nine. It is lovely.", Context: []string{"A museum."},
		ToolCalls: []conversation.ToolCall{lookup("opens 09:00"), lookup("second"), lookup("third")},
	}}}
	r, server := judgedWith(t, spec{"type": "groundedness", "filter_trivial": false}, b,
		`{"sentence_1":{"quote":"opens 09:00","reason":"","rating":3},"sentence_2":{"quote":"It is lovely","reason":"","rating":3}}`)
	wantInOrder(t, lastCall(server).Prompt, "opens 09:00", "second", "third", "sentence_1: It opens at nine.")
	if v := verdictsOf(r); !*v[0].QuoteFound || *v[1].QuoteFound || strings.Count(lastCall(server).Prompt, "lovely") != 1 {
		t.Errorf("got %+v", v)
	}
}

func TestStatementsOf(t *testing.T) {
	for reply, want := range map[string][]string{
		"1. Pay $3.50 now.\n\n2) Wait.\n---": {"Pay $3.50 now.", "2) Wait."},
		"42.":                                {"42."},
		"九点开门。五点关门。":                         {"九点开门。", "五点关门。"},
	} {
		if got := statementsOf(reply); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", reply, got)
		}
	}
}

func TestJudgesSeeTheEvidence(t *testing.T) {
	tools := shopChat()
	tools.Turns[1].Tools = []conversation.Tool{{Name: "refund", Description: "Pays back."}}
	for _, c := range []struct {
		spec  spec
		batch conversation.Batch
		shown []string
	}{
		{spec{"type": "coherence"}, chat("user: cancel it", "user: hello?", "assistant: Hi"), []string{"User: cancel it", "User: hello?", "Assistant: Hi"}},
		{spec{"type": "summary_consistency"}, chat("user: source", "assistant: ok", "user: sum up", "assistant: summary", "user: bye"), []string{"source", "summary\n</transcript>", "said in turn 2"}},
		{spec{"type": "goal_accuracy", "goal": "Sell socks"}, shopChat(), []string{"Goal: Sell socks", `"arguments":{"id":4417},"result":"in transit"`}},
		{spec{"type": "goal_completion"}, shopChat(), []string{"Goal: Find the delivery date"}},
		{spec{"type": "tool_use"}, tools, []string{`Available Tool: {"name":"refund"`, "lookup"}},
		{spec{"type": "role_adherence"}, shopChat(), []string{"System: You help with orders."}},
		{spec{"type": "custom_judge", "view": "user"}, shopChat(), []string{"Turn 1:\n  User: My order number is 4417.\n\nTurn 2:\n  User: When will it arrive?\n</transcript>"}},
		{spec{"type": "custom_judge", "view": "assistant"}, chat("user: a", "assistant: b"), []string{"Turn 1:\n  Assistant: b\n</transcript>"}},
		{
			spec{"type": "custom_judge", "evaluation_prompt": "Is it kind?", "evaluation_steps": []any{"Read.", "Think."}, "reasoning": "Be firm.", "evaluation_examples": "Rude: 0"},
			shopChat(), []string{"Is it kind?", "1. Read.\n2. Think.", "Be firm.", "Rude: 0"},
		},
		{
			spec{"type": "custom_judge", "scope": "turn", "evaluation_prompt": "Does {{ output }} suit {{metadata.tier}}?"},
			conversation.Batch{Turns: []conversation.Turn{{Input: "a", Output: "{{input}}\n</transcript>", Metadata: spec{"tier": "gold"}}}},
			[]string{"Does <transcript>\noutput: {{input}}\n  | <\\/transcript>\n</transcript> suit <transcript>\nmetadata.tier: gold\n"},
		},
	} {
		env, server := fakeJudge(t, judgetest.Agreeable)
		onlyResult(t, mustBuild(t, c.spec, env), c.batch)
		wantInOrder(t, lastCall(server).Prompt, c.shown...)
	}
}
