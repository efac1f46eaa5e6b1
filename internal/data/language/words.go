package language

import (
	"strings"
	"unicode"
)

// commonWords are frequent in chats in one language and rare in its neighbours. Counting
// them is some fifty times cheaper than the library's trigrams, and surer on a short text.
var commonWords = [...]struct{ code, words string }{
	{"en", `the you your and that this with what how can could would please thanks thank it my not does did are
		have has been from there they about when where why which need want hello sorry yes should but our`},
	{"de", `ich nicht und ist sie ein eine einen mein meine meinen ihre ihr ihnen ihren das mit für auf wie wir bitte
		danke kann können habe haben wird wurde auch noch zu bei mir mich nein leider oder aber sind`},
	{"es", `el los las y una mis puedo puede puedes quiero necesito gracias hola cómo qué cuándo dónde pero muy tengo
		tiene sí usted esto eso hay más siento estoy ya ayuda cuenta lamento fue hoy`},
	{"fr", `je vous votre vos est pas une pour avec dans mon mes nous sur ce cette merci bonjour peux suis été
		avez pouvez oui mais qui au aux très ça j qu être sont`},
	{"pt", `não você uma meu minha sua seu com em é obrigado obrigada olá quero preciso isso foi tenho muito
		pode ao já são também estou sim ajudar mas pelo pela`},
	{"it", `il non che è di per sono mio mia tuo grazie ciao ho della questo questa può puoi vorrei gli anche più
		nel alla stato buongiorno dispiace cosa perché già`},
}

var languageOfWord = func() map[string]int {
	index := map[string]int{}
	for i, l := range commonWords {
		for word := range strings.FieldsSeq(l.words) {
			index[word] = i
		}
	}
	return index
}()

// byCommonWords returns the language whose common words clearly lead in the sample, if any.
func byCommonWords(sample string) string {
	var (
		votes            [len(commonWords)]int
		first            [len(commonWords)]string
		varied           [len(commonWords)]bool // one word, however often, may be a neighbour's too
		words, all, best int
	)
	for word := range strings.FieldsFuncSeq(strings.ToLower(sample), func(r rune) bool { return !unicode.IsLetter(r) }) {
		words++
		i, ok := languageOfWord[word]
		if !ok {
			continue
		}
		if votes[i] == 0 {
			first[i] = word
		}
		varied[i] = varied[i] || word != first[i]
		all++
		if votes[i]++; votes[i] > votes[best] {
			best = i
		}
	}
	if !varied[best] || 4*votes[best] < 3*all || 10*votes[best] < words {
		return ""
	}
	return commonWords[best].code
}
