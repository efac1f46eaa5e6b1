package lexical

import (
	"math"
	"slices"
	"strings"
)

// Word is one word of a text.
type Word struct {
	*Form
	start       int32
	opensClause bool
}

func (w Word) end() int { return int(w.start) + len(w.spelling) }

// Sentence is a run of words that ends at a stop or a line break.
type Sentence struct {
	Words    []Word
	Question bool

	source  string
	lexicon *Lexicon
}

// Text is a message, cut into words and sentences.
type Text struct {
	Words     []Word
	Sentences []Sentence
}

// Read analyses all of s.
// Its words and sentences may be shared with other readers, and must not be changed.
func (l *Lexicon) Read(s string) Text {
	t := l.recall(s, func() Text { return l.ReadFirst(s, math.MaxInt) })
	if len(t.Sentences) == 0 || t.Sentences[0].lexicon == l {
		return t
	}
	t.Sentences = slices.Clone(t.Sentences)
	for i := range t.Sentences {
		t.Sentences[i].lexicon = l
	}
	return t
}

// ReadFirst analyses the first limit sentences of s.
func (l *Lexicon) ReadFirst(s string, limit int) Text {
	const bytesPerSentence, wordsPerSentence = 60, 13
	expected := min(limit, len(s)/bytesPerSentence) + 1
	t := Text{Words: make([]Word, 0, expected*wordsPerSentence), Sentences: make([]Sentence, 0, expected)}
	first := 0
	endSentence := func(b boundary) {
		if first < len(t.Words) {
			t.Sentences = append(t.Sentences, Sentence{Words: t.Words[first:], Question: b == questionEnd, source: s, lexicon: l})
			first = len(t.Words)
		}
	}
	endSentence(segment(s, func(start, end int, before boundary) bool {
		if before >= sentenceEnd {
			endSentence(before)
		}
		if len(t.Sentences) == limit || end > math.MaxInt32 {
			return false
		}
		t.Words = append(t.Words, Word{l.form(s[start:end]), int32(start), before != noBoundary})
		return true
	}))
	// Growing has left the earlier sentences on arrays that would else stay alive.
	rest := t.Words
	for i := range t.Sentences {
		n := len(t.Sentences[i].Words)
		t.Sentences[i].Words, rest = rest[:n], rest[n:]
	}
	return t
}

// Quote returns the original text from word i up to word j, which is left out.
func (s Sentence) Quote(i, j int) string { return s.source[s.Words[i].start:s.Words[j-1].end()] }

// String returns the sentence as it was written, without its closing mark.
func (s Sentence) String() string { return s.Quote(0, len(s.Words)) }

// ClauseEnd returns the position after the last word of the clause that word i is in.
func (s Sentence) ClauseEnd(i int) int {
	for i++; i < len(s.Words) && !s.Words[i].opensClause; {
		i++
	}
	return i
}

// Marks returns the question and exclamation marks that close the sentence.
func (s Sentence) Marks() string {
	rest := strings.TrimLeft(s.source[s.Words[len(s.Words)-1].end():], " ")
	return rest[:len(rest)-len(strings.TrimLeft(rest, "?!？！"))]
}

// Spelling returns the word as it was written.
func (f *Form) Spelling() string { return f.spelling }

// Keywords returns the stems of the words that are not stop words.
func (t Text) Keywords() Set {
	s := emptySet(CountKeywords(t.Words))
	for _, w := range t.Words {
		if w.Keyword {
			s.add(w.Stem)
		}
	}
	return s
}

// Ngrams returns every run of n words, folded but not stemmed. It takes over the memory of spent.
func (t Text) Ngrams(n int, spent Set) Set {
	s := spent.emptied(len(t.Words))
	for i := 0; i+n <= len(t.Words); i++ {
		s.add(keyOfRun(t.Words[i : i+n]))
	}
	return s
}

// CountKeywords returns how many of the words are keywords, repeats included.
func CountKeywords(words []Word) int {
	n := 0
	for _, w := range words {
		if w.Keyword {
			n++
		}
	}
	return n
}

// Substance is about how many words with meaning there are: CountKeywords, but
// for scripts read in pairs, where one word makes two or three.
func Substance(words []Word) float64 {
	n := 0.0
	for _, w := range words {
		if w.Keyword && w.Paired {
			n += 0.4
		} else if w.Keyword {
			n++
		}
	}
	return n
}

// Key is equal for texts that differ only in case and punctuation.
func (t Text) Key() Key { return keyOfRun(t.Words) }

func keyOfRun(words []Word) Key {
	var k Key
	for _, w := range words {
		k = k.Then(w.Exact)
	}
	return k
}

// Gist returns the first of the sentences with the most keywords, which makes a
// better quote than an opening such as "Hello". The text must have a word.
func (t Text) Gist() string {
	best, most := 0, 0
	for i, s := range t.Sentences {
		if n := CountKeywords(s.Words); n > most {
			best, most = i, n
		}
	}
	return t.Sentences[best].String()
}

// Asks reports whether any sentence is a question.
func (t Text) Asks() bool {
	return slices.ContainsFunc(t.Sentences, func(s Sentence) bool { return s.Question })
}

const fence = "```"

// Prose returns s without its fenced code blocks, whose words and marks are
// not the writer's own voice. An unclosed fence runs to the end.
func Prose(s string) string {
	if !strings.Contains(s, fence) {
		return s
	}
	var prose strings.Builder
	inCode := false
	for part := range strings.SplitSeq(s, fence) {
		if !inCode {
			prose.WriteString(part)
			prose.WriteByte('\n')
		}
		inCode = !inCode
	}
	return prose.String()
}
