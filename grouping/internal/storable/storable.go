// Package storable makes values fit for Postgres text and jsonb columns.
package storable

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// maxID is the length in bytes past which an id is shortened, so that an index
// can hold it.
const maxID = 512

// Repairer replaces NUL and invalid UTF-8, and remembers whether it had to.
type Repairer struct{ Repaired bool }

// Text returns text with U+FFFD for what a database would refuse.
func (r *Repairer) Text(text string) string {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return text
	}
	r.Repaired = true
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// ID is Text for a value that is indexed. A long one ends in a hash of the
// whole, so distinct ids stay distinct.
func (r *Repairer) ID(id string) string {
	if id = r.Text(id); len(id) <= maxID {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	suffix := "#" + hex.EncodeToString(sum[:16])
	return strings.ToValidUTF8(id[:maxID-len(suffix)], "") + suffix
}

// JSON encodes v. It returns nil for a missing value.
func (r *Repairer) JSON(v literal.Value) json.RawMessage {
	if v.Kind == literal.Missing {
		return nil
	}
	return v.JSON(r.Text)
}

// Map converts an object's members to plain Go values. It returns nil for an
// empty object and for anything else.
func (r *Repairer) Map(v literal.Value) map[string]any {
	if v.Kind != literal.Object || len(v.Items) == 0 {
		return nil
	}
	return r.value(v).(map[string]any)
}

func (r *Repairer) value(v literal.Value) any {
	switch v.Kind {
	case literal.Bool:
		return v.Text == "true"
	case literal.Number:
		if n, err := strconv.ParseInt(v.Text, 10, 64); err == nil {
			return n
		}
		if f, ok := v.Float(); ok {
			return f
		}
		r.Repaired = true
		return v.Text
	case literal.String:
		return r.Text(v.Text)
	case literal.Array:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = r.value(item)
		}
		return items
	case literal.Object:
		members := make(map[string]any, len(v.Items))
		for _, member := range v.Items {
			members[r.Text(member.Key)] = r.value(member)
		}
		return members
	default:
		return nil
	}
}
