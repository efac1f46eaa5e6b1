package aside

import (
	"slices"
	"strings"
	"unicode"
)

// Named says what aside a function, agent or span with this name does. A name
// that a whole application might bear, such as rewrite or title_search, counts
// only with a reply that no person would be given.
func Named(name, reply string) Kind {
	const longest = 64
	if len(name) > longest {
		return None
	}
	var rest []string
	for _, word := range words(name) {
		if !slices.Contains(fillers, word) {
			rest = append(rest, word)
		}
	}
	has := func(any ...string) bool {
		return slices.ContainsFunc(rest, func(word string) bool { return slices.Contains(any, word) })
	}
	if has("memory", "memories", "history") && has("save", "store", "add", "update", "put", "persist", "extract", "upsert", "append") {
		return Upkeep
	}
	switch strings.Join(rest, " ") {
	case "title", "titler", "titles", "titling", "autotitle":
		if isShort(reply) || IsTag(reply) {
			return Upkeep
		}
	case "follow ups", "followups", "follow up questions", "followup questions":
		return Upkeep
	case "rewrite query", "query rewrite", "query rewriter", "query rewriting", "rewrite question", "question rewriter", "condense question",
		"rephrase question", "rephrase query", "standalone question", "contextualize question", "classify intent", "intent classifier":
		return Preparation
	case "name", "namer", "naming", "rename", "label", "topic", "summary", "summarize", "summarise":
		if isGivenLabel(reply) {
			return Upkeep
		}
	case "rewrite", "rewriter", "rephrase", "condense":
		if IsQuery(reply) {
			return Preparation
		}
	case "route", "router":
		if isIdentifier(reply) {
			return Preparation
		}
	case "classify", "classifier", "intent", "guard", "guardrail", "moderate", "moderation":
		if isGivenLabel(reply) {
			return Preparation
		}
	default:
		if len(rest) <= 3 && slices.Contains(rest, "title") && isGivenLabel(reply) {
			return Upkeep
		}
	}
	return None
}

// isIdentifier says whether a reply is JSON or a word in one case, such as
// billing or HAND_OVER, where a person would be told "Yes".
func isIdentifier(reply string) bool {
	reply = strings.TrimSpace(reply)
	isOneCase := (reply == strings.ToLower(reply)) != (reply == strings.ToUpper(reply))
	return isGivenLabel(reply) && (reply[0] == '{' || isOneCase && !strings.Contains(reply, " "))
}

var fillers = []string{
	"generate", "generator", "generation", "gen", "make", "create", "write", "writer", "suggest", "auto", "chat", "conversation",
	"thread", "session", "agent", "chain", "workflow", "task", "run", "invoke", "llm", "call", "the", "for",
}

// words splits snake_case, kebab-case and camelCase.
func words(name string) []string {
	var spaced strings.Builder
	wasLower := false
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && wasLower {
			spaced.WriteByte(' ')
		}
		if wasLower = unicode.IsLower(r); unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(spaced.String())
}
