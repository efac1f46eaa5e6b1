// Package ids derives the ids and hashes that are stored. What users have
// stored depends on both functions, so neither can ever change.
package ids

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/google/uuid"
)

// Derive returns the UUID that the given parts always give.
func Derive(parts ...string) string {
	return uuid.NewHash(sha256.New(), uuid.Nil, []byte(strings.Join(parts, "\x00")), 8).String()
}

// Hash returns 64 stable bits for the given parts.
func Hash(parts ...string) int64 {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
