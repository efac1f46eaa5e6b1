package topics

import (
	"cmp"
	_ "embed"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/lexical"
)

// People say early what they came for. These bound what a conversation costs, however long it is.
const (
	openingTurns = 8
	openingBytes = 1200
)

// Conversation is what a topic is found from.
type Conversation struct {
	ID, App string
	// User is who spoke. Without a user id, each conversation counts as another user's.
	User string
	// Said is the start of what the user said, a message a line.
	Said string
	// Recent says that it came after the last fit.
	Recent bool
	// Meaning is the embedding of Said. It is nil until it is asked for, and empty if that was refused.
	Meaning Meaning
}

// Of returns what a topic is found from.
func Of(batch conversation.Batch) Conversation {
	var app, user string
	inputs := make([]string, 0, openingTurns)
	for i := range batch.Turns[:min(len(batch.Turns), openingTurns)] {
		t := &batch.Turns[i]
		app, user, inputs = cmp.Or(app, t.App), cmp.Or(user, t.UserID), append(inputs, t.Input)
	}
	return Conversation{ID: batch.ConversationID, App: app, User: cmp.Or(user, batch.ConversationID), Said: said(inputs)}
}

// placeholder is what redaction leaves. It is no word of the user's.
var placeholder = regexp.MustCompile(`\[[^\s\[\]]+_[a-z]{10}\]`)

// said joins a user's first messages, passing over those that are only greetings or assent.
func said(inputs []string) string {
	var all strings.Builder
	for _, input := range inputs {
		room := openingBytes - all.Len()
		if room <= 0 {
			break
		}
		input = strings.ToValidUTF8(input[:min(len(input), room)], "")
		if strings.Contains(input, "_") {
			input = placeholder.ReplaceAllString(input, "")
		}
		input = strings.Join(strings.Fields(input), " ")
		for range keywords(input) {
			all.WriteString(input + "\n")
			break
		}
	}
	return strings.TrimSuffix(all.String(), "\n")
}

//go:embed courtesies.txt
var courtesies string

// lexicon passes over the stop words of all languages at once, since an app's traffic is mixed.
var lexicon = sync.OnceValue(func() *lexical.Lexicon {
	l, err := lexical.New(lexical.Options{Extra: map[string][]string{lexical.Stop: append(lexical.StopWords(), courtesies)}})
	if err != nil {
		panic(err) // the lists are embedded
	}
	return l
})

// keywords yields the words that can tell a subject. Numbers, ids and codes cannot.
func keywords(text string) func(func(*lexical.Form) bool) {
	const longestWord = 48
	return func(yield func(*lexical.Form) bool) {
		for _, w := range lexicon().ReadFirst(text, len(text)).Words {
			if w.Keyword && len(w.Folded) > 1 && len(w.Folded) <= longestWord && !isCode(w.Folded) && !yield(w.Form) {
				return
			}
		}
	}
}

// isCode spares a name with one digit in it, such as 2FA or S3.
func isCode(word string) bool {
	digits := 0
	for _, r := range word {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits > 1
}
