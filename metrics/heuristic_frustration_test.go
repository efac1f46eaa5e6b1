package metrics

import (
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestFrustrationSigns(t *testing.T) {
	m := heuristic(t, "user_frustration")
	pasted := strings.Repeat("The ship sailed on through the night. ", 15)
	for name, c := range map[string]struct {
		said  []string
		score float64
	}{
		"calm":                     {[]string{"When is the next ferry?", "And the last one?"}, 0},
		"delighted":                {[]string{"THANK YOU SO MUCH!!"}, 0},
		"acronyms":                 {[]string{"Flights from JFK to LAX, UTC times, JSON API"}, 0},
		"harmless phrase":          {[]string{"Stupid question: is it open?"}, 0},
		"code":                     {[]string{"Review:\n```\nx = a ?? b // THIS IS stupid\n```"}, 0},
		"pasted text":              {[]string{"Proofread this. " + pasted + "You idiot, said Tom. " + pasted}, 0},
		"carrying on":              {[]string{"continue", "continue", "continue"}, 0},
		"exclamation":              {[]string{"My key broke!"}, 0.04},
		"rude about a thing":       {[]string{"Remove the useless variable."}, 0.35},
		"insult":                   {[]string{"You're useless."}, 0.6},
		"shouting":                 {[]string{"WHERE IS MY ORDER?!"}, 1 - 0.8*0.85},
		"repeated request":         {[]string{"Close my account", "Please close the account"}, 0.2},
		"correction, then a human": {[]string{"I already told you.", "Let me speak to a real person."}, 1 - 0.7*0.6},
		"a habit fades":            {[]string{"Ugh, rain.", "Ugh, wind.", "Ugh, snow."}, 1 - 0.75*0.875*0.9375},
		"won back":                 {[]string{"Reset my password.", "You are not helping.", "That worked, thanks."}, 0.6 * 0.7},
		"angry at a courier":       {[]string{"Hi", "The courier is a moron, this is ridiculous.", "Thanks, I will wait."}, 0.3},
		"calms down":               {[]string{"The garage lost my keys, this is ridiculous.", "Friday suits me."}, 0.45},
		"angry at one later":       {[]string{"Track my parcel.", "That moron of a courier. This is ridiculous.", "Thanks."}, 0.45},
		"walks out":                {[]string{"Track my parcel.", "Forget it."}, 0.55},
		"third time, in Polish":    {[]string{"Chcę zamknąć konto", "Chcę zamknąć konto", "Chcę zamknąć moje konto"}, 1 - 0.8*0.45},
		"third time, reworded":     {[]string{"How do I export invoices?", "I mean, export my old invoices as files", "Is there a way to export invoices at all?"}, 0.55},
		"like requests":            {[]string{"Track the parcel for order 101", "Track the parcel for order 102", "Track the parcel for order 103"}, 0},
		"mocked, in German":        {[]string{"Wo bleibt meine Erstattung?", "Wollen Sie mich eigentlich veräppeln?"}, 0.6},
		"not read, in Portuguese":  {[]string{"Quero a minha fatura de maio.", "Você não sabe ler?"}, 0.6},
		"asks elsewhere":           {[]string{"Which form do I need?", "I'll ask someone else."}, 0.55},
		"asks where it was sent":   {[]string{"Who gives out permits?", "I'll ask someone there."}, 0},
		"sarcastic thanks":         {[]string{"Thanks for nothing."}, 0.6},
		"chinese":                  {[]string{"太差了，转人工"}, 1 - 0.4*0.6},
	} {
		t.Run(name, func(t *testing.T) {
			var b conversation.Batch
			for _, text := range c.said {
				b.Turns = append(b.Turns, conversation.Turn{Input: text, Output: "This is ridiculous!"})
			}
			wantScore(t, onlyResult(t, m, b), c.score)
		})
	}
}

func TestFrustrationSignsReason(t *testing.T) {
	m := heuristic(t, "user_frustration")
	r := onlyResult(t, m, exchange("Hello!", "Hi.", "Ugh, a waste of time."))
	if want := `Turn 2: complaint ("waste of time").`; r.Reason != want {
		t.Errorf("reason = %q, want %q", r.Reason, want)
	}
	r = onlyResult(t, m, exchange("Is the ferry late?", "One moment.", "Hello? Is the ferry late? Please."))
	if want := `Turn 2: repetition ("Is the ferry late").`; r.Reason != want {
		t.Errorf("reason = %q, want %q", r.Reason, want)
	}
	wantNoScore(t, onlyResult(t, m, chat("assistant: Hello")), conversation.StatusSkipped, "no user message")
}
