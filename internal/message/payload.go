package message

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/literal"
)

// Form is what a producer says about the encoding of a value.
type Form uint8

// The forms of a Payload.
const (
	Untyped   Form = iota // text or JSON; nothing says which
	Plain                 // text, whatever it looks like
	Encoded               // JSON, so text is quoted
	Arguments             // a JSON object of a function's arguments by name
)

// Payload is the input or output of an application's own function: the text of
// a turn, perhaps inside an argument wrapper or a graph's state.
type Payload struct {
	literal.Value
	Form Form
}

// Said is what a payload was found to hold.
type Said struct {
	Message
	// From is the list that the message was taken from, if any.
	From List
	// Opaque means that the text is a guess, or an object's name, to be used only
	// for want of a model call.
	Opaque bool
	// Guessed means that another argument could as well have been the text.
	Guessed bool
}

// Blank says whether nothing was said.
func (m Message) Blank() bool { return m.Text == "" && len(m.Attachments) == 0 }

// Unwrap finds what role said. Seen are the texts that models were sent or
// wrote for that role: they tell a wrapper from JSON that a user pasted, and
// the message from a function's other arguments, as do the turn's known ids.
func (p Payload) Unwrap(role conversation.Role, seen []string, ids ...string) Said {
	if !p.Exists() || p.Form == Plain {
		return Said{Message: Message{Text: p.String()}}
	}
	v := p.Opened()
	if p.Form != Untyped {
		v = p.Decoded()
	}
	u := unwrapper{role: role, seen: seen, ids: ids, mayBeText: p.Form == Untyped && p.Kind == literal.String}
	if v.Kind == literal.String {
		return Said{Message: Message{Text: v.Text, Cut: v.Cut}, Opaque: isObjectName(v.Text)}
	}
	if v.Kind == literal.Null {
		return Said{}
	}
	raw := p.String()
	if p.Form != Arguments && u.wasSeenWhole(raw) {
		return Said{Message: Message{Text: raw}}
	}
	if u.mayBeText && len(v.Items) == 0 {
		return Said{Message: Message{Text: raw}, Opaque: true}
	}
	if said, ok := u.unwrap(v, p.Form == Arguments, 0); ok {
		said.Cut = said.Cut || said.Blank() && v.Cut
		return said
	}
	return Said{Message: Message{Text: raw, Cut: v.Cut && !u.mayBeText}, Opaque: v.Cut}
}

// isObjectName recognises what languages print for a stream or a response.
func isObjectName(text string) bool {
	return text == "None" || text == "null" || text == "undefined" || strings.HasPrefix(text, "[object ") ||
		strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") && (strings.Contains(text, " object ") || !strings.ContainsAny(text, " /"))
}

// IsStream says whether s is the printed name of a stream, not its text.
func (s Said) IsStream() bool {
	return isObjectName(s.Text) && slices.ContainsFunc([]string{"generator object ", "Generator]", "Stream"}, func(word string) bool {
		return strings.Contains(s.Text, word)
	})
}

// The names under which wrappers hold a turn's text, best first. The common
// words also occur in JSON that people paste, so they count only among
// arguments, beside nothing but companionKeys, or if a model saw their value.
var (
	textKeys = map[conversation.Role]struct{ telling, common []string }{
		conversation.RoleUser: {
			[]string{"user_input", "userInput", "user_message", "userMessage", "user_query", "user_prompt", "user_text", "question", "new_message"},
			[]string{"input", "message", "query", "prompt", "text", "msg", "utterance", "content", "inputs", "request", "body", "state"},
		},
		conversation.RoleAssistant: {
			[]string{"final_answer", "final_output", "final_response", "answer", "reply", "generation"},
			[]string{"output", "response", "result", "text", "message", "content", "completion", "outputs"},
		},
	}
	companionKeys = []string{
		"session", "conversation", "thread", "user", "chat", "history", "messages", "context", "source", "doc", "citation", "metadata",
		"config", "stream", "model", "usage", "token", "tags", "kwargs", "steps", "input", "query", "question", "image", "attachment", "lang", "locale",
	}
)

type unwrapper struct {
	role conversation.Role
	seen []string
	ids  []string
	// mayBeText is set if the payload could as well be JSON that someone wrote.
	mayBeText bool
}

func (u unwrapper) wasSeenWhole(text string) bool {
	return len(text) > 2 && slices.ContainsFunc(u.seen, func(seen string) bool { return seen == text || Holds(seen, text) })
}

// Holds says whether a prompt contains text. Of a very long prompt it searches
// the two ends, where templates put the question, so that comparing one prompt
// with many texts stays cheap.
func Holds(prompt, text string) bool {
	const reach = 16 << 10
	if n := reach + len(text); len(prompt) > 2*n {
		return strings.Contains(prompt[:n], text) || strings.Contains(prompt[len(prompt)-n:], text)
	}
	return strings.Contains(prompt, text)
}

// unwrap reports false if v is no wrapper that it knows.
func (u unwrapper) unwrap(v literal.Value, isArguments bool, depth int) (Said, bool) {
	const deepest = 5
	switch {
	case v.Kind == literal.String:
		return Said{Message: Message{Text: v.Text, Cut: v.Cut}}, true
	case depth > deepest || v.Kind != literal.Object && v.Kind != literal.Array:
		return Said{}, false
	case len(v.Items) == 0:
		return Said{}, true
	case v.Get("args").Kind == literal.Array && (v.Has("kwargs") || len(v.Items) == 1):
		return u.fromArguments(slices.Concat(v.Get("args").Items, v.Get("kwargs").Items), depth), true
	}
	if said, ok := u.fromMessages(v); ok {
		return said, true
	}
	if isArguments {
		return u.fromArguments(v.Items, depth), true
	}
	if said, ok := u.unwrap(u.named(v), false, depth+1); ok && !said.Blank() {
		return said, true
	}
	if state := v.Get("messages"); state.Exists() {
		if said, ok := u.fromMessages(state); ok {
			return said, true
		}
		if last := state.List(); u.role == conversation.RoleUser && len(last) > 0 {
			return u.unwrap(last[len(last)-1], false, depth+1)
		}
	}
	return u.fromSeen(v, depth)
}

