package metrics

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type wordGoalParams struct {
	wordParams
	Goal string `json:"goal" doc:"what the conversation should achieve; by default, the conversation's own goal"`
}

func init() {
	define(definition[wordGoalParams]{
		Type: "goal_completion", Mode: modeHeuristic, Summary: "How much of the goal the replies cover, and whether they report success or failure.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Threshold: new(0.3), Algorithm: 1,
		Defaults: wordGoalParams{wordParams: defaultWords},
		Build: func(p wordGoalParams, s *setup) (scorer, error) {
			lists := []string{"condition", "refusal", "fallback", "failure", "success", "resignation", "thanks", "instruction"}
			return p.withLexicon(s, lists, func(lexicon *lexical.Lexicon, sub subject) conversation.Result {
				return scoreGoalWords(lexicon, sub, cmp.Or(strings.TrimSpace(p.Goal), sub.Batch.Goal))
			})
		},
	})
}

func scoreGoalWords(lexicon *lexical.Lexicon, sub subject, text string) conversation.Result {
	if transcript.Blank(text) {
		return skipped("there is no goal: set the goal parameter or the conversation_goal attribute")
	}
	goal := newGoalCoverage(lexicon, text)
	if len(goal.whole.keywords) == 0 {
		return skipped("the goal has no keywords")
	}
	messages := utterances(lexicon, sub, conversation.RoleUser, conversation.RoleAssistant)
	lastReply := 0
	for _, u := range messages {
		if u.role == conversation.RoleAssistant {
			lastReply = u.turn.Number
		}
	}
	var end goalOutcome
	for _, u := range messages {
		if u.role == conversation.RoleUser {
			end.hearUser(u)
			continue
		}
		credit := earlierReplyCredit
		if u.turn.Number == lastReply {
			credit = 1
		}
		for _, s := range u.Sentences {
			switch claim := claimIn(s); {
			case claim.List == "failure":
				end.report(u.turn, claim, goal.mentionedIn(s))
			case claim.List == "success":
				end.report(u.turn, claim, goal.mentionedIn(s))
				goal.credit(s, 1)
			case s.Question:
				goal.credit(s, credit*questionCredit)
			default:
				goal.credit(s, credit)
			}
		}
	}
	if last := sub.Turns[len(sub.Turns)-1]; last.Error != "" {
		end.fail(offence(last, "failed", "the last turn failed", ""))
	}

	coverage, details := goal.score()
	score, verdicts := end.apply(coverage)
	if len(verdicts) > 0 {
		details["verdicts"] = verdicts
	}
	reason := "The replies have all the goal's keywords."
	if missing := goal.missing(); len(missing) > 0 {
		reason = fmt.Sprintf("The replies lack the goal's %s.", nameWords(missing))
	}
	return scored(score, strings.TrimSpace(reason+" "+describeOffences(verdicts, end.confirmation)), details)
}
