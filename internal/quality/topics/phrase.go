package topics

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	longestPhrase = 12
	// mostlySo is the share of a phrase's conversations that must go on in the same way.
	mostlySo = 0.7
)

// grown is for scripts without spaces, which are read in pairs of characters that
// may span two words. It adds the characters that mostly stand beside the pair.
func (u *usage) grown(members []*Conversation) *usage {
	for u.paired && utf8.RuneCountInString(u.word) < longestPhrase {
		longer, having := map[string]*usage{}, 0
		for _, c := range members {
			before, after, found := strings.Cut(c.Said, u.word)
			if !found {
				continue
			}
			having++
			left, _ := utf8.DecodeLastRuneInString(before)
			right, _ := utf8.DecodeRuneInString(after)
			for phrase, added := range map[string]rune{string(left) + u.word: left, u.word + string(right): right} {
				if unicode.In(added, unicode.Lo, unicode.Lm, unicode.Mn) {
					next := cmp.Or(longer[phrase], &usage{word: phrase, stem: u.stem, paired: true})
					next.conversations, next.sources, longer[phrase] = next.conversations+1, withOtherUser(next.sources, c, severalUsers), next
				}
			}
		}
		maps.DeleteFunc(longer, func(_ string, next *usage) bool {
			return len(next.sources) < severalUsers || float64(next.conversations) < mostlySo*float64(having)
		})
		if len(longer) == 0 {
			break
		}
		u = slices.MaxFunc(slices.Collect(maps.Values(longer)), func(a, b *usage) int {
			return cmp.Or(a.conversations-b.conversations, cmp.Compare(a.word, b.word))
		})
	}
	return u
}
