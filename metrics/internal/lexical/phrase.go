package lexical

import (
	"iter"
	"slices"
)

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

// trie holds phrases, word by word. Its edges are all in one map, which takes
// a fraction of the memory of one for each node.
type trie struct {
	edges map[Key]*node // by the key of the words that lead there
	// Far faster than the map, these rule out most words as the start of a phrase: by the word,
	// which closerFirstWords does for all lists, and then by the word together with the next.
	firstWords, closerFirstWords, firstPairs filter
}

// filter holds keys, and some others by chance.
type filter [1 << 10]uint64

func (f *filter) add(k Key)      { f[k%Key(len(f))] |= bitOf(k) }
func (f *filter) has(k Key) bool { return f[k%Key(len(f))]&bitOf(k) != 0 }

type node struct {
	// nextWords has one bit set for each word that may follow.
	nextWords uint64
	gapNext   bool
	endings   []ending
}

var gapKey = keyOf(gap)

func bitOf(word Key) uint64 { return 1 << (word >> 58) }

type ending struct {
	*origin
	opens, closes bool
}

// origin is where a phrase is listed.
type origin struct {
	list   string
	file   string // empty if the phrase applies in all languages
	closer bool
}

func (t *trie) insert(from *origin, p phrase) {
	if t.edges == nil {
		t.edges = map[Key]*node{}
	}
	first := keyOf(p.words[0])
	if t.closerFirstWords.add(first); !from.closer {
		t.firstWords.add(first)
	}
	if len(p.words) > 1 && p.words[1] != gap {
		t.firstPairs.add(first.Then(keyOf(p.words[1])))
	} else {
		t.firstPairs.add(first) // any word may follow
	}
	path, n := Key(0), &node{}
	for _, word := range p.words {
		n.nextWords, n.gapNext = n.nextWords|bitOf(keyOf(word)), n.gapNext || word == gap
		if path = path.Then(keyOf(word)); t.edges[path] == nil {
			t.edges[path] = &node{}
		}
		n = t.edges[path]
	}
	n.endings = append(n.endings, ending{from, p.opens, p.closes})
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
func (s Sentence) Matches() iter.Seq[Match] { return s.matches(false) }

// CloserMatches is Matches with the lists of Options.Closer as well.
func (s Sentence) CloserMatches() iter.Seq[Match] { return s.matches(true) }

func (s Sentence) matches(closer bool) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		firstWords := &s.lexicon.firstWords
		if closer {
			firstWords = &s.lexicon.closerFirstWords
		}
		for i := 0; i < len(s.Words); i++ {
			word, pairs := s.Words[i].Exact, &s.lexicon.firstPairs
			if !firstWords.has(word) || !pairs.has(word) && (i+1 == len(s.Words) || !pairs.has(word.Then(s.Words[i+1].Exact))) {
				continue
			}
			m := Match{From: i}
			if s.extend(&m, closer, 0, i); m.To > i {
				if m.Quote = s.Quote(i, m.To); !yield(m) {
					return
				}
				i = m.To - 1
			}
		}
	}
}

// extend makes m the longest phrase that goes on from path with the word at i, if that is longer.
func (s Sentence) extend(m *Match, closer bool, path Key, i int) {
	path = path.Then(s.Words[i].Exact)
	n, next := s.lexicon.edges[path], i+1
	if n == nil {
		return
	}
	for _, e := range n.endings {
		opens, closes := m.From == 0 || s.Words[m.From].opensClause, next == len(s.Words) || s.Words[next].opensClause
		if next > m.To && (closer || !e.closer) && (opens || !e.opens) && (closes || !e.closes) && s.lexicon.applies(e) {
			m.List, m.To = e.list, next
		}
	}
	if next < len(s.Words) && n.nextWords&bitOf(s.Words[next].Exact) != 0 {
		s.extend(m, closer, path, next)
	}
	if !n.gapNext {
		return
	}
	path = path.Then(gapKey)
	for j, afterGap := next, s.lexicon.edges[path]; j < min(len(s.Words), next+longestGap+1) && !s.Words[j].opensClause; j++ {
		if afterGap.nextWords&bitOf(s.Words[j].Exact) != 0 {
			s.extend(m, closer, path, j)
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

// Mentions says whether s has a one-word entry of the list, even within a longer phrase of another.
func (s Sentence) Mentions(list string) bool {
	for _, w := range s.Words {
		if n := s.lexicon.edges[w.Exact]; n != nil && slices.ContainsFunc(n.endings, func(e ending) bool { return e.list == list && s.lexicon.applies(e) }) {
			return true
		}
	}
	return false
}

func (l *Lexicon) applies(e ending) bool {
	return e.file == "" || e.file == l.file || l.language == Auto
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
