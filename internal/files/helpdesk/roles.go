package helpdesk

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// roles holds the words that mean the same in every export.
var roles = func() map[string]conversation.Role {
	all := map[string]conversation.Role{}
	for role, words := range map[conversation.Role]string{
		conversation.RoleUser: "customer visitor enduser contact lead client requester guest consumer caller",
		conversation.RoleAssistant: "assistant agent bot admin administrator operator teammate team staff support supportagent " +
			"liveagent humanagent lightagent agentbot chatbot aiagent virtualagent ai gpt model fin captainassistant",
		conversation.RoleTool: "tool function",
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = role
		}
	}
	return all
}()

// eitherSide are the words that some exports use for the customer, and others, such as Chatwoot's, for an agent.
var eitherSide = []string{"user", "human"}

func sideOf(direction string) conversation.Role {
	switch {
	case direction == "in", direction == "received", strings.HasPrefix(direction, "incoming"), strings.HasPrefix(direction, "inbound"):
		return conversation.RoleUser
	case direction == "out", direction == "sent", direction == "template", strings.HasPrefix(direction, "outgoing"), strings.HasPrefix(direction, "outbound"):
		return conversation.RoleAssistant
	}
	return ""
}

// vocabulary is what a whole table shows about its words.
type vocabulary struct {
	// customers are its words that may mean the customer.
	customers []string
	// hasAgent says that some row is surely an agent's, and hasAssistant that it uses that very word.
	hasAgent, hasAssistant bool
	// hasMessages says that "message" is a kind of row, so that a comment may be another.
	hasMessages bool
	// misdirected says that a direction contradicts a role, and so is the ticket's, not the message's.
	misdirected bool
}

func vocabularyOf(threads []*thread) (v vocabulary) {
	for _, t := range threads {
		for _, m := range t.rows {
			word := key(m.author)
			role := roles[word]
			// Intercom's customers are users and leads.
			if (role == conversation.RoleUser && word != "lead" || slices.Contains(eitherSide, word)) && !slices.Contains(v.customers, word) {
				v.customers = append(v.customers, word)
			}
			v.hasAgent = v.hasAgent || role == conversation.RoleAssistant || m.side == conversation.RoleAssistant
			v.hasAssistant = v.hasAssistant || word == "assistant"
			v.hasMessages = v.hasMessages || m.kind == "message"
			v.misdirected = v.misdirected || m.side != "" && role != "" && role != conversation.RoleTool && role != m.side
		}
	}
	return v
}

// assign gives each row its role.
func (v vocabulary) assign(rows []message) *lineError {
	for i := range rows {
		m, word := &rows[i], key(rows[i].author)
		switch {
		case m.kind == "comment" && m.side == "" && v.hasMessages && roles[word] != conversation.RoleUser:
			return faultAt(m.line, `beside the type "message", a "comment" may be a reply or an internal note: change it to message or note`)
		case roles[word] != "":
			m.role = roles[word]
		case word == "system" && v.hasAssistant:
			m.role = conversation.RoleSystem
		case word == "system" && v.hasAgent, word == "trigger", noteKind.MatchString(word) && m.side == "", slices.Contains(eventKind, word):
			// A helpdesk's own remark, such as "Chat transferred".
		case m.side != "" && !v.misdirected:
			m.role = m.side
		case slices.Contains(eitherSide, word) && len(v.customers) == 1:
			m.role = conversation.RoleUser
		case slices.Contains(eitherSide, word):
			return faultAt(m.line, "the role %q may be the customer or an agent, since the table has all of %q: change it to customer or agent", m.author, v.customers)
		default:
			return faultAt(m.line, "the role %.40q does not say who wrote the message: write customer, agent or note, in a column named role", m.author)
		}
	}
	return nil
}
