package selector

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

var placeholder = regexp.MustCompile(`\{\{\s*\.?([\pL_][\pL\pN_.-]*)\s*\}\}`)

// CheckTemplate returns an error if a {{placeholder}} in text is no selector of the scope.
func CheckTemplate(scope conversation.Scope, text string) error {
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		name, key, _ := strings.Cut(match[1], ".")
		if err := Misplaced(scope, name); err != nil {
			return err
		}
		if selectors[scope][name] == nil {
			return fmt.Errorf("%s is not a selector; %s scope sees %s", match[0], scope, strings.Join(Names(scope), ", "))
		}
		if key != "" && name != "metadata" {
			return fmt.Errorf("%s: only metadata has keys", match[0])
		}
	}
	return nil
}

// InTemplate lists the selectors that a checked template names.
func InTemplate(text string) []string {
	return each(placeholder.FindAllStringSubmatch(text, -1), func(match []string) string {
		name, _, _ := strings.Cut(match[1], ".")
		return name
	})
}

// Fill replaces the placeholders of a checked template. Values are fenced and
// escaped like the transcript, and placeholders inside them stay text.
func Fill(scope conversation.Scope, text string, t []transcript.Turn) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		path := placeholder.FindStringSubmatch(match)[1]
		name, key, _ := strings.Cut(path, ".")
		if name == "transcript" {
			return "(the transcript above)" // Every prompt starts with it.
		}
		value := selectors[scope][name](t)
		if key != "" {
			value = t[0].Metadata[key]
		}
		shown, isText := value.(string)
		if !isText {
			shown = transcript.JSON(value)
		}
		return transcript.Fence(transcript.Labelled(path, shown))
	})
}
