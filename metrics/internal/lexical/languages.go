package lexical

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"

	"github.com/collector-evaluator/collector-evaluator/internal/data/language"
)

const (
	// Auto is the language of a Lexicon that has not seen a text yet, or could
	// not tell its language. The phrases of all languages apply in it.
	Auto = "auto"
	// others stands for every language that has no file of lists.
	others = "others"
	// common is the language whose lists apply in all, since any bot may slip into it.
	common = "english"
)

type stemmer func(*snowballstem.Env) bool

// languages holds each one's ISO 639-1 code and stemmer.
var languages = map[string]struct {
	code string
	stem stemmer
}{
	"arabic":     {"ar", arabic.Stem},
	"danish":     {"da", danish.Stem},
	"dutch":      {"nl", dutch.Stem},
	"english":    {"en", english.Stem},
	"finnish":    {"fi", finnish.Stem},
	"french":     {"fr", french.Stem},
	"german":     {"de", german.Stem},
	"hungarian":  {"hu", hungarian.Stem},
	"irish":      {"ga", irish.Stem},
	"italian":    {"it", italian.Stem},
	"norwegian":  {"nb", norwegian.Stem},
	"portuguese": {"pt", portuguese.Stem},
	"romanian":   {"ro", romanian.Stem},
	"russian":    {"ru", russian.Stem},
	"spanish":    {"es", spanish.Stem},
	"swedish":    {"sv", swedish.Stem},
	"tamil":      {"ta", tamil.Stem},
	"turkish":    {"tr", turkish.Stem},

	// These have no stemmer or stop words of their own, and share those of English.
	"chinese":  {"zh", nil},
	"japanese": {"ja", nil},
	Auto:       {"", nil},
	others:     {"other", nil},
}

// Languages returns what Options.Language may be, in order.
func Languages() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(languages)), func(name string) bool { return name == others })
}

// appliesInAll says whether a file's lists hold whatever the language. Those in a
// script of their own can be taken for no other's, as German "die" can.
func appliesInAll(file string) bool { return file == common || file == "chinese" || file == "japanese" }

type detection struct {
	sample   Key
	language string
}

// detections spares each metric of a conversation from detecting its language again.
var detections [256]atomic.Pointer[detection]

func detect(sample string) string {
	key := keyOf(sample)
	slot := &detections[key%Key(len(detections))]
	if d := slot.Load(); d != nil && d.sample == key {
		return d.language
	}
	code, found := language.Detect(sample), others
	for name, l := range languages {
		if l.code == code {
			found = name
		}
	}
	slot.Store(&detection{key, found})
	return found
}
