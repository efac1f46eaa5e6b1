package judge

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// bounds are the keywords that Anthropic refuses, and that make a schema too
// complex for Gemini, with how a description says the same.
var bounds = map[string]string{
	"minimum": "at least", "maximum": "at most", "minItems": "at least", "maxItems": "at most",
	"minLength": "", "maxLength": "",
}

// withoutBounds returns a schema that enforces only names, types and choices.
// It keeps the order of properties, in which the model writes them.
func withoutBounds(schema gjson.Result) string {
	if !schema.IsObject() {
		return schema.Raw
	}
	var members, described []string
	for key, value := range schema.ForEach {
		words, isBound := bounds[key.Str]
		switch {
		case isBound && words != "":
			described = append(described, words+" "+value.Raw)
		case isBound:
		case key.Str == "description":
			described = append(described, value.Str)
		case key.Str == "items":
			members = append(members, key.Raw+":"+withoutBounds(value))
		case key.Str == "properties":
			var properties []string
			for name, property := range value.ForEach {
				properties = append(properties, name.Raw+":"+withoutBounds(property))
			}
			members = append(members, key.Raw+":{"+strings.Join(properties, ",")+"}")
		default:
			members = append(members, key.Raw+":"+value.Raw)
		}
	}
	if described != nil {
		text, _ := json.Marshal(strings.Join(described, ", ")) // a string always encodes
		members = append(members, `"description":`+string(text))
	}
	return "{" + strings.Join(members, ",") + "}"
}
