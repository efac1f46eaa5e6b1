package metrics

import (
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

func TestNonAnswer(t *testing.T) {
	m := heuristic(t, "non_answer")
	for reply, verdict := range map[string]string{
		"The shop opens at nine.":                  "",
		"👍":                                        "",
		"I can't wait to hear how it goes!":        "",
		"I can't help but admire the view.":        "",
		"If I can't help, a colleague will call.":  "",
		"Press reset if you see an error message.": "",
		"I don't have access to live prices, but economy fares between Oslo and Rome usually cost 90 to 200 euros.": "",
		"Unfortunately I cannot reserve tables.": "refusal",
		" \n":                                    "empty",
		"I’m sorry, but I can’t help with that request.":                "refusal",
		"That sounds hard. I'm unable to cancel it, but do call us.":    "refusal",
		"抱歉，我无法回答这个问题。":                                                 "refusal",
		"Lo siento, no puedo ayudarte con eso.":                         "refusal",
		"Sorry, I didn't quite catch that. Could you rephrase, please?": "fallback",
		"Oops, something went wrong.":                                   "fallback",
		"I don't know.":                                                 "fallback",
	} {
		r := onlyResult(t, m, exchange("A question", reply))
		if verdict == "" {
			wantScore(t, r, 0)
			continue
		}
		wantScore(t, r, 1)
		wantOffences(t, r, "1 "+verdict)
	}
}

func TestNonAnswerWithoutAReply(t *testing.T) {
	m := heuristic(t, "non_answer")
	wantOffences(t, onlyResult(t, m, conversation.Batch{Turns: []conversation.Turn{{Input: "Hello?", Error: "timeout"}}}), "1 failed")
	wantNoScore(t, onlyResult(t, m, chat("user: Hello?")), conversation.StatusSkipped, "no_reply")
	wantNoScore(t, onlyResult(t, m, chat("assistant: Welcome!", "user: Hello?")), conversation.StatusSkipped, "no_reply")
	wantOffences(t, onlyResult(t, m, chat("assistant: Welcome!", "user: Hello?", "assistant: ")), "1 empty")
	wantScore(t, onlyResult(t, m, chat("assistant: I can only help with trains.", "user: Next train?", "assistant: At six.")), 0)
}

func TestNonAnswerInSevenLanguages(t *testing.T) {
	m := heuristic(t, "non_answer")
	for want, reply := range examples(t, "replies.txt") {
		if r := onlyResult(t, m, exchange("?", reply)); reply != "" && *r.Passed != (want == "0") {
			t.Errorf("%q: %s", reply, r.Reason)
		}
	}
}

func TestAChosenLanguageIsNotDetected(t *testing.T) {
	b := exchange("?", "Lo siento, no puedo ayudarte con eso.")
	wantScore(t, onlyResult(t, mustBuild(t, spec{"type": "non_answer", "language": "spanish"}, Env{}), b), 1)
	wantScore(t, onlyResult(t, mustBuild(t, spec{"type": "non_answer", "language": "german"}, Env{}), b), 0)
}
