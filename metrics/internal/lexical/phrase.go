package lexical

import "iter"

const (
	// gap, among a phrase's words, stands for up to longestGap others of the same clause.
	gap        = "*"
	longestGap = 6
)

// phrase is a run of folded words, which may be tied to either end of a clause.
type phrase struct {
	words         []string
	opens, closes bool
}

// node is a trie of phrases, keyed by word.
type node struct {
	next     map[Key]*node
	afterGap *node
	endings  []ending
}

type ending struct {
	list          string
	file          string // empty if the phrase applies in all languages
	opens, closes bool
}

func (n *node) insert(list, file string, p phrase) {
	if appliesInAll(file) {
		file = ""
	}
	for _, word := range p.words {
		if word == gap {
			if n.afterGap == nil {
				n.afterGap = &node{}
			}
			n = n.afterGap
			continue
		}
		k := keyOf(word)
		if n.next[k] == nil {
			if n.next == nil {
				n.next = map[Key]*node{}
			}
			n.next[k] = &node{}
		}
		n = n.next[k]
	}
	n.endings = append(n.endings, ending{list, file, p.opens, p.closes})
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
			m := Match{From: i}
			if s.extend(&m, &s.lexicon.phrases, i); m.To > i {
				if m.Quote = s.Quote(i, m.To); !yield(m) {
					return
				}
				i = m.To - 1
			}
		}
	}
}

// extend makes m the longest phrase that goes on from n with the word at i, if that is longer.
func (s Sentence) extend(m *Match, n *node, i int) {
	if n = n.next[s.Words[i].Exact]; n == nil {
		return
	}
	next, l := i+1, s.lexicon
	opens, closes := m.From == 0 || s.Words[m.From].opensClause, next == len(s.Words) || s.Words[next].opensClause
	for _, e := range n.endings {
		if next > m.To && (opens || !e.opens) && (closes || !e.closes) && (e.file == "" || e.file == l.file || l.language == Auto) {
			m.List, m.To = e.list, next
		}
	}
	if next < len(s.Words) {
		s.extend(m, n, next)
	}
	if n.afterGap != nil {
		for j := next; j < min(len(s.Words), next+longestGap+1) && !s.Words[j].opensClause; j++ {
			s.extend(m, n.afterGap, j)
		}
	}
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
