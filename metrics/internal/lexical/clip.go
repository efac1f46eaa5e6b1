package lexical

import (
	"strings"
	"unicode/utf8"
)

// Head returns the whole characters in the first limit bytes of s.
func Head(s string, limit int) string { return s[:characterStart(s, limit)] }

// Clip returns s if it fits in limit bytes, and else its first and last half
// of that on lines of their own. Code in the second half stays within its fence.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	from, to := characterStart(s, limit/2), characterStart(s, len(s)-limit/2)
	joint := "\n"
	if strings.Count(s[from:to], fence)%2 == 1 {
		joint += fence + "\n"
	}
	return s[:from] + joint + s[to:]
}

// characterStart moves an offset back to where its character begins.
func characterStart(s string, at int) int {
	if at >= len(s) {
		return len(s)
	}
	for least := max(0, at-utf8.UTFMax); at > least && !utf8.RuneStart(s[at]); {
		at--
	}
	return at
}
