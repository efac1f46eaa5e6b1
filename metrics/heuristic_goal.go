package metrics

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/lexical"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// A goal's word earns full credit in the last reply or in a report of success, and less elsewhere.
const (
	earlierReplyCredit = 0.8
	toolNameCredit     = 0.5  // the assistant acted on the thing, to what end we cannot tell
	questionCredit     = 0.25 // asking about a thing is not doing it
)

type wordGoalParams struct {
	wordParams
	Goal string `json:"goal" doc:"what the conversation should achieve; by default, the conversation's own goal"`
}

func init() {
	define(definition[wordGoalParams]{
		Type: "goal_completion", Mode: modeHeuristic, Summary: "How much of the goal the replies cover, and whether they report success or failure.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Threshold: new(0.3), Algorithm: 2,
		Reads:    transcript.Reply,
		Defaults: wordGoalParams{wordParams: defaultWords},
		Build: func(p wordGoalParams, s *setup) (scorer, error) {
			lists := []string{"condition", "refusal", "fallback", "failure", "success", "resignation", "leaving", "thanks", "instruction"}
			return p.withLexicon(s, wordLists{always: lists}, func(lexicon *lexical.Lexicon, sub subject) conversation.Result {
				return scoreGoalWords(lexicon, sub, cmp.Or(strings.TrimSpace(p.Goal), sub.Batch.Goal), *s.Threshold)
			})
		},
	})
}

func scoreGoalWords(lexicon *lexical.Lexicon, sub subject, text string, threshold float64) conversation.Result {
	if transcript.Blank(text) {
		return skipped("there is no goal: set the goal parameter or the conversation_goal attribute")
	}
	goal := newGoalCoverage(lexicon, lexical.Clip(text, mostMessageBytes))
	if len(goal.whole.keywords) == 0 {
		return skipped("the goal has no keywords")
	}
	creditToolNames(lexicon, goal, sub)
	outcome := followGoal(lexicon, goal, sub)

	coverage, details := goal.score()
	score, verdicts := outcome.apply(coverage)
	// A transcript holds all that was said. Elsewhere a lost reply may hold the words that the score lacks.
	lostReply := func(t transcript.Turn) bool { return t.EvidenceOnly && len(t.Messages) == 0 }
	if score < threshold && len(verdicts) == 0 && slices.ContainsFunc(sub.Turns, lostReply) {
		return *sub.inDoubt(transcript.Reply)
	}
	if len(verdicts) > 0 {
		details["verdicts"] = verdicts
	}
	reason := "Every keyword of the goal came up."
	if missing := goal.missing(); len(missing) > 0 && rounded(score) >= threshold {
		reason = fmt.Sprintf("The replies bear out enough of the goal, though not its %s.", nameWords(missing))
	} else if len(missing) > 0 {
		reason = fmt.Sprintf("No reply affirms the goal's %s.", nameWords(missing))
	}
	return scored(score, strings.TrimSpace(reason+" "+describeOffences(verdicts, outcome.confirmation)), details)
}

// followGoal credits the goal with what the replies say, and returns how it ended.
func followGoal(lexicon *lexical.Lexicon, goal *goalCoverage, sub subject) goalOutcome {
	messages := utterances(lexicon, sub, conversation.RoleUser, conversation.RoleAssistant)
	lastReply := 0
	for _, u := range messages {
		if u.role == conversation.RoleAssistant {
			lastReply = u.turn.Number
		}
	}
	var outcome goalOutcome
	for _, u := range messages {
		if u.role == conversation.RoleUser {
			outcome.noteUser(u)
			continue
		}
		for _, s := range u.Sentences {
			switch claim := claimIn(s); {
			case claim.List == "failure":
				outcome.noteFailure(u.turn, claim.Quote, goal.mentionedIn(s))
			case claim.List == "success":
				outcome.noteSuccess(u.turn, claim.Quote, goal.credit(s, 1))
			case s.Question:
				goal.credit(s, questionCredit)
			case u.turn.Number == lastReply:
				outcome.noteStatement(u.turn, goal.credit(s, 1))
			default:
				outcome.noteStatement(u.turn, goal.credit(s, earlierReplyCredit))
			}
		}
	}
	if last := sub.Turns[len(sub.Turns)-1]; last.Error != "" {
		outcome.failure, outcome.penalty = new(offence(last, "failed", "the last turn failed", "")), sideFailure
	}
	return outcome
}

func creditToolNames(lexicon *lexical.Lexicon, goal *goalCoverage, sub subject) {
	credited := map[string]bool{}
	for _, t := range sub.Turns {
		for _, call := range t.ToolCalls {
			name := lexical.Head(call.Name, maxNameBytes)
			if credited[name] || toolFailure(call) != "" {
				continue
			}
			credited[name] = true
			for _, s := range lexicon.Read(nameAsWords(name)).Sentences {
				goal.credit(s, toolNameCredit)
			}
		}
	}
}

var wordsOfName = regexp.MustCompile(`\p{Lu}*\p{Ll}*`)

// nameAsWords parts the words of cancel_order and cancelOrder alike.
func nameAsWords(name string) string { return strings.Join(wordsOfName.FindAllString(name, -1), " ") }
