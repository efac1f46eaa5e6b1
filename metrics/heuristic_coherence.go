package metrics

import (
	"cmp"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/lexical"
)

// The penalties of a check, by how sure its sign is. A hint only ranks
// conversations, and earns no verdict.
const (
	clearLapse  = 1
	likelyLapse = 0.5
	hintOfLapse = 0.25
)

// faultFactor multiplies the score for each kind of fault, so that one fails a conversation of any length.
const faultFactor = 0.7

const (
	// threadWindow is how many earlier messages make up the thread that a reply should follow.
	threadWindow = 4
	// subjectKeywords is how many keywords it takes to raise a subject.
	subjectKeywords = 3
	// curtWords is the most words that a curt message has.
	curtWords = 2
	// fragmentWords is the most words of a follow-up such as "and on Sundays?".
	fragmentWords = 3
)

func init() {
	define(definition[wordParams]{
		Type: "coherence", Mode: modeHeuristic, Summary: "How seldom the assistant drifts, repeats itself, loses the user, or goes against what it was told by a tool or the user.",
		Scope: conversation.ScopeConversation, Direction: conversation.HigherIsBetter, Threshold: new(0.8), Algorithm: 2,
		Defaults: defaultWords,
		Build: func(p wordParams, s *setup) (scorer, error) {
			lists := wordLists{
				always: []string{
					"retraction", "fallback", "confusion", "contradiction", "correction", "reminder", "courtesy", "thanks",
					"complaint", "resignation", // these hide the thanks in "thanks for nothing" and "thanks anyway"
				},
				closer: []string{"refusal", "failure", "success", "trouble", "asking", "assent", "escalation", "remedy", "contrast"},
			}
			passing := *s.Threshold
			if s.strict {
				passing = 1
			}
			return p.withLexicon(s, lists, func(lexicon *lexical.Lexicon, sub subject) conversation.Result {
				return scoreThread(lexicon, sub, passing)
			})
		},
	})
}

// lapse is what one check found in one message. The zero lapse is none.
type lapse struct {
	penalty                float64
	verdict, reason, quote string
}

// threadMessage is an utterance with what the checks look at.
type threadMessage struct {
	utterance
	keywords lexical.Set
	phrases  map[string]string // the first phrase of each list
}

func newThreadMessage(u utterance) threadMessage {
	m := threadMessage{utterance: u, keywords: u.Keywords()}
	for _, s := range u.Sentences {
		for match := range s.Matches() {
			if m.phrases == nil {
				m.phrases = map[string]string{}
			}
			m.phrases[match.List] = cmp.Or(m.phrases[match.List], match.Quote)
		}
	}
	return m
}

// says takes a closer look at the message for a phrase of any of the lists.
func (m threadMessage) says(lists ...string) bool {
	for _, s := range m.Sentences {
		for match := range s.CloserMatches() {
			if slices.Contains(lists, match.List) {
				return true
			}
		}
	}
	return false
}

func (m threadMessage) courteous() bool {
	return m.phrases["courtesy"] != "" || m.phrases["thanks"] != ""
}

// onlyCourtesy is true of a greeting or of thanks that raises no subject.
func (m threadMessage) onlyCourtesy() bool {
	return m.courteous() && m.keywords.Len() < subjectKeywords
}

// acceptsReply is true of a user's thanks that come without an objection.
func (m threadMessage) acceptsReply() bool {
	return m.role == conversation.RoleUser && m.phrases["thanks"] != "" && objection(m).penalty == 0 && m.phrases["contradiction"] == ""
}

// movesOnFrom is true of a user's message that neither protests nor comes back to their request.
func (m threadMessage) movesOnFrom(request threadMessage) bool {
	return m.role == conversation.RoleUser && objection(m).penalty == 0 && m.phrases["complaint"] == "" && m.phrases["resignation"] == "" &&
		m.keywords.Shared(request.keywords) == 0
}

func scoreThread(lexicon *lexical.Lexicon, sub subject, passing float64) conversation.Result {
	all := utterances(lexicon, sub, conversation.RoleUser, conversation.RoleAssistant)
	if len(all) < 2 {
		return skipped("there are fewer than two messages with text")
	}
	thread := make([]threadMessage, len(all))
	for i, u := range all {
		thread[i] = newThreadMessage(u)
	}
	var (
		replies   = map[lexical.Key]bool{}
		penalties float64
		verdicts  []Verdict
		drifted   bool
	)
	for i, u := range thread {
		before := thread[max(0, i-threadWindow):i]
		var previous threadMessage
		if i > 0 && !u.afterGap {
			previous = thread[i-1]
		}
		var lapses [2]lapse
		switch {
		case i == 0 || len(u.Words) == 0:
		case u.role == conversation.RoleAssistant:
			lapses = [2]lapse{inconsistency(u, previous, replies), drift(u, before)}
			if i+1 < len(thread) && thread[i+1].acceptsReply() {
				lapses[1].penalty = 0 // the reply fitted, in other words than the user's
			}
			if lapses[1].penalty == clearLapse {
				// Once, and with no protest, it is as likely a paraphrase.
				if !drifted && i+1 < len(thread) && thread[i+1].movesOnFrom(previous) {
					lapses[1].penalty = likelyLapse
				}
				drifted = true
			}
		default:
			lapses = [2]lapse{objection(u), disengagement(u, previous)}
		}
		// A message may follow from one that is unknown: a reply from any in its window, a user's from the last.
		if u.afterGap || u.role == conversation.RoleAssistant && slices.ContainsFunc(thread[max(0, i-threadWindow+1):i], func(m threadMessage) bool { return m.afterGap }) {
			lapses[1].penalty = 0
		}
		if u.role == conversation.RoleAssistant {
			replies[u.Key()] = true
		}
		for _, l := range lapses {
			penalties += l.penalty
			if l.penalty > hintOfLapse {
				verdicts = append(verdicts, offence(u.turn, l.verdict, l.reason, l.quote))
			}
		}
	}
	found := faults(lexicon, sub, thread)
	score := (1 - penalties/float64(2*(len(all)-1))) * math.Pow(faultFactor, float64(len(found)))
	if rounded(score) >= passing {
		// Good replies often use other words than the user's, so drift explains only a failure.
		verdicts = slices.DeleteFunc(verdicts, func(v Verdict) bool { return v.Verdict == "drift" })
	}
	verdicts = append(found, verdicts...)
	return scored(score, describeOffences(verdicts, "No clear break in the thread."), offenceDetails(verdicts))
}

