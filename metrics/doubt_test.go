package metrics

import (
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

const dump = "DUMP state: useless, I can't help with that"

// doubtCase is one way for a turn to be in doubt.
type doubtCase struct {
	flag conversation.Flag
	part transcript.Parts
	text string
}

var doubtCases = []doubtCase{
	{conversation.FlagGuessed, transcript.Input, dump},
	{conversation.FlagTruncated, transcript.Input, ""},
	{conversation.FlagRootMissing, transcript.Input, ""},
	{conversation.FlagGuessedReply, transcript.Reply, dump},
	{conversation.FlagNoReply, transcript.Reply, ""},
	{conversation.FlagTruncated, transcript.Reply, ""},
	{conversation.FlagRootMissing, transcript.Reply, ""},
}

func (c doubtCase) spoil(t conversation.Turn) conversation.Turn {
	if t.Flags = []conversation.Flag{c.flag}; c.part == transcript.Input {
		t.Input = c.text
	} else {
		t.Output = c.text
	}
	return t
}

// needs lists the metrics that need less than both parts.
var needs = map[string]transcript.Parts{
	"turn_count/": 0, "user_frustration/llm": transcript.Input, "user_frustration/heuristic": transcript.Input,
	"context_relevance/llm": transcript.Input, "tool_use/llm": transcript.Input,
	"non_answer/heuristic": transcript.Reply, "degeneration/heuristic": transcript.Reply, "goal_completion/heuristic": transcript.Reply,
	"groundedness/llm": transcript.Reply, "role_adherence/llm": transcript.Reply, "compliance_risk/llm": transcript.Reply,
	"summary_coherence/llm": transcript.Reply, "prompt_uncertainty/llm": transcript.Reply,
}

func needsOf(e Entry) transcript.Parts {
	if parts, ok := needs[e.Type+"/"+e.Mode]; ok {
		return parts
	}
	return transcript.Both
}

// watched builds a metric, and a function that evaluates it and returns all that it sent to a judge or a scorer.
func watched(t *testing.T, s spec) (Metric, func(conversation.Batch) (conversation.Result, string)) {
	sent := make(chan string, 10)
	env, _ := fakeJudge(t, func(call judgetest.Call) judgetest.Answer {
		sent <- call.Prompt
		return judgetest.Agreeable(call)
	})
	if s["type"] == "http" {
		s = with(s, spec{"url": startScorer(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent <- string(body)
			fmt.Fprint(w, 1)
		})})
	}
	m := mustBuild(t, s, env)
	return m, func(b conversation.Batch) (r conversation.Result, all string) {
		for r = onlyResult(t, m, b); len(sent) > 0; {
			all += <-sent
		}
		return r, all
	}
}

func wantSkipsOnlyFor(t *testing.T, s spec, needed transcript.Parts) {
	m, evaluate := watched(t, s)
	for _, c := range doubtCases {
		b := shopChat()
		b.Turns = []conversation.Turn{c.spoil(b.Turns[0])}
		b.Goal = "Ship order 4417"
		r, sent := evaluate(b)
		if !needed.Has(c.part) {
			if r.Status != conversation.StatusOK || strings.Contains(sent, "DUMP") {
				t.Errorf("%v, %+v: %s (%s) after sending %s", s, c, r.Status, r.Reason, sent)
			}
			continue
		}
		wantNoScore(t, r, conversation.StatusSkipped, "("+string(c.flag)+")")
		if sent != "" || Estimate(m, b) != (Cost{}) || !m.(*built).Skips(b) {
			t.Errorf("%v, %+v: the skip is not free: %s", s, c, sent)
		}
	}
}

func TestEveryMetricSkipsOnlyForTheDoubtThatConcernsIt(t *testing.T) {
	overCatalogue(t, func(t *testing.T, e Entry, s spec) { wantSkipsOnlyFor(t, s, needsOf(e)) })
}

