package lexical

import "iter"

// phrase is a run of folded words, which may be tied to either end of a clause.
type phrase struct {
	words         []string
	opens, closes bool
}

// node is a trie of phrases, keyed by word.
type node struct {
	next    map[Key]*node
	endings []ending
}

type ending struct {
	list          string
	opens, closes bool
}

func (n *node) insert(list string, p phrase) {
	for _, word := range p.words {
		k := keyOf(word)
		if n.next[k] == nil {
			if n.next == nil {
				n.next = map[Key]*node{}
			}
			n.next[k] = &node{}
		}
		n = n.next[k]
	}
	n.endings = append(n.endings, ending{list, p.opens, p.closes})
}

// Match is a phrase of a list, found in a sentence.
type Match struct {
	List string
	// Quote is the phrase as the text has it.
	Quote string
	// From and To are its first word and the one after its last.
	From, To int
}

// Matches yields the phrases in s from left to right. The longest phrase at a
// word hides all that it overlaps, so "no problem" can cancel "problem".
func (s Sentence) Matches() iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for i := 0; i < len(s.Words); i++ {
			if !s.lexicon.firstWords[s.Words[i].Exact%Key(len(s.lexicon.firstWords))] {
				continue
			}
			if list, to := s.longestAt(i); to > i {
				if !yield(Match{list, s.Quote(i, to), i, to}) {
					return
				}
				i = to - 1
			}
		}
	}
}

func (s Sentence) longestAt(from int) (list string, to int) {
	opens := from == 0 || s.Words[from].opensClause
	for n, next := s.lexicon.phrases.next[s.Words[from].Exact], from+1; n != nil; next++ {
		last := next == len(s.Words)
		for _, e := range n.endings {
			if (opens || !e.opens) && (last || s.Words[next].opensClause || !e.closes) {
				list, to = e.list, next
				break
			}
		}
		if last {
			break
		}
		n = n.next[s.Words[next].Exact]
	}
	return list, to
}

// Find returns the first phrase of the list in t, as the text has it, or "".
func (t Text) Find(list string) string {
	for _, s := range t.Sentences {
		if quote := s.Find(list); quote != "" {
			return quote
		}
	}
	return ""
}

// Find returns the first phrase of the list in s, as the text has it, or "".
func (s Sentence) Find(list string) string {
	for m := range s.Matches() {
		if m.List == list {
			return m.Quote
		}
	}
	return ""
}