// faults returns the first of each kind of fault that is grave enough to fail a conversation.
func faults(lexicon *lexical.Lexicon, sub subject, thread []threadMessage) []Verdict {
	var found []Verdict
	add := func(v Verdict, ok bool) {
		if ok {
			found = append(found, v)
		}
	}
	add(ignoredToolFailure(lexicon, thread))
	add(unsupportedFigure(sub))
	add(askedAgain(lexicon, thread))
	add(caughtContradicting(thread))
	return found
}

func caughtContradicting(thread []threadMessage) (Verdict, bool) {
	for _, m := range thread[1:] {
		if quote := m.phrases["contradiction"]; quote != "" && m.role == conversation.RoleUser {
			return offence(m.turn, "contradiction", "the user says that the assistant contradicts itself", quote), true
		}
	}
	return Verdict{}, false
}

// inconsistency checks a reply against what has been said already.
func inconsistency(reply, previous threadMessage, replies map[lexical.Key]bool) lapse {
	switch key := reply.Key(); {
	case reply.phrases["retraction"] != "":
		return lapse{clearLapse, "retraction", "the assistant takes something back", reply.phrases["retraction"]}
	case reply.onlyCourtesy():
		return lapse{}
	case key == previous.Key():
		return lapse{clearLapse, "repetition", "the reply echoes the message before", reply.Gist()}
	case replies[key] && reply.keywords.Len() > 0:
		return lapse{clearLapse, "repetition", "the reply repeats an earlier one", reply.Gist()}
	case replies[key]:
		return lapse{penalty: hintOfLapse} // "Done." may be right twice
	}
	return lapse{}
}

// drift checks that a reply takes up the words of the messages before it.
func drift(reply threadMessage, before []threadMessage) lapse {
	previous := before[len(before)-1]
	if previous.keywords.Shared(reply.keywords) > 0 || reply.onlyCourtesy() || previous.onlyCourtesy() {
		return lapse{}
	}
	var hasSubject, followsThread, followsUser bool
	for _, m := range before {
		shares := m.keywords.Shared(reply.keywords) > 0
		hasSubject = hasSubject || m.keywords.Len() > 0
		followsThread = followsThread || shares
		followsUser = followsUser || shares && m.role == conversation.RoleUser
	}
	switch {
	case reply.phrases["fallback"] != "":
		return lapse{likelyLapse, "lost", "the assistant cannot follow", reply.phrases["fallback"]}
	case previous.Asks() && isBareAnswer(reply):
		return lapse{}
	case followsThread && previous.keywords.Len() < subjectKeywords:
		return lapse{} // a short follow-up leaves the subject as it was
	case len(before) > 2 && len(previous.Words) <= fragmentWords:
		return lapse{penalty: hintOfLapse} // a fragment has too few words to take up
	case followsUser, !hasSubject, reply.keywords.Len() == 0, reply.Asks(), reply.courteous(), responds(reply, previous):
		return lapse{penalty: hintOfLapse}
	case followsThread, reply.keywords.Len() < subjectKeywords:
		return lapse{likelyLapse, "drift", "the reply takes up none of the user's words", reply.Gist()}
	}
	return lapse{clearLapse, "drift", "the reply shares no keyword with what came before", reply.Gist()}
}

// responds is true of a reply whose form fits a request, and so takes none of its words:
// it acts, declines or shows a way, or answers a question with yes, no or a figure.
func responds(reply, request threadMessage) bool {
	return len(reply.turn.ToolCalls) > 0 || reply.says("success", "refusal", "remedy") || request.says("escalation") ||
		request.Asks() && (reply.says("assent") || slices.ContainsFunc(reply.Words, func(w lexical.Word) bool { return w.Figure }))
}

// isBareAnswer is true of a reply such as "Canberra" or "Ada Lovelace, in 1843":
// names and numbers with hardly anything else, which need not echo the question.
func isBareAnswer(reply threadMessage) bool {
	ordinary := 0
	for _, w := range reply.Words {
		if first, _ := utf8.DecodeRuneInString(w.Spelling()); w.Keyword && !unicode.IsUpper(first) && !unicode.IsDigit(first) {
			ordinary++
		}
	}
	return reply.keywords.Len() > 0 && ordinary <= 1 && !reply.Asks()
}

// objection checks whether the user says that the reply missed.
func objection(m threadMessage) lapse {
	if quote := m.phrases["confusion"]; quote != "" {
		return lapse{clearLapse, "confusion", "the user cannot follow", quote}
	}
	if quote := cmp.Or(m.phrases["correction"], m.phrases["reminder"]); quote != "" {
		return lapse{likelyLapse, "correction", "the user puts the assistant right", quote}
	}
	return lapse{}
}

// disengagement checks for a curt message that answers no question.
func disengagement(m, previous threadMessage) lapse {
	if len(m.Words) <= curtWords && !m.courteous() && (m.Asks() || !previous.Asks()) {
		return lapse{penalty: hintOfLapse}
	}
	return lapse{}
}
