// Package errands makes up conversations on a few subjects, and embeds them as a model might.
package errands

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// words has the words of each subject. Paket is parcel in German.
var words = map[string][]string{
	"parcel":   {"parcel", "delivery", "courier", "tracking", "late", "doorstep", "depot"},
	"password": {"password", "login", "reset", "locked", "username", "forgot", "token"},
	"invoice":  {"invoice", "billing", "charged", "receipt", "tax", "amount", "twice"},
	"recipe":   {"recipe", "oven", "dough", "flour", "bake", "yeast", "butter"},
	"paket":    {"paket", "lieferung", "bote", "sendung", "verspätet", "haustür", "lager"},
}

var anywhere = strings.Fields("today yesterday urgent weekend family phone website week month friend office home")

// Errand is a conversation. Its id is its subject and its number.
type Errand struct {
	ID   string
	Said []string
}

// Subject returns the subject that an id names.
func Subject(id string) string { subject, _, _ := strings.Cut(id, "-"); return subject }

// On returns count errands on each subject, numbered from first.
func On(first, count int, subjects ...string) (all []Errand) {
	for n := first; n < first+count; n++ {
		for _, subject := range subjects {
			id := fmt.Sprint(subject, "-", n)
			random := rand.New(rand.NewPCG(xxhash.Sum64String(id), 0))
			own, order := words[subject], random.Perm(len(words[subject])-1)
			all = append(all, Errand{id, []string{"Good morning!", fmt.Sprintf("It is about my %s: %s, %s and the %s, %s.",
				own[0], own[1+order[0]], own[1+order[1]], own[1+order[2]], anywhere[random.IntN(len(anywhere))])}})
		}
	}
	return all
}

// Batch returns the errand as a file gives it.
func (e Errand) Batch() conversation.Batch {
	batch := conversation.Batch{ConversationID: e.ID}
	for _, input := range e.Said {
		batch.Turns = append(batch.Turns, conversation.Turn{Input: input, Output: "One moment."})
	}
	return batch
}

// Spans returns the errands with their end signals. The bot refuses those on the subjects that are named.
func Spans(all []Errand, refused ...string) (spans []apptest.Span) {
	for i, e := range all {
		chat := apptest.Chat(e.ID, len(e.Said))
		for n, input := range e.Said {
			chat[n] = chat[n].With("input.value", input).With("user.id", "user-"+e.ID)
			if slices.Contains(refused, Subject(e.ID)) {
				chat[n] = chat[n].With("output.value", "I'm sorry, I can't help with that.")
			}
		}
		for _, span := range chat {
			span.Start += time.Duration(i) * time.Millisecond
			spans = append(spans, span)
		}
	}
	return spans
}

// Embed answers a call for embeddings, as a model that knows German would. Like
// many, it makes even unrelated texts alike.
func Embed(call judgetest.Call) judgetest.Answer {
	const dimensions = 768
	inputs, _ := call.Body["input"].([]any)
	var data []any
	for i, input := range inputs {
		text := fmt.Sprint(input)
		for j, german := range words["paket"] {
			text = strings.ReplaceAll(text, german, words["parcel"][j])
		}
		embedding := slices.Repeat([]float32{0.2}, dimensions)
		for word := range strings.FieldsSeq(text) {
			embedding[xxhash.Sum64String(strings.Trim(word, ":,."))%dimensions]++
		}
		data = append(data, map[string]any{"index": i, "embedding": embedding})
	}
	body, _ := json.Marshal(map[string]any{"data": data, "usage": map[string]int{"prompt_tokens": 10 * len(inputs)}})
	return judgetest.Answer{Body: string(body)}
}
