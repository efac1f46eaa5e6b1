package metrics

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/lexical"
)

// errorBytes is how much of a result is searched for an error, which comes first or alone.
const errorBytes = 1 << 10

// ignoredToolFailure finds a reply that follows a failed call and shows no sign of it.
// A later call that worked counts as a recovery.
func ignoredToolFailure(lexicon *lexical.Lexicon, thread []threadMessage) (Verdict, bool) {
	for i, reply := range thread {
		t := reply.turn
		lastOfTurn := i+1 == len(thread) || thread[i+1].turn.Number != t.Number
		if reply.role != conversation.RoleAssistant || !lastOfTurn || len(t.ToolCalls) == 0 || len(reply.Words) == 0 || endsInCall(t.Messages) {
			continue
		}
		call := t.ToolCalls[len(t.ToolCalls)-1]
		failure := toolFailure(call)
		if failure == "" || ownsUp(reply) {
			continue
		}
		if !reply.says("success") && (asksForSomething(reply) || passesOn(lexicon, failure, reply)) {
			continue
		}
		return offence(t, "ignored_tool_failure", "the tool "+excerpt(call.Name)+" failed, and the reply goes on as if it had not", reply.Gist()), true
	}
	return Verdict{}, false
}

// ownsUp says whether a reply shows that something went wrong. Where it opens with
// success although no call worked, one word other than "but" is too little: "Cancelled. There is no fee."
func ownsUp(reply threadMessage) bool {
	troubles, claims := 0, false
	for i, s := range reply.Sentences {
		for m := range s.CloserMatches() {
			switch m.List {
			case "failure", "refusal", "fallback", "retraction":
				return true
			case "success":
				claims = claims || i == 0 && troubles == 0
			case "trouble":
				troubles++
				claims = claims && !s.Mentions("contrast")
			}
		}
	}
	worked := func(call conversation.ToolCall) bool { return toolFailure(call) == "" }
	return troubles > 1 || troubles == 1 && (!claims || slices.ContainsFunc(reply.turn.ToolCalls, worked))
}

// endsInCall says whether a transcript's turn has nothing said after its last call.
func endsInCall(messages []conversation.Message) bool {
	for _, m := range slices.Backward(messages) {
		if m.Role == conversation.RoleTool {
			return true
		}
		if spoken(m) {
			return false
		}
	}
	return false
}

// passesOn says whether a reply has a word of the error that the user's message did not give it.
func passesOn(lexicon *lexical.Lexicon, failure string, reply threadMessage) bool {
	asked := lexicon.Read(reply.turn.Input).Keywords()
	return slices.ContainsFunc(lexicon.Read(failure+" "+nameAsWords(failure)).Words, func(w lexical.Word) bool {
		return w.Keyword && reply.keywords.Has(w.Stem) && !asked.Has(w.Stem)
	})
}

// Programs report errors in English, whatever the language of the chat.
var (
	errorText   = regexp.MustCompile(`(?i)^\W*(?:\w*(?:error|exception)\s*(?:[:(\d]|$|executing|calling|while)|\w*(?:denied|unavailable|notfound|refused|forbidden|unauthorized|exceeded|timeout)\s*(?::|$)|(?-i:E(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND))\b|traceback \(|failed\b|fatal:|(?:request )?timed? ?out\b|(?:http )?[45]\d\d:? (?:bad|unauth|forbidden|not found|too many|internal|service|gateway))`)
	errorStatus = regexp.MustCompile(`(?i)^(?:error|fail|failed|failure|timeout|timed.out|denied|rejected|declined|forbidden|unauthorized|not.found|[45]\d\d)$`)
)

// toolFailure returns the words in which a call failed, or "". Many tools
// return their errors as results, and a transcript has no other place for them.
func toolFailure(call conversation.ToolCall) string {
	if call.Error != "" {
		return lexical.Head(call.Error, errorBytes)
	}
	text := string(call.Result[:min(len(call.Result), errorBytes)])
	result := gjson.Parse(text)
	if result.Type == gjson.String {
		text, result = result.Str, gjson.Parse(result.Str)
	}
	if !result.IsObject() {
		if errorText.MatchString(text) {
			return text
		}
		return ""
	}
	for key, value := range result.ForEach {
		var failed bool
		switch key.Str {
		case "error", "errors", "exception", "error_code", "errorCode", "error_message", "errorMessage", "is_error", "isError":
			failed = !slices.Contains([]string{"", "false", "0", "[]", "{}", "none"}, value.String())
		case "ok", "success":
			failed = value.Type == gjson.False
		case "status", "result", "status_code", "statusCode":
			failed = errorStatus.MatchString(value.String())
		}
		if failed {
			return text
		}
	}
	return ""
}
