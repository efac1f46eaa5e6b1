// Package language tells which language a text is in.
package language

import (
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"
)

const (
	// SampleBytes is how much of the start of a text Detect reads.
	SampleBytes = 400
	// An alphabet that languages share says little in fewer letters than this.
	fewestLetters = 20
	// leastConfidence is lower than the library's own, which was set for longer texts than chats.
	leastConfidence = 0.5
)

// candidates are the languages told apart within an alphabet that several share.
// Each further one costs time, and takes short texts from its larger neighbours.
var candidates = whatlanggo.Options{Whitelist: map[whatlanggo.Lang]bool{
	whatlanggo.Eng: true, whatlanggo.Deu: true, whatlanggo.Spa: true, whatlanggo.Fra: true, whatlanggo.Por: true,
	whatlanggo.Ita: true, whatlanggo.Nld: true, whatlanggo.Pol: true, whatlanggo.Tur: true, whatlanggo.Swe: true,
	whatlanggo.Dan: true, whatlanggo.Nob: true, whatlanggo.Fin: true, whatlanggo.Ces: true, whatlanggo.Ron: true,
	whatlanggo.Hun: true, whatlanggo.Ind: true, whatlanggo.Vie: true, whatlanggo.Tgl: true, whatlanggo.Hrv: true,
	whatlanggo.Rus: true, whatlanggo.Ukr: true, whatlanggo.Bul: true,
	whatlanggo.Arb: true, whatlanggo.Pes: true, whatlanggo.Urd: true,
	whatlanggo.Hin: true, whatlanggo.Mar: true, whatlanggo.Heb: true, whatlanggo.Amh: true,
}}

// Detect returns the ISO 639-1 code of the language that text starts in, or "" when unsure.
// It takes a few microseconds where common words or kana settle it, and else up to 300.
func Detect(text string) string {
	sample := strings.ToValidUTF8(text[:min(len(text), SampleBytes)], "")
	var letters, latin, kana, han int
	for _, r := range sample {
		if !unicode.IsLetter(r) {
			continue
		}
		switch letters++; {
		case r < 'ɐ':
			latin++
		case unicode.In(r, unicode.Hiragana, unicode.Katakana):
			kana++
		case unicode.Is(unicode.Han, r):
			han++
		}
	}
	// A character does the work of several letters, so a product's Latin name must not outvote it.
	if characters := kana + han; 4*characters > letters {
		if 10*kana > characters {
			return "ja"
		}
		return "zh"
	}
	if 2*latin >= letters {
		if code := byCommonWords(sample); code != "" || letters < fewestLetters {
			return code
		}
	}
	switch info := whatlanggo.DetectWithOptions(sample, candidates); {
	case info.Confidence <= leastConfidence:
		return ""
	case info.Lang == whatlanggo.Pes:
		return "fa" // the library has no short code for it
	default:
		return info.Lang.Iso6391()
	}
}