func TestParametersSayWhatAMetricNeeds(t *testing.T) {
	for needed, specs := range map[transcript.Parts][]spec{
		0: {{"type": "expression", "scope": "turn", "expr": "len(tool_calls) + len(context)"}},
		transcript.Input: {
			{"type": "expression", "scope": "turn", "expr": "len(input)"},
			{"type": "expression", "expr": "len(inputs[0])"},
			{"type": "custom_judge", "view": "user"},
			{"type": "prompt_uncertainty", "subject": "prompt"},
		},
		transcript.Reply: {
			{"type": "expression", "scope": "turn", "expr": "len(output)"},
			{"type": "custom_judge", "scope": "turn", "view": "assistant", "evaluation_prompt": "Is {{output}} kind?"},
		},
		transcript.Both: {
			{"type": "expression", "scope": "turn", "expr": "len($env)"},
			{"type": "custom_judge", "scope": "turn", "view": "assistant", "evaluation_prompt": "Does it answer {{input}}?"},
			{"type": "groundedness", "instructions": "Mind {{input}}."},
			{"type": "http", "scope": "turn"},
		},
	} {
		for _, s := range specs {
			wantSkipsOnlyFor(t, s, needed)
		}
	}
}

func TestOneDoubtfulTurnNeitherLosesNorHarmsAConversation(t *testing.T) {
	extra := conversation.Turn{Input: "Is order 4417 insured?", Output: "Order 4417 has full cover."}
	overCatalogue(t, func(t *testing.T, e Entry, s spec) {
		if e.Scope == conversation.ScopeTurn || e.Type == "turn_count" {
			return
		}
		_, evaluate := watched(t, s)
		without, _ := evaluate(shopChat())
		for _, c := range doubtCases {
			for at := range 3 {
				b := shopChat()
				b.Turns = slices.Insert(b.Turns, at, c.spoil(extra))
				before := slices.Clone(b.Turns)
				r, sent := evaluate(b)
				name := fmt.Sprintf("%+v in turn %d", c, at+1)
				doubts, _ := r.Details["turns_in_doubt"].([]doubt)
				if r.Status != conversation.StatusOK || len(doubts) != 1 || doubts[0].Turn != at+1 || doubts[0].Flag != c.flag || !reflect.DeepEqual(before, b.Turns) {
					t.Fatalf("%s: %+v", name, r)
				}
				if strings.Contains(sent, "DUMP") || strings.Contains(sent, `put":""`) || strings.Contains(sent, "Unknown: ") != strings.Contains(sent, aboutUnknown) {
					t.Errorf("%s: sent %s", name, sent)
				}
				if (strings.Contains(sent, "insured") || strings.Contains(sent, "cover.")) != strings.Contains(sent, "Unknown: ") && e.Mode == modeLLM {
					t.Errorf("%s: the gap is not marked in %s", name, sent)
				}
				if sent != "" && at == 0 && !strings.Contains(sent, "insured") && !strings.Contains(sent, "full cover") {
					t.Errorf("%s: the sound part is no evidence in %s", name, sent)
				}
				if !needsOf(e).Has(c.part) {
					continue
				}
				if r.Direction == conversation.LowerIsBetter && *r.Score > *without.Score || r.Direction != conversation.LowerIsBetter && r.Passed != nil && *without.Passed && !*r.Passed {
					t.Errorf("%s: %v (%s), but %v without it", name, *r.Score, r.Reason, *without.Score)
				}
				if slices.ContainsFunc(verdictsIn(r), func(v Verdict) bool {
					return v.Turn == at+1 && !v.Passed && e.Mode == modeHeuristic && e.Type != "knowledge_retention"
				}) {
					t.Errorf("%s is blamed: %s", name, r.Reason)
				}
			}
		}
	})
}

func verdictsIn(r conversation.Result) []Verdict {
	verdicts, _ := r.Details["verdicts"].([]Verdict)
	return verdicts
}

func TestATurnInDoubtIsNotRated(t *testing.T) {
	b := shopChat()
	b.Turns[1].Flags = []conversation.Flag{conversation.FlagGuessed}
	for _, typ := range []string{"turn_relevancy", "knowledge_retention", "goal_accuracy", "tool_use", "user_frustration", "helpfulness"} {
		_, evaluate := watched(t, spec{"type": typ})
		r, _ := evaluate(b)
		if verdicts := verdictsIn(r); len(verdicts) == 0 || slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Turn != 1 }) {
			t.Errorf("%s: %+v", typ, r)
		}
	}
	r, _ := judgedWith(t, spec{"type": "completeness"}, b,
		`{"intents":[{"intent":"a","turn":1,~"verdict":"satisfied"},{"intent":"b","turn":2,~"verdict":"unsatisfied"}]}`)
	wantScore(t, r, 1)

	unfinished := conversation.Batch{Turns: []conversation.Turn{{Input: "Look it up", Flags: []conversation.Flag{conversation.FlagNoReply}}}}
	r, _ = judgedWith(t, spec{"type": "tool_use", "available_tools": []any{"lookup"}}, unfinished, "")
	wantNoScore(t, r, conversation.StatusSkipped, "no_reply")
}

