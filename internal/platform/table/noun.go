package table

import "strings"

// Noun returns a noun in the form that follows the number n.
func Noun(n int, singular string) string {
	switch {
	case n == 1:
		return singular
	case strings.HasSuffix(singular, "ch"):
		return singular + "es"
	}
	return singular + "s"
}
