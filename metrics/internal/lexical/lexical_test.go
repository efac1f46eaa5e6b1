package lexical

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

func lexicon(t testing.TB, o Options) *Lexicon {
	t.Helper()
	l, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestWordsAndSentences(t *testing.T) {
	l := lexicon(t, Options{})
	for text, want := range map[string]string{
		"It costs 3.50, OK? Don’t go!":  "it costs 3.50 ok ? dont go .",
		"**Straße** ＡＢＣ snake_case 👍":   "strasse abc snake_case .",
		"cafe\u0301 CAFÉ":               "café café .",
		"one\r\n- two":                  "one . two .",
		"图书馆几点？书":                       "图书 书馆 馆几 几点 ? 书 .",
		"iPhoneのケース":                    "iphone のケ ケー ース .",
		"ขอบคุณ":                        "ขอ อบ บค คุ ุณ .",
		"bad \xff\x00 bytes":            "bad bytes .",
		"\ufeff ?! ... \u200b\u00a0\t ": "",
	} {
		var got []string
		for _, s := range l.Read(text).Sentences {
			for _, w := range s.Words {
				got = append(got, w.Folded)
			}
			got = append(got, map[bool]string{true: "?", false: "."}[s.Question])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q reads as %q, want %q", text, got, want)
		}
	}
}

func TestReadFirst(t *testing.T) {
	text := lexicon(t, Options{}).ReadFirst("One two. Three? Four five", 2)
	if len(text.Words) != 3 || len(text.Sentences) != 2 || text.Sentences[1].String() != "Three" {
		t.Errorf("text = %v", text.Sentences)
	}
}

func TestKeywordsAreStemmedInTheLanguage(t *testing.T) {
	for _, c := range []struct {
		language, a, b string
		want           float64
	}{
		{"", "The customer's refunds", "a refunded customer", 1},
		{"", "red boats", "red cars", 1.0 / 3},
		{"", "the", "the", 0},
		{"", "die Häuser", "dem Haus", 0},
		{"german", "die Häuser", "dem Haus", 1},
		{"", "予約をお願いします", "予約をお願いできますか", 1},
	} {
		l := lexicon(t, Options{Language: c.language})
		if got := l.Read(c.a).Keywords().Jaccard(l.Read(c.b).Keywords()); got != c.want {
			t.Errorf("%+v: overlap is %v", c, got)
		}
	}
}

func TestMatches(t *testing.T) {
	l := lexicon(t, Options{
		Lists: []string{"harmless", "refusal", "insult", "confusion"},
		Extra: map[string][]string{"insult": {"Tin Can (v2)"}, "harmless": {"dumb"}},
	})
	for text, want := range map[string]string{
		"I CANT help, idiot":       "refusal:I CANT help|insult:idiot",
		"I can’t help but smile":   "harmless:I can’t help but",
		"We can't. Help is near":   "",
		"Wait, what? What is that": "confusion:what",
		"You did what?":            "",
		"you tin can v2":           "insult:tin can v2",
		"a dumb terminal":          "harmless:dumb",
		"抱歉，我无法回答":                 "refusal:我无法回答",
	} {
		var got []string
		for _, s := range l.Read(text).Sentences {
			for m := range s.Matches() {
				got = append(got, m.List+":"+m.Quote)
			}
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q matches %q, want %q", text, got, want)
		}
	}
}

func TestListsFollowTheLanguage(t *testing.T) {
	const french, portuguese = "Je ne sais pas, mais vous pouvez essayer", "Você não precisa de mais nada com isso"
	auto := lexicon(t, Options{Lists: []string{"contrast", "refusal"}})
	german := lexicon(t, Options{Language: "german", Lists: []string{"contrast", "refusal"}})
	for _, c := range []struct {
		lexicon          *Lexicon
		text, list, want string
	}{
		{auto, french, "contrast", "mais"},
		{auto, portuguese, "contrast", ""},
		{auto, "mais", "contrast", "mais"}, // too short to tell
		{german, french, "contrast", ""},
		{german, "Sorry, I cannot help", "refusal", "Sorry, I cannot"},
		{german, "Das kann ich Ihnen heute leider nicht sagen", "refusal", "kann ich Ihnen heute leider nicht"},
		{german, "Das kann ich tun, wenn Sie nicht da sind", "refusal", ""}, // a gap stays in its clause
	} {
		if got := c.lexicon.For(c.text).Read(c.text).Find(c.list); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q in %s: found %q, want %q", c.text, c.lexicon.language, got, c.want)
		}
	}
}

