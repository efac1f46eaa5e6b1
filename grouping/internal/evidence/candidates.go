package evidence

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// Candidate is a value that an operator might name in the config: a text or an id.
type Candidate struct {
	// Path leads to it, as step.LookupPath reads paths.
	Path, Value string
	IsText      bool
	// SoundsLikeInput, SoundsLikeOutput and SoundsLikeID say what its name suggests.
	SoundsLikeInput, SoundsLikeOutput, SoundsLikeID bool
}

// Candidates lists the texts and the short words in a span's attributes, and in
// the JSON that they hold. Of a list it takes the last item, which is the newest.
func Candidates(s step.Span) []Candidate {
	const deepest, most = 6, 200
	var found []Candidate
	var walk func(path string, v literal.Value, side Side, depth int)
	walk = func(path string, v literal.Value, side Side, depth int) {
		side = cmp.Or(SideOf(path), sideOfShortName(path), side)
		switch v = v.Constructed(); {
		case depth > deepest || len(found) >= most:
		case v.Kind == literal.Array && len(v.Items) > 0:
			walk(path+".-1", v.Items[len(v.Items)-1], side, depth+1)
		case v.Kind == literal.Object:
			for _, member := range v.Items {
				walk(path+"."+member.Key, member, side, depth+1)
			}
		default:
			if c, ok := candidate(path, v, side); ok {
				found = append(found, c)
			}
		}
	}
	for name, value := range s.Attributes().All() {
		if !IsInfrastructure(name) || strings.HasSuffix(name, ".body") {
			walk(name, literal.From(value), Neither, 0)
		}
	}
	return found
}

// sideOfShortName knows names that say too little to be read without asking.
func sideOfShortName(path string) Side {
	switch wordsOf(path)[0] {
	case "q", "in", "ask", "asked", "typed", "heard", "req", "incoming", "inbound", "user", "customer":
		return Input
	case "a", "out", "shown", "sent", "res", "resp", "outgoing", "outbound", "bot", "assistant", "agent":
		return Output
	}
	return Neither
}

func candidate(path string, v literal.Value, side Side) (Candidate, bool) {
	const longestID = 128
	w, text := wordsOf(path), strings.TrimSpace(v.Scalar())
	if text == "" || w.has("system", "instructions", "description", "error", "stacktrace", "template") || message.IsPrinted(text) {
		return Candidate{}, false
	}
	if strings.Contains(text, " ") || len(text) > utf8.RuneCountInString(text) {
		return Candidate{Path: path, Value: text, IsText: true, SoundsLikeInput: side == Input, SoundsLikeOutput: side == Output}, true
	}
	isOthers := w.has("trace", "span", "run", "model", "user", "tokens", "version", "response", "tool", "agent", "gen")
	isID := w.has("id", "no", "number", "key", "ref", "uuid", "ticket", "case", "room", "conversation", "convo", "session", "thread", "chat", "dialog")
	return Candidate{Path: path, Value: text, SoundsLikeID: isID}, !isOthers && len(text) <= longestID
}
