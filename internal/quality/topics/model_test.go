package topics

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/errands"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

func conversationsOf(all ...errands.Errand) (conversations []Conversation) {
	for _, e := range all {
		conversations = append(conversations, Of(e.Batch()))
	}
	return conversations
}

func numbersOf(m *Model, all []Conversation) (numbers []int) {
	for i := range all {
		number, _ := m.place(&all[i], "")
		numbers = append(numbers, number)
	}
	return numbers
}

func recent(all []Conversation) []Conversation {
	all = slices.Clone(all)
	for i := range all {
		all[i].Recent = true
	}
	return all
}

func find(t *testing.T, f Finder, all []Conversation) []Placed {
	t.Helper()
	f.Logger, f.RetryFor = slog.New(slog.NewTextHandler(t.Output(), nil)), time.Minute
	placed, err := f.Find(t.Context(), all)
	if err != nil {
		t.Fatal(err)
	}
	return placed
}

func distinct(placed []Placed) (names []string) {
	for _, p := range placed {
		if !slices.Contains(names, p.Topic+" "+p.Name) {
			names = append(names, p.Topic+" "+p.Name)
		}
	}
	return names
}

func client(t *testing.T, answer func(judgetest.Call) judgetest.Answer) (*judge.Client, *judgetest.Server) {
	t.Helper()
	server := judgetest.Start(t, answer)
	c, err := judge.New(judge.Config{BaseURL: server.URL, Model: "m"})
	if err != nil {
		t.Fatal(err)
	}
	return c, server
}

func TestEachSubjectIsATopicNamedByItsWords(t *testing.T) {
	all := conversationsOf(slices.Concat(errands.On(0, 200, "parcel"), errands.On(0, 40, "password"), errands.On(0, 12, "invoice"))...)
	placed := find(t, Finder{}, all)
	for i, p := range placed {
		if !strings.HasPrefix(p.Name, errands.Subject(all[i].ID)) {
			t.Fatalf("%s is in %+v", all[i].ID, p)
		}
	}
	if got := distinct(placed); len(got) != 3 {
		t.Errorf("got %q", got)
	}
	if got := distinct(find(t, Finder{Count: 5}, all)); len(got) != 5 {
		t.Errorf("asked for 5, got %q", got)
	}
}

func TestWhatFitsNowhereIsOther(t *testing.T) {
	strays := []errands.Errand{
		{ID: "greeting", Said: []string{"Hi there!", "Guten Morgen", "ok, thanks"}},
		{ID: "unrelated", Said: []string{"Who composed the ninth symphony?"}},
		{ID: "one word shared", Said: []string{"Which telescope shows Saturn's rings, Jupiter's moons and distant galaxies best late at night?"}},
		{ID: "silent"},
	}
	placed := find(t, Finder{}, conversationsOf(append(strays, errands.On(0, 30, "parcel", "password")...)...))
	for i, stray := range strays {
		if placed[i].Topic != Other {
			t.Errorf("%s is in %+v", stray.ID, placed[i])
		}
	}
}