func TestClip(t *testing.T) {
	for text, want := range map[string]string{
		"short":                       "short",
		"图书馆周末几点开门":                   "图书\n点开门",
		"one two ```three four five":  "one two \n```\nour five",
		"one two ```three``` and six": "one two \n and six",
	} {
		if got := Clip(text, 16); got != want {
			t.Errorf("Clip(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEveryEmbeddedPhraseIsWellFormed(t *testing.T) {
	for list, entries := range embeddedLists() {
		for _, e := range entries {
			if strings.Count(e.pattern, "(") != strings.Count(e.pattern, ")") {
				t.Errorf("%s, %s: %q has unbalanced brackets", e.language, list, e.pattern)
			}
			for _, p := range expand(e.pattern) {
				if len(p.words) == 0 || p.words[0] == gap || p.words[len(p.words)-1] == gap {
					t.Errorf("%s, %s: %q can be empty, or end in a gap", e.language, list, e.pattern)
				}
			}
		}
		if !slices.ContainsFunc(entries, func(e listEntry) bool { return e.language == common }) {
			t.Errorf("list %q has no English entries: is its name misspelt?", list)
		}
	}
}

func TestDigestFollowsWhatIsKnown(t *testing.T) {
	digests := map[string]bool{}
	all := []Options{
		{}, {Language: "french"}, {Lists: []string{"insult"}},
		{Lists: []string{"insult"}, Extra: map[string][]string{"insult": {"toaster"}}},
		{Lists: []string{"insult"}, Extra: map[string][]string{Stop: {"toaster"}}},
	}
	for _, o := range append(all, Options{Language: Auto}) {
		digests[lexicon(t, o).Digest()] = true
	}
	if len(digests) != len(all) {
		t.Errorf("%d digests for %d different lexicons", len(digests), len(all))
	}
}

func TestBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		`unknown language "elvish"`:  {Language: "elvish"},
		`unknown word list "insult"`: {Extra: map[string][]string{"insult": {"x"}}},
		`"?!" holds no word`:         {Extra: map[string][]string{Stop: {"?!"}}},
	} {
		if _, err := New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %s", err, want)
		}
	}
}

func TestProse(t *testing.T) {
	if got := strings.Fields(Prose("a ```go\nb``` c ```d")); !slices.Equal(got, []string{"a", "c"}) {
		t.Errorf("prose = %q", got)
	}
}

func TestConcurrentReadersOverflowingTheCache(t *testing.T) {
	l := lexicon(t, Options{})
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for i := range len(l.forms) {
				word := fmt.Sprint("w", i)
				if got := l.Read(word).Words[0].Folded; got != word {
					t.Errorf("%q reads as %q", word, got)
					return
				}
			}
		})
	}
	readers.Wait()
}

func FuzzRead(f *testing.F) {
	l := lexicon(f, Options{Lists: slices.Sorted(maps.Keys(embeddedLists()))})
	f.Add("I can't help. 图书馆？ก\u0301ー a'b \xff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range l.Read(text).Sentences {
			for m := range s.Matches() {
				if m.Quote == "" || !strings.Contains(s.String(), m.Quote) {
					t.Errorf("%q is not in %q", m.Quote, s)
				}
			}
		}
	})
}
