package message

import (
	"slices"
	"strings"
	"unicode"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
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
	// Opaque means that the text is a program's data and not what a person would
	// type or be shown, and Weak that little speaks for it. Either is used only for
	// want of a model call.
	Opaque, Weak bool
	// Guessed means that another argument could as well have been the text.
	Guessed bool
	// Resumes marks a person's answer to a pause.
	Resumes bool
}

// Blank says whether nothing was said.
func (m Message) Blank() bool { return m.Text == "" && len(m.Attachments) == 0 }

// Unwrap finds what role said. Seen are the texts that models were sent or
// wrote for that role: they tell a wrapper from JSON that a user pasted, and
// the message from a function's other arguments, as do the turn's known ids.
func (p Payload) Unwrap(role conversation.Role, seen []string, ids ...string) Said {
	u := unwrapper{role: role, seen: seen, ids: ids, mayBeText: p.Form <= Plain && p.Kind == literal.String}
	said := u.open(p)
	if role == conversation.RoleAssistant {
		said.Text = WithoutThinking(said.Text)
	}
	return said
}

// Unquoted returns a payload's value without the quotes of encoded text.
func (p Payload) Unquoted() literal.Value {
	if p.Form >= Encoded && (strings.HasPrefix(p.Text, `"`) || p.Text == "null") {
		return p.Decoded()
	}
	return p.Value
}

func (u unwrapper) open(p Payload) Said {
	if !p.Exists() {
		return Said{}
	}
	raw := p.String()
	whole := Said{Message: Message{Text: raw}}
	if p.Form != Arguments && slices.Contains(u.seen, raw) {
		return whole
	}
	v := p.Opened()
	if p.Form > Plain {
		v = p.Decoded()
	}
	switch {
	case v.Kind == literal.Null:
		return Said{}
	case v.Kind == literal.String && p.Form == Plain && raw == "null":
		whole.Weak = true
		return whole
	case v.Kind == literal.String:
		return u.fromText(v)
	case p.Form != Arguments && u.wasSeenWhole(raw):
		return whole
	case u.mayBeText && len(v.Items) == 0:
		whole.Opaque = p.Form != Plain
		return whole
	}
	said, ok := u.unwrap(v, p.Form == Arguments, 0)
	switch {
	case p.Form == Plain && !said.Resumes && (said.Blank() || !slices.Contains(u.seen, said.Text)):
		whole.Opaque = IsPrinted(raw)
		return whole
	case ok:
		said.Cut = said.Cut || said.Blank() && v.Cut
		// A wrapper's lone word, such as "success", is a status unless a model saw it.
		said.Weak = said.Weak || !said.Resumes && isWord(said.Text) && !u.wasSeenWhole(said.Text)
		said.Opaque = said.Opaque || IsPrinted(said.Text) && !u.wasSeenWhole(said.Text)
		return said
	case v.Kind == literal.Number:
		whole.Weak = true
	default:
		whole.Cut, whole.Opaque = v.Cut && !u.mayBeText, true
	}
	return whole
}

// fromText takes a text as it is, unless it is a printed object.
func (u unwrapper) fromText(v literal.Value) Said {
	whole := Said{Message: Message{Text: v.Text, Cut: v.Cut}}
	if u.wasSeenWhole(v.Text) {
		return whole
	}
	if !IsPrinted(v.Text) {
		// Text that was encoded twice.
		if strings.HasPrefix(v.Text, `"`) && v.Decoded().Str() != "" && slices.Contains(u.seen, v.Decoded().Text) {
			whole.Text = v.Decoded().Text
		}
		whole.Weak = strings.TrimSpace(v.Text) == "" || strings.EqualFold(v.Text, "true") || strings.EqualFold(v.Text, "false")
		return whole
	}
	if object := v.Constructed(); object.Kind != literal.String {
		if said, ok := u.unwrap(object, false, 0); ok && (said.Resumes || !said.Blank() && u.wasSeenWhole(said.Text)) {
			return said
		}
	}
	whole.Opaque = true
	return whole
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' || strings.ContainsRune(".!?", r) })
}

// The names under which wrappers hold a turn's text, best first. The common
// words also occur in JSON that people paste, so they count only among
// arguments, beside nothing but companionKeys, or if a model saw their value.
var (
	textKeys = map[conversation.Role]struct{ telling, common []string }{
		conversation.RoleUser: {
			[]string{"user_input", "userInput", "user_message", "userMessage", "user_query", "user_prompt", "user_text", "question", "new_message", "user_msg", "query_str"},
			[]string{"input", "message", "query", "prompt", "text", "msg", "utterance", "content", "inputs", "request", "body", "state", "task"},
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
	if answer, ok := resumed(v); ok && u.role == conversation.RoleUser {
		return Said{Message: Message{Text: answer}, Resumes: true}, true
	}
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
	named := u.named(v)
	if said, ok := u.unwrap(named, false, depth+1); ok && !said.Blank() {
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
	said, ok := u.fromSeen(v, depth)
	return said, ok || named.Kind == literal.String // a wrapper whose text is blank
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
