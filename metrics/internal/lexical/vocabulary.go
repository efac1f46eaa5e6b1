package lexical

import (
	"sync"
)

// vocabulary is the part of a Lexicon that depends on no phrase list. Lexicons
// share it, so that metrics which read the same messages analyse them once.
type vocabulary struct {
	stem   stemmer
	stop   map[string]bool
	forms  formCache
	recent sync.Pool // of *recentTexts, which the collector drops when idle
}

// vocabularies holds, by language, the one that has only the embedded stop words.
var vocabularies sync.Map

func vocabularyOf(language string, extraStop []string) *vocabulary {
	if languages[language].stem == nil {
		language = common
	}
	v := &vocabulary{stem: languages[language].stem, stop: map[string]bool{}}
	for _, e := range embeddedLists()[Stop] {
		if e.language == language || appliesInAll(e.language) {
			for _, word := range foldedWords(e.pattern) {
				v.stop[word] = true
			}
		}
	}
	for _, word := range extraStop {
		v.stop[word] = true
	}
	if len(extraStop) > 0 {
		return v
	}
	shared, _ := vocabularies.LoadOrStore(language, v)
	return shared.(*vocabulary)
}

// maxRecentBytes of messages are a conversation of some 500 turns.
const maxRecentBytes = 384 << 10

type recentTexts struct {
	texts map[string]Text
	bytes int
}

// recall returns the analysis of s, from read unless it was made a moment ago.
func (v *vocabulary) recall(s string, read func() Text) Text {
	recent, _ := v.recent.Get().(*recentTexts)
	if recent == nil || recent.bytes > maxRecentBytes {
		recent = &recentTexts{texts: map[string]Text{}}
	}
	t, ok := recent.texts[s]
	if !ok {
		if t = read(); len(s) < maxRecentBytes {
			recent.texts[s], recent.bytes = t, recent.bytes+len(s)
		}
	}
	v.recent.Put(recent)
	return t
}