// named returns the member whose name says that it holds the text.
func (u unwrapper) named(v literal.Value) literal.Value {
	keys := textKeys[u.role]
	telling := v.Get(keys.telling...)
	if telling.Exists() && !u.mayBeText {
		return telling
	}
	for _, member := range []literal.Value{telling, v.Get(keys.common...)} {
		if member.Exists() && (onlyCompanions(v, member.Key) || u.wasSeenWhole(member.Str())) {
			return member
		}
	}
	return literal.Value{}
}

func onlyCompanions(v literal.Value, except string) bool {
	return !slices.ContainsFunc(v.Items, func(member literal.Value) bool {
		key := strings.ToLower(member.Key)
		return member.Key != except && !slices.ContainsFunc(companionKeys, func(word string) bool { return strings.Contains(key, word) })
	})
}

func (u unwrapper) fromMessages(v literal.Value) (Said, bool) {
	if AreParts(v) && (!u.mayBeText || areTyped(v)) {
		return Said{Message: New(u.role, v)}, true
	}
	list := Read(v, "")
	if list.Empty() && u.role == conversation.RoleAssistant && v.Has("choices", "candidates", "generations") {
		list = ReadResponse(v)
	}
	if list.Empty() {
		return Said{}, false
	}
	return list.Said(u.role), true
}

// Said returns the user's question or the assistant's reply.
func (l List) Said(role conversation.Role) Said {
	said := Said{From: l}
	if role == conversation.RoleUser {
		said.Message = l.Question()
	} else if reply := l.Reply(); !l.Cut || reply.Cut && len(l.Messages) == 1 {
		said.Message = reply
	}
	said.Cut = said.Cut || l.Cut
	return said
}

// fromSeen looks in an unknown structure for a text that a model saw.
func (u unwrapper) fromSeen(v literal.Value, depth int) (Said, bool) {
	if text := u.findSeen(v); text != "" {
		return Said{Message: Message{Text: text}}, true
	}
	// A streamed graph reports each update under its node's name.
	if last := v.Items[len(v.Items)-1]; last.Kind == literal.Object {
		if said, ok := u.unwrap(last, false, depth+1); ok && !said.Blank() && !said.From.Empty() {
			return said, true
		}
	}
	return Said{}, false
}

func (u unwrapper) findSeen(v literal.Value) string {
	if len(u.seen) == 0 {
		return ""
	}
	text := v.Str()
	if v.Kind == literal.Array { // a stream's chunks
		var chunks strings.Builder
		for _, item := range v.Items {
			chunks.WriteString(item.Str())
		}
		text = chunks.String()
	}
	if text != "" && slices.Contains(u.seen, text) {
		return text
	}
	for _, item := range slices.Backward(v.Items) {
		if text := u.findSeen(item); text != "" {
			return text
		}
	}
	return ""
}

// fromArguments picks the argument that is likeliest to be the message.
func (u unwrapper) fromArguments(arguments []literal.Value, depth int) Said {
	const mostArguments = 32
	var best Said
	bestRank, candidates := 0, 0
	for _, argument := range arguments[:min(len(arguments), mostArguments)] {
		said, ok := u.unwrap(argument, argument.Kind == literal.Object, depth+1)
		if !ok || said.Blank() || isObjectName(said.Text) {
			continue
		}
		rank := u.rank(argument, said)
		if rank > history {
			candidates++
		}
		if rank > bestRank || rank == bestRank && rank > 0 && len(said.Text) > len(best.Text) {
			best, bestRank = said, rank
		}
	}
	// With a model call to fall back on, a bare guess is not worth making.
	best.Opaque = best.Guessed || bestRank <= guessed && len(arguments) > 1
	best.Guessed = best.Guessed || bestRank <= guessed && candidates > 1 || bestRank == history && len(arguments) > 1
	return best
}

// The ranks of an argument that holds earlier messages, and of the best that
// nothing speaks for but its looks.
const history, guessed = 1, 3

func (u unwrapper) rank(argument literal.Value, said Said) int {
	keys, key := textKeys[u.role], strings.ToLower(argument.Key)
	_, _, since := said.From.Split()
	isHistory := len(since) > 0 || strings.Contains(key, "history")
	switch {
	case slices.Contains(keys.telling, argument.Key):
		return 9
	case key == "self" || key == "id" || strings.HasSuffix(key, "_id") || strings.HasSuffix(argument.Key, "Id") || strings.Contains(key, "system"):
		return 0
	case isHistory:
		return history
	case slices.Contains(u.seen, said.Text):
		return 8
	case slices.Contains(keys.common, argument.Key):
		return 7
	case slices.Contains(u.ids, said.Text):
		return history
	case !said.From.Empty() || AreParts(argument):
		return 6
	case slices.ContainsFunc(u.seen, func(seen string) bool { return strings.HasSuffix(strings.TrimSpace(seen), said.Text) }):
		return 5
	case u.wasSeenWhole(said.Text):
		return 4
	case strings.Contains(said.Text, " "):
		return guessed
	}
	return guessed - 1
}
