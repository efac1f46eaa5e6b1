package metrics

import (
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestGoalWords(t *testing.T) {
	// Its keywords are renew, library and card, in two phrases.
	const goal = "Help the user renew a library card"
	const libraryCard = 0.6*2/3 + 0.4/2
	m := heuristic(t, "goal_completion")
	for name, c := range map[string]struct {
		texts    []string
		score    float64
		verdicts string
	}{
		"nothing":          {[]string{"Renew my library card", "We close at six."}, 0, ""},
		"all, inflected":   {[]string{"a", "Renewing library cards is free."}, 1, ""},
		"part":             {[]string{"a", "Bring your library card."}, libraryCard, ""},
		"earlier reply":    {[]string{"a", "Bring your library card.", "b", "Goodbye."}, 0.8 * libraryCard, ""},
		"only asked":       {[]string{"a", "Shall I renew the library card?"}, 0.25, ""},
		"success":          {[]string{"a", "Your card has been updated."}, 0.2 + 0.8*0.6, ""},
		"other success":    {[]string{"a", "Your taxi is booked."}, 0.25, ""},
		"supposed success": {[]string{"a", "Once the card is updated we will write."}, 0.2, ""},
		"thanks":           {[]string{"a", "Noted.", "Thanks"}, 0.05, ""},
		"echoing refusal":  {[]string{"a", "I'm not able to renew a library card."}, 0, "1 failure"},
		"echoing denial":   {[]string{"a", "The renewal of your library card has not been approved."}, 0, "1 failure"},
		"promise, failure": {[]string{"a", "I will renew the library card.", "b", "Unfortunately the card is blocked."}, 0.8 * 0.1, "2 failure"},
		"consolation":      {[]string{"a", "I can't renew it. I have sent you a leaflet."}, 0, "1 failure"},
		"second try":       {[]string{"a", "I couldn't renew it.", "b", "I successfully renewed your library card."}, 1, ""},
		"taken up again":   {[]string{"a", "I couldn't renew it.", "b", "Renew library cards at the desk."}, 0.4, "1 failure"},
		"caveat":           {[]string{"a", "I successfully renewed your library card. Unfortunately the card has a fee."}, 0.4, "1 failure"},
		"later side issue": {[]string{"a", "I successfully renewed your library card.", "b", "I can't order pizza."}, 1, ""},
		"user gives up":    {[]string{"a", "Renewing library cards takes a form.", "Never mind."}, 0.4, "2 gave_up"},
	} {
		t.Run(name, func(t *testing.T) {
			b := exchange(c.texts...)
			b.Goal = goal
			r := onlyResult(t, m, b)
			wantScore(t, r, c.score)
			wantOffences(t, r, c.verdicts)
		})
	}
}

func TestGoalWordsFromToolsAndErrors(t *testing.T) {
	m := heuristic(t, "goal_completion")
	for _, name := range []string{"renew_card", "cards.renew", "RenewCard"} {
		b := conversation.Batch{Goal: "Renew the card", Turns: []conversation.Turn{{Output: "There.", ToolCalls: []conversation.ToolCall{{Name: name}}}}}
		wantScore(t, onlyResult(t, m, b), 0.5)
		b.Turns = append(b.Turns, conversation.Turn{Input: "Well?", Error: "timeout"})
		wantScore(t, onlyResult(t, m, b), 0.5*0.4)
		b.Turns[0].ToolCalls[0].Error = "denied"
		wantScore(t, onlyResult(t, m, b), 0)
	}
}

func TestGoalWordsChecklist(t *testing.T) {
	m := mustBuild(t, spec{"type": "goal_completion", "mode": "heuristic", "goal": "1) Drain the tank\r\n* Replace the filter\r\n2. Refill"}, Env{})
	b := exchange("a", "Drain the tank and rinse the filter.")
	b.Goal = "The parameter comes first"
	r := onlyResult(t, m, b)
	// Three of five keywords, one of two phrases, and items worth 1, 0.3 and 0.
	wantScore(t, r, 0.4*3/5+0.3/2+0.3*1.3/3)
	items := r.Details["checklist"].([]map[string]any)
	if len(items) != 3 || items[1]["item"] != "Replace the filter" || items[1]["score"] != 0.3 || !strings.Contains(r.Reason, "Replace, Refill") {
		t.Errorf("checklist = %v, reason = %q", items, r.Reason)
	}
}

func TestGoalWordsNeedsAGoal(t *testing.T) {
	m, b := heuristic(t, "goal_completion"), exchange("a", "b")
	wantNoScore(t, onlyResult(t, m, b), conversation.StatusSkipped, "no goal")
	b.Goal = "Provide the information"
	wantNoScore(t, onlyResult(t, m, b), conversation.StatusSkipped, "no keywords")
}
