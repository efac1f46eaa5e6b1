package input

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// fromShareGPT gives a ShareGPT record's fields the names that a transcript's
// have, and returns the system prompt that it keeps beside its messages.
func fromShareGPT(fields map[string]gjson.Result) (prompt string, err error) {
	messages, system := fields["conversations"], fields["system"]
	first := messages.Get("0")
	if first.Get("batch_id").Exists() {
		return "", errors.New("this is a list of conversations without their turns: save each from /api/v1/conversations/{id}")
	}
	fields["messages"] = messages
	if id := fields["id"]; fields["conversation_id"].Type == gjson.Null && id.Type != gjson.JSON {
		fields["conversation_id"] = id
	}
	// LLaMA-Factory writes the tools as JSON inside a string.
	if tools := fields["tools"]; tools.Type == gjson.String {
		if strings.TrimSpace(tools.Str) != "" && !json.Valid([]byte(tools.Str)) {
			return "", errors.New("tools must be a list, or the JSON text of one")
		}
		fields["tools"] = gjson.Parse(tools.Str)
	}
	if system.Type != gjson.String && system.Type != gjson.Null {
		return "", errors.New("system must be text")
	}
	// There, too, a leading system message replaces the field.
	if first.Get("from").Str == "system" || first.Get("role").Str == "system" {
		return "", nil
	}
	return system.Str, nil
}
