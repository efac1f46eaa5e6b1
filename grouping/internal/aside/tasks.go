package aside

import (
	"regexp"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// A front end's own requests show themselves by their form, in any language: the
// prompt quotes the chat, or dictates a JSON object, and the reply is that object.

// products are the members of such objects.
var products = map[string]Kind{
	"title": Upkeep, "tags": Upkeep, "emoji": Upkeep, "summary": Upkeep,
	"follow_ups": Upkeep, "followups": Upkeep, "follow_up_questions": Upkeep, "suggestions": Upkeep, "suggested_questions": Upkeep,
	"facts": Upkeep, "memory": Upkeep, "memories": Upkeep,
	"queries": Preparation, "search_queries": Preparation,
}

var (
	quotedChat = regexp.MustCompile(`(?im)^\W{0,4}(?:user|human)\W{0,3}:`)
	taggedChat = regexp.MustCompile(`(?i)<(?:chat_history|conversation_history|conversation|history)>\s*\W{0,4}(?:user|human|system)\W{0,3}:`)
)

func ofTask(c Call) Kind {
	if c.HasHistory || c.Tools > 0 {
		return None
	}
	reply := strings.TrimSpace(c.Reply)
	if fenced, ok := strings.CutPrefix(reply, "```"); ok {
		reply = strings.TrimSuffix(strings.TrimPrefix(fenced, "json"), "```")
	}
	object := literal.Of(reply).Opened()
	if object.Kind != literal.Object || len(object.Items) == 0 {
		if isGivenLabel(reply) && strings.Contains(c.Question, "</") && taggedChat.MatchString(c.Question) {
			return Suspect
		}
		return None
	}
	kind, member := None, ""
	for _, item := range object.Items {
		if kind, member = products[strings.ToLower(item.Key)], item.Key; kind == None {
			if taggedChat.MatchString(c.Question) && !object.Has("answer", "reply", "response", "message") {
				return Suspect
			}
			return None
		}
	}
	isDictated := strings.Contains(c.System, `"`+member+`"`) || strings.Contains(c.Question, `"`+member+`"`)
	if taggedChat.MatchString(c.Question) || isDictated && (quotedChat.MatchString(c.Question) || strings.HasPrefix(member, "memor") || member == "facts") {
		return kind
	}
	return None
}
