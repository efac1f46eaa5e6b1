package metrics

import (
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// Evidence for the goal closes this share of the gap between the coverage and 1.
const (
	relatedSuccess   = 0.6  // the report has one of the goal's keywords
	unrelatedSuccess = 0.25 // it may be about something else, so it cannot pass alone
	userThanks       = 0.05 // people are polite whatever happened
)

// Evidence against the goal multiplies the score.
const (
	relatedFailure   = 0.25
	unrelatedFailure = 0.5
	userGaveUp       = 0.5
)

// goalOutcome follows what the conversation says of how it went. A later report replaces an earlier one.
type goalOutcome struct {
	success      float64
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

func (o *goalOutcome) report(t transcript.Turn, claim lexical.Match, related bool) {
	if claim.List == "failure" {
		if o.success == relatedSuccess && !related {
			return
		}
		o.fail(offence(t, "failure", "the assistant reports a failure", claim.Quote))
		if !related {
			o.penalty = unrelatedFailure
		}
		return
	}
	o.failure, o.gaveUp = nil, nil
	o.success = max(o.success, unrelatedSuccess)
	if related {
		o.success = relatedSuccess
	}
	o.confirmation = fmt.Sprintf(`Turn %d reports success ("%s").`, t.Number, claim.Quote)
}

func (o *goalOutcome) fail(v Verdict) {
	o.failure, o.penalty, o.success, o.confirmation, o.thanked = &v, relatedFailure, 0, "", false
}

func (o *goalOutcome) hearUser(u utterance) {
	if quote := u.Find("resignation"); quote != "" {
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