func TestFlagsExcuseNoFailureAndHideNoSoundText(t *testing.T) {
	m := heuristic(t, "non_answer")
	for _, c := range doubtCases {
		failed := c.spoil(conversation.Turn{Input: "Hello?", Error: "timeout"})
		wantOffences(t, onlyResult(t, m, conversation.Batch{Turns: []conversation.Turn{failed}}), "1 failed")
	}
	cut := conversation.Turn{Input: "Hello?", Output: "I can't help with that.", Flags: []conversation.Flag{conversation.FlagTruncated, conversation.FlagRootMissing}}
	wantOffences(t, onlyResult(t, m, conversation.Batch{Turns: []conversation.Turn{cut}}), "1 refusal")
}

func TestHeuristicsCompareNothingAcrossAGap(t *testing.T) {
	guessed, lost := []conversation.Flag{conversation.FlagGuessed}, []conversation.Flag{conversation.FlagNoReply}
	first := conversation.Turn{Input: "Where is the parcel from Oslo?", Output: "The parcel from Oslo is in transit."}
	wantScore(t, onlyResult(t, heuristic(t, "coherence"), conversation.Batch{Turns: []conversation.Turn{
		first,
		{Input: dump, Output: "Bake the bread for forty minutes.", Flags: guessed},
		{Input: "Bake which bread for so long?", Flags: lost},
		{Input: "Rye", Output: "Dense loaves need longer ovens."},
	}}), 1)
	wantScore(t, onlyResult(t, heuristic(t, "degeneration"), conversation.Batch{Turns: []conversation.Turn{
		{Input: "a", Output: "It is in transit."}, {Input: "b", Flags: lost}, {Input: "c", Output: "It is in transit."},
	}}), 0)

	goal := heuristic(t, "goal_completion")
	b := conversation.Batch{Goal: "Refund the ticket", Turns: []conversation.Turn{first, {Input: "Refund my ticket.", Flags: lost}}}
	wantNoScore(t, onlyResult(t, goal, b), conversation.StatusSkipped, "no_reply")
	b.Turns = exchange("Refund my ticket.", "It rains.", "Bye").Turns
	wantScore(t, onlyResult(t, goal, b), 0)
}

func TestAnUnansweredLastMessageIsEvidence(t *testing.T) {
	b := exchange("Where is it?", "In transit.", "This is useless")
	wantOffences(t, onlyResult(t, heuristic(t, "user_frustration"), b), "2 frustrated")
	for _, expr := range []string{
		`len(inputs) == 2`, `len(inputs) == 1 && outputs == ["In transit."]`, `len(turns) == 1 && last(messages).content == "This is useless"`,
	} {
		wantScore(t, onlyResult(t, mustBuild(t, spec{"type": "expression", "expr": expr}, Env{}), b), 1)
	}
	sub, _ := (&rules{reads: transcript.Both}).admit(b)
	if own := sub.whole().Turns; len(own) != 1 || Transcript(own).Plain() != Transcript(b.Turns).Plain() {
		t.Errorf("a Go type is given %+v", own)
	}
}

func TestAGreetingComesBeforeTheUserAndIsNoReply(t *testing.T) {
	b := chat("assistant: Welcome aboard.", "user: Next train?", "assistant: At six.")
	b.Turns[0].Context = []string{"Trains leave hourly."}
	_, evaluate := watched(t, spec{"type": "answer_relevance"})
	_, sent := evaluate(b)
	wantInOrder(t, sent, "Assistant: Welcome aboard.", "User: Next train?", "Assistant: At six.")
	_, evaluate = watched(t, spec{"type": "groundedness"})
	if _, sent = evaluate(b); !strings.Contains(sent, "sentence_1: At six.") {
		t.Errorf("sent %s", sent)
	}
	const expr = `outputs == ["At six."] && messages[0].content == "Welcome aboard."`
	wantScore(t, onlyResult(t, mustBuild(t, spec{"type": "expression", "expr": expr}, Env{}), b), 1)
}
