package transcript

import "strings"

// Texts returns everything in the turn that evidence may be quoted from.
func (t Turn) Texts() []string {
	return append([]string{t.Input, t.Output}, t.Context...)
}

// Find looks for quote in texts.
func Find(quote string, texts []string) (string, bool) {
	for _, text := range texts {
		if strings.Contains(text, quote) {
			return quote, true
		}
	}
	return quote, false
}
