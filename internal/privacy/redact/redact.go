// Package redact replaces personal data and secrets with placeholders.
//
// The built-in detectors share one pass over a text and use no regular
// expressions. JSON is read through its escapes, to any usual depth, and only
// the bytes of what was found are rewritten.
package redact

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
)

// The kinds of data that are detected without a pattern.
const (
	Email  = "email"
	Phone  = "phone"
	Card   = "card"
	Secret = "secret"
)

// Kinds lists them.
var Kinds = []string{Email, Phone, Card, Secret}

// Settings say what a Redactor removes.
type Settings struct {
	Kinds    []string
	Patterns []Pattern
	// Key makes placeholders that cannot be checked against a guess. Without
	// one, they are stable only for the life of the Redactor.
	Key []byte
	// IDs are the attributes to leave alone or, where members are listed, those members of them.
	IDs map[string][]string
}

// Redactor is safe for concurrent use. A nil one changes nothing.
type Redactor struct {
	email, phone, card, secret bool

	patterns []Pattern
	key      []byte
	ids      map[string][]string
}

// New returns a Redactor.
func New(s Settings) *Redactor {
	has := func(kind string) bool { return slices.Contains(s.Kinds, kind) }
	if len(s.Key) == 0 {
		s.Key = []byte(rand.Text())
	}
	return &Redactor{has(Email), has(Phone), has(Card), has(Secret), s.Patterns, s.Key, s.IDs}
}

// Text returns text with placeholders. If it was valid JSON it still is.
func (r *Redactor) Text(text string) string {
	if r == nil {
		return text
	}
	return r.field(text, place{})
}

// place is where a text stands.
type place struct {
	// name is its attribute's or member's, which may say what it holds.
	name string
	// keep names the members to leave alone, if it is a JSON object.
	keep []string
	// depth counts the JSON strings around it.
	depth int
}

// edit replaces text[start:end].
type edit struct {
	start, end int
	with       string
}

func (r *Redactor) field(text string, at place) string {
	edits := r.find(text, at)
	if len(edits) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, e := range edits {
		out.WriteString(text[done:e.start])
		out.WriteString(e.with)
		done = e.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// find returns the edits of a text, in order and apart.
func (r *Redactor) find(text string, at place) []edit {
	if text == "" {
		return nil
	}
	var edits []edit
	if at.depth < maxDepth && opensJSON(text) {
		var isJSON bool
		if edits, isJSON = r.findInJSON(text, at); isJSON {
			return edits
		}
	}
	if r.secret && namesSecret(at.name) {
		return []edit{{0, len(text), r.placeholder(Secret, text)}}
	}
	s := scan{Redactor: r, text: text, name: at.name, edits: edits}
	s.builtIn()
	s.custom()
	return merge(s.edits)
}

// merge orders edits, and lets the first of those that overlap cover them all.
func merge(edits []edit) []edit {
	if len(edits) < 2 {
		return edits
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	merged := edits[:1]
	for _, e := range edits[1:] {
		if last := &merged[len(merged)-1]; e.start < last.end {
			last.end = max(last.end, e.end)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

// placeholder has no digits, so that it never looks like a number to redact,
// and 47 bits, so that two users whose ids are addresses are not confused.
func (r *Redactor) placeholder(kind, value string) string {
	mac := hmac.New(sha256.New, r.key)
	mac.Write([]byte(kind + "\x00" + value))
	tag := mac.Sum(nil)[:10]
	for i, b := range tag {
		tag[i] = 'a' + b%26
	}
	return "[" + strings.ToUpper(kind) + "_" + string(tag) + "]"
}
