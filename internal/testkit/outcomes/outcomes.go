// Package outcomes invents short chats whose outcome can be told, but not always, from words that no heuristic knows.
package outcomes

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Language is the words that chats are made of.
type Language struct {
	Filler []string
	// Good and Bad stand in the last reply of most solved and most unsolved chats.
	Good, Bad string
	Space     string
}

// The languages. The last two have no spaces.
var (
	English  = Language{strings.Fields("parcel invoice account garden window ticket season letter market basket river candle"), "dispatched", "backlogged", " "}
	Russian  = Language{strings.Fields("посылка счёт адрес сад окно билет сезон письмо рынок корзина река свеча"), "отправлено", "задержано", " "}
	Japanese = Language{strings.Fields("荷物の 請求書は 住所を 庭に 窓から 切符と 季節の 手紙を 市場で 籠に 川の 蝋燭と"), "発送済", "入荷待", ""}
	Thai     = Language{strings.Fields("พัสดุ บัญชี สวน หน้าต่าง ตั๋ว ฤดู จดหมาย ตลาด ตะกร้า แม่น้ำ เทียน บ้าน"), "ส่งแล้ว", "ล่าช้า", ""}
)

// Chat is a conversation of two turns, with its label.
type Chat struct {
	conversation.Batch
	Solved bool
}

// Chats returns n chats, of which about two in three are solved and one in twelve has the misleading word.
func (l Language) Chats(seed uint64, n int) []Chat {
	random := rand.New(rand.NewPCG(seed, 0))
	words := func() string {
		return strings.Join([]string{l.Filler[random.IntN(len(l.Filler))], l.Filler[random.IntN(len(l.Filler))], l.Filler[random.IntN(len(l.Filler))]}, l.Space)
	}
	chats := make([]Chat, n)
	for i := range chats {
		c, word := Chat{Solved: random.IntN(3) > 0}, l.Bad
		if c.Solved == (random.IntN(12) > 0) {
			word = l.Good
		}
		c.Batch = conversation.Batch{ConversationID: fmt.Sprintf("chat-%d-%d", seed, i), Turns: []conversation.Turn{
			{Input: words(), Output: words()}, {Input: words(), Output: words() + l.Space + word + l.Space + words()},
		}}
		chats[i] = c
	}
	return chats
}

// Transcripts writes chats as JSON Lines. Only the first labelled of them have the label "solved".
func Transcripts(chats []Chat, labelled int) string {
	var lines strings.Builder
	for i, c := range chats {
		var messages []conversation.Message
		for _, t := range c.Turns {
			messages = append(messages, conversation.Message{Role: conversation.RoleUser, Text: t.Input}, conversation.Message{Role: conversation.RoleAssistant, Text: t.Output})
		}
		line := map[string]any{"conversation_id": c.ConversationID, "user_id": c.Turns[0].UserID, "messages": messages}
		if i < labelled {
			line["labels"] = map[string]bool{"solved": c.Solved}
		}
		_ = json.NewEncoder(&lines).Encode(line)
	}
	return lines.String()
}

// Share is that of the chats which are solved.
func Share(chats []Chat) float64 {
	solved := 0.0
	for _, c := range chats {
		if c.Solved {
			solved++
		}
	}
	return solved / float64(len(chats))
}
