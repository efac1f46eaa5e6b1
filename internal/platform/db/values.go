package db

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Column picks one field of every item, as an array for unnest.
func Column[T, V any](items []T, field func(*T) V) []V {
	values := make([]V, len(items))
	for i := range items {
		values[i] = field(&items[i])
	}
	return values
}

// OrNull stores the zero value as NULL.
func OrNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

// OrNone stores an empty list as NULL.
func OrNone[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// ArrayLiteral writes a list as text, since unnest takes no array of arrays. An empty one is NULL.
func ArrayLiteral(list []int64) *string {
	if len(list) == 0 {
		return nil
	}
	return new("{" + strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ",") + "}")
}

// UUID converts one of our ids, which pgx would send as text.
func UUID(id string) pgtype.UUID {
	parsed, err := uuid.Parse(id)
	return pgtype.UUID{Bytes: parsed, Valid: err == nil}
}

// Text replaces what Postgres refuses in text: NUL and invalid UTF-8.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// nulEscapes matches an escaped backslash first, so that the six characters
// \u0000 written out in a text are left alone.
var nulEscapes = strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`)

// JSONB encodes v for a jsonb column; an empty v becomes NULL.
func JSONB(v any) ([]byte, error) {
	encoded, err := json.Marshal(v)
	switch string(encoded) {
	case "", "null", "[]", "{}":
		return nil, err
	}
	if bytes.Contains(encoded, []byte(`\u0000`)) {
		encoded = []byte(nulEscapes.Replace(string(encoded)))
	}
	return encoded, nil
}

// FlagNames returns a non-nil array, so that no flags is not NULL.
func FlagNames(flags []conversation.Flag) []string {
	return Column(flags, func(f *conversation.Flag) string { return string(*f) })
}