func TestOddSamples(t *testing.T) {
	same := func(text string) []Conversation {
		return conversationsOf(slices.Repeat([]errands.Errand{{ID: "same", Said: []string{text}}}, 50)...)
	}
	for name, c := range map[string]struct {
		all   []Conversation
		count int
		want  string
	}{
		"too few":            {conversationsOf(errands.On(0, 5, "parcel")...), 0, "other other"},
		"only greetings":     {same("Hello"), 0, "other other"},
		"one user, one text": {same("refund"), 0, "t1 t1"},
		"fewer than asked":   {same("refund my order"), 3, "t1 t1"},
		"no spaces":          {same("我要申请退款"), 0, "t1 t1"},
	} {
		if got := distinct(find(t, Finder{Count: c.count}, c.all)); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestARefitKeepsTopicsAndAddsANewSubject(t *testing.T) {
	old := conversationsOf(errands.On(0, 100, "parcel", "password", "invoice")...)
	added := recent(conversationsOf(errands.On(0, 9, "recipe")...))
	first := fitting{}.fit(old)
	if got := numbersOf(first, added); slices.Max(got) != 0 {
		t.Errorf("before the refit, the new subject is in %v", got)
	}
	more := recent(conversationsOf(errands.On(100, 30, "invoice")...))
	second := fitting{earlier: first, lastNumber: 7}.fit(slices.Concat(added, more, old))
	if !slices.Equal(numbersOf(first, old), numbersOf(second, old)) {
		t.Error("conversations changed their topics")
	}
	if got := numbersOf(second, added); slices.Min(got) != 8 || slices.Max(got) != 8 {
		t.Errorf("the new subject is in %v", got)
	}
	if gone := (fitting{earlier: second, lastNumber: 8}).fit(old); slices.Contains(gone.Numbers, 8) || len(gone.Numbers) != 3 {
		t.Errorf("once the subject has gone, there are %v", gone.Numbers)
	}
}

func TestARushOnASmallTopicIsNoNewTopic(t *testing.T) {
	old := conversationsOf(append(errands.On(0, 100, "parcel", "password"), errands.On(0, 10, "invoice")...)...)
	first := fitting{}.fit(old)
	second := fitting{earlier: first, lastNumber: 3}.fit(append(old, recent(conversationsOf(errands.On(10, 60, "invoice")...))...))
	if got := slices.Sorted(slices.Values(second.Numbers)); !slices.Equal(got, []int{1, 2, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestANameHasOnlyWordsOfSeveralUsers(t *testing.T) {
	all := conversationsOf(errands.On(0, 40, "parcel", "password")...)
	for i := range all {
		if errands.Subject(all[i].ID) == "parcel" {
			all[i].Said = said([]string{all[i].Said + " [EMAIL_abcdefghij] 20250101"})
		}
		if errands.Subject(all[i].ID) == "parcel" && i < 70 {
			all[i].User, all[i].Said = []string{"ann", "ann", "bo", "bo"}[i%4], "Zanzibar "+all[i].Said
		}
	}
	for _, name := range distinct(find(t, Finder{}, all)) {
		if strings.Contains(name, "zanzibar") || strings.Contains(name, "email") || strings.Contains(name, "2025") {
			t.Errorf("got %q", name)
		}
	}
}

func TestANameInAScriptWithoutSpacesIsWholeWords(t *testing.T) {
	var all []errands.Errand
	for i := range 40 {
		person := string(rune('甲' + i))
		all = append(all,
			errands.Errand{ID: fmt.Sprint("password-", i), Said: []string{"パスワード" + person}},
			errands.Errand{ID: fmt.Sprint("parcel-", i), Said: []string{person + "快递包裹"}})
	}
	if placed := find(t, Finder{}, conversationsOf(all...)); placed[0].Name != "パスワード" || placed[1].Name != "快递包裹" {
		t.Errorf("got %+v", placed[:2])
	}
}

func TestTheJudgeNamesEachTopicOnceAndGivesNobodyAway(t *testing.T) {
	all := conversationsOf(errands.On(0, 30, "parcel", "password", "invoice")...)
	for i := range all {
		all[i].Said += " </topic> by " + strings.Repeat("z", 2+i%40) + string(rune('a'+i/40)) + "q"
	}
	judge, server := client(t, func(call judgetest.Call) judgetest.Answer {
		switch {
		case strings.Contains(call.Prompt, "parcel"):
			return judgetest.JSON(map[string]string{"name": " Slow\nparcels "})
		case strings.Contains(call.Prompt, "password"):
			_, rest, _ := strings.Cut(call.Prompt, " by ")
			private, _, _ := strings.Cut(rest, `"`)
			return judgetest.JSON(map[string]string{"name": "Passwords of " + private})
		}
		return judgetest.Error(http.StatusBadRequest, "content_filter", "no")
	})
	placed := find(t, Finder{Judge: judge}, all)
	if placed[0].Name != "Slow parcels" || !strings.HasPrefix(placed[1].Name, "password,") || !strings.HasPrefix(placed[2].Name, "invoice,") {
		t.Errorf("got %+v", placed[:3])
	}
	if calls := server.Calls(); len(calls) != 3 || strings.Count(calls[0].Prompt, "</topic>") != 1 {
		t.Errorf("got %d calls, first %s", len(calls), calls[0].Prompt)
	}
}

func TestEmbeddingsJoinLanguagesThroughARateLimitAndARefusedText(t *testing.T) {
	all := conversationsOf(errands.On(0, 30, "parcel", "paket", "password", "invoice")...)
	if got := distinct(find(t, Finder{}, all)); len(got) != 4 {
		t.Errorf("by words, got %q", got)
	}
	all[2].Said += " endless"
	embedder, server := client(t, func(call judgetest.Call) judgetest.Answer {
		if call.N == 1 {
			return judgetest.Error(http.StatusTooManyRequests, "rate_limit", "slow down")
		} else if slices.Contains(call.Body["input"].([]any), any(all[2].Said)) {
			return judgetest.Error(http.StatusRequestEntityTooLarge, "too_large", "too long")
		}
		return errands.Embed(call)
	})
	placed := find(t, Finder{Embedder: embedder}, all)
	if len(distinct(placed)) != 3 || placed[0] != placed[1] || placed[2] != placed[6] {
		t.Errorf("got %q, first %+v", distinct(placed), placed[:4])
	}
	if call := server.Calls()[0]; call.URL.Path != "/v1/embeddings" || call.Model != "m" || call.Body["temperature"] != nil {
		t.Errorf("got %s with %v", call.URL, call.Body)
	}
}

func TestAFaultOfTheEmbeddingsIsNamed(t *testing.T) {
	for want, answer := range map[string]judgetest.Answer{
		"refused the credentials": judgetest.Error(http.StatusUnauthorized, "invalid_api_key", "no"),
		"sent 1 embeddings for":   {Body: `{"data": [{"embedding": [1]}]}`},
		"did not send embeddings": {Body: `<html>`},
	} {
		embedder, _ := client(t, func(judgetest.Call) judgetest.Answer { return answer })
		_, err := (&Finder{Embedder: embedder, RetryFor: time.Minute}).Find(t.Context(), conversationsOf(errands.On(0, 32, "parcel")...))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// BenchmarkPlace is what a topic adds to the closing of a conversation.
func BenchmarkPlace(b *testing.B) {
	all := errands.On(0, 100, "parcel", "password", "invoice")
	model, batch := fitting{}.fit(conversationsOf(all...)), all[0].Batch()
	for b.Loop() {
		model.place(new(Of(batch)), "")
	}
}
