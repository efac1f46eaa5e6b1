package alerts

import (
	"fmt"
	"strings"
)

// longestSection is the most that Slack takes in one block. It refuses a message with more.
const longestSection = 3000

var escapeForSlack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// forSlack puts all that a sender or a user chose into plain text, where it can
// neither format, link nor mention. Only our own links are markup.
func (m Message) forSlack() any {
	type object = map[string]any
	var blocks []object
	plain := func(text string) {
		if text = escapeForSlack(text); len(text) > longestSection {
			text = strings.ToValidUTF8(text[:longestSection], "")
		}
		blocks = append(blocks, object{"type": "section", "text": object{"type": "plain_text", "text": text, "emoji": false}})
	}
	link := func(address, label string) {
		if text := fmt.Sprintf("<%s|%s>", escapeForSlack(address), label); len(text) <= longestSection {
			blocks = append(blocks, object{"type": "context", "elements": []object{{"type": "mrkdwn", "text": text, "verbatim": true}}})
		}
	}
	plain(m.Text)
	if m.Base != nil {
		link(m.URL, "See the comparison")
	} else {
		link(m.URL, "See more")
	}
	for i, example := range m.Examples {
		if link(example.URL, fmt.Sprint("Example ", i+1)); example.Input+example.Output != "" {
			plain("User: " + example.Input + "\nReply: " + example.Output)
		}
	}
	return object{"text": escapeForSlack(m.Text), "mrkdwn": false, "blocks": blocks, "unfurl_links": false, "unfurl_media": false}
}
