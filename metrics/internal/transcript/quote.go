package transcript

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Texts returns everything in the turn that evidence may be quoted from.
func (t Turn) Texts() []string {
	texts := append([]string{t.Input, t.Output, t.Error, t.SystemPrompt}, t.Sources()...)
	for _, m := range t.Messages {
		texts = append(texts, m.Text)
	}
	if len(t.ToolCalls) > 0 {
		texts = append(texts, callsJSON(t.ToolCalls))
	}
	if len(t.Metadata) > 0 {
		texts = append(texts, JSON(t.Metadata))
	}
	return texts
}

// Sources returns what the reply could draw on: the context and the tools' results.
func (t Turn) Sources() []string {
	sources := slices.Clone(t.Context)
	for _, call := range t.ToolCalls {
		if call.Result != nil {
			sources = append(sources, Decoded(call.Result))
		}
	}
	return sources
}

var leadingLabel = regexp.MustCompile(`^\s*(?:User|Assistant|System|Tool|Context|Metadata|Tool Calls|Error): `)

// Find looks for quote in texts, and returns it as it stands there, so that a
// page can highlight it. Case, spacing, quotation marks and our own escapes may
// differ; words, digits and other punctuation may not.
func Find(quote string, texts []string) (string, bool) {
	for _, text := range texts {
		if strings.Contains(text, quote) {
			return quote, true
		}
	}
	wanted, _ := normalised(leadingLabel.ReplaceAllString(quote, ""))
	if wanted = strings.Trim(wanted, ".…"); wanted == "" {
		return quote, false
	}
	for _, text := range texts {
		have, origins := normalised(text)
		if i := strings.Index(have, wanted); i >= 0 {
			last := origins[i+len(wanted)-1]
			_, size := utf8.DecodeRuneInString(text[last:])
			return text[origins[i] : last+size], true
		}
	}
	return quote, false
}

// normalised returns text less what a copy may change, and for each of its bytes
// the offset of the character that it came from.
func normalised(text string) (string, []int) {
	kept, origins := make([]byte, 0, len(text)), make([]int, 0, len(text))
	for offset, r := range text {
		if unicode.IsSpace(r) || strings.ContainsRune("\"'`‘’“”\\|*", r) {
			continue
		}
		kept = utf8.AppendRune(kept, unicode.ToLower(r))
		for len(origins) < len(kept) {
			origins = append(origins, offset)
		}
	}
	return string(kept), origins
}
