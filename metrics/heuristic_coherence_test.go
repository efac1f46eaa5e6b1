package metrics

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestThread(t *testing.T) {
	const question, answer = "When does the night ferry sail?", "The ferry sails at ten from the east quay."
	const unrelated = "Sourdough needs flour, water and patience."
	m := heuristic(t, "coherence")
	for name, c := range map[string]struct {
		texts     []string
		penalties float64
		verdicts  string
	}{
		"on topic":             {[]string{question, answer}, 0, ""},
		"courtesies":           {[]string{"Hi", "Ask about tickets, cabins or timetables.", question, answer, "Thanks!", "Any time, safe travels."}, 0, ""},
		"short follow-up":      {[]string{question, answer, "Is it heated?", "The ferry has radiators throughout."}, 0, ""},
		"bare answer":          {[]string{"Who wrote the first program?", "Ada Lovelace, in 1843."}, 0, ""},
		"user's new subject":   {[]string{question, answer, "Now, how do I bake sourdough?", unrelated}, 0, ""},
		"japanese":             {[]string{"駐車場はありますか？", "はい、駐車場は地下にございます。"}, 0, ""},
		"code only":            {[]string{"Write a loop in Go", "```go\nfor {}\n```"}, 0, ""},
		"asks for details":     {[]string{"I want to travel tonight.", "Which port, and how many passengers?"}, 0.25, ""},
		"curt":                 {[]string{question, answer, "whatever"}, 0.25, ""},
		"hands over":           {[]string{"Let me speak to a real person.", "Connecting you to Sam from billing."}, 0.25, ""},
		"drift":                {[]string{question, unrelated}, 1, "1 drift"},
		"drift let pass once":  {[]string{question, unrelated, "Where do I park?"}, 0.5, ""},
		"drift let pass twice": {[]string{question, unrelated, "Where do I park the car?", "Saturn has many icy moons."}, 1.5, "1 drift, 2 drift"},
		"drift, asked again":   {[]string{question, unrelated, "And the night ferry?"}, 1, "1 drift"},
		"yes in other words":   {[]string{"May I bring my dog?", "Yes, pets travel free on deck."}, 0.25, ""},
		"a figure in answer":   {[]string{"How heavy may luggage be?", "Each bag stays under 23 kilos."}, 0.25, ""},
		"shows a way":          {[]string{"I forgot my PIN.", "Tap Cards and scan a finger."}, 0.25, ""},
		"after a fragment":     {[]string{question, answer, "and with bicycles", "Those travel free on deck."}, 0.25, ""},
		"accepted paraphrase":  {[]string{"My wifi keeps dropping.", "Restart the router and move it from walls.", "That worked."}, 0, ""},
		"small drift":          {[]string{"My ticket shows the wrong date.", "I like turtles."}, 0.5, "1 drift"},
		"own thread only":      {[]string{question, answer, "My dog gets seasick easily.", "The east quay has parking."}, 0.5, ""},
		"lost":                 {[]string{question, "I don't understand."}, 0.5, "1 lost"},
		"echo":                 {[]string{question, question}, 1, "1 repetition"},
		"repetition":           {[]string{question, answer, "Has the ferry a bar?", answer}, 1, "2 repetition"},
		"retraction":           {[]string{question, answer, "Is that certain?", "My mistake, the ferry sails at nine."}, 1, "2 retraction"},
		"confusion":            {[]string{question, unrelated, "That makes no sense."}, 2, "1 drift, 2 confusion"},
		"correction":           {[]string{question, answer, "No, I meant tomorrow."}, 0.5, "2 correction"},
	} {
		t.Run(name, func(t *testing.T) {
			r := onlyResult(t, m, exchange(c.texts...))
			wantScore(t, r, 1-c.penalties/float64(2*(len(c.texts)-1)))
			wantOffences(t, r, c.verdicts)
		})
	}
	wantNoScore(t, onlyResult(t, m, chat("assistant: Hello")), conversation.StatusSkipped, "fewer than two")
}
