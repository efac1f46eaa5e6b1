package metrics

import (
	"cmp"
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// Evidence for the goal closes this share of the gap between the score and 1.
const (
	goalSuccess = 0.6  // the report has one of the goal's keywords
	sideSuccess = 0.25 // it may be about something else, so it cannot pass alone
	userThanks  = 0.05 // people are polite whatever happened
)

// Evidence against the goal multiplies the score.
const (
	goalFailure = 0.1
	sideFailure = 0.4 // it may be about something else, or have been overcome
	userGaveUp  = 0.4
)

// goalOutcome follows what the conversation says of how it went.
type goalOutcome struct {
	success      float64
	successTurn  int
	confirmation string
	failure      *Verdict
	penalty      float64
	gaveUp       *Verdict
	thanked      bool
}

// claimIn finds what a sentence reports: a match of list "failure" or "success", or none.
func claimIn(s lexical.Sentence) lexical.Match {
	var claim lexical.Match
	for m := range s.Matches() {
		switch m.List {
		case "condition":
			return claim
		case "refusal", "fallback", "failure":
			m.List = "failure"
			return m
		case "success":
			if !s.Question {
				claim = m
			}
		}
	}
	return claim
}

// noteSuccess replaces earlier trouble. After a failure of the goal itself in
// the same turn, success at something else is only a consolation.
func (o *goalOutcome) noteSuccess(t transcript.Turn, quote string, aboutGoal bool) {
	if !aboutGoal && o.failure != nil && o.failure.Turn == t.Number && o.penalty == goalFailure {
		return
	}
	o.failure, o.gaveUp = nil, nil
	o.success, o.successTurn = max(o.success, sideSuccess), t.Number
	if aboutGoal {
		o.success = goalSuccess
	}
	o.confirmation = fmt.Sprintf(`Turn %d reports success ("%s").`, t.Number, quote)
}

// noteFailure replaces earlier success, unless the goal was met and this is about something else.
func (o *goalOutcome) noteFailure(t transcript.Turn, quote string, aboutGoal bool) {
	met := o.success == goalSuccess
	if !aboutGoal && (met || o.failure != nil) {
		return
	}
	o.failure, o.penalty = new(offence(t, "failure", "the assistant reports a failure", quote)), sideFailure
	if met && o.successTurn == t.Number {
		return // a caveat to the success
	}
	if o.success, o.thanked = 0, false; aboutGoal {
		o.penalty = goalFailure
	}
}

// noteStatement softens a failure once a later turn takes up the goal again.
func (o *goalOutcome) noteStatement(t transcript.Turn, aboutGoal bool) {
	if aboutGoal && o.failure != nil && o.failure.Turn < t.Number {
		o.penalty = sideFailure
	}
}

func (o *goalOutcome) noteUser(u utterance) {
	if quote := cmp.Or(u.Find("leaving"), u.Find("resignation")); quote != "" {
		o.gaveUp, o.thanked = new(offence(u.turn, "gave_up", "the user gives up", quote)), false
	} else if u.Find("thanks") != "" {
		o.thanked = true
	}
}

// apply moves the coverage by the evidence, and returns what counted against it.
func (o *goalOutcome) apply(coverage float64) (float64, []Verdict) {
	score := coverage + (1-coverage)*o.success
	if o.thanked {
		score += (1 - score) * userThanks
	}
	var verdicts []Verdict
	if o.failure != nil {
		score, verdicts = score*o.penalty, append(verdicts, *o.failure)
	}
	if o.gaveUp != nil {
		score, verdicts = score*userGaveUp, append(verdicts, *o.gaveUp)
	}
	return score, verdicts
}
