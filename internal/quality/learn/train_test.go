package learn

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/outcomes"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func examplesOf(chats []outcomes.Chat) (examples []Example) {
	for _, c := range chats {
		examples = append(examples, Example{Batch: c.Batch, Label: map[bool]float64{true: 1}[c.Solved]})
	}
	return examples
}

func tryTraining(t testing.TB, examples []Example) (*model.Model, *Report, error) {
	set := must(NewSet(Target{Source: model.Source{Label: "solved"}}, nil))
	for _, e := range examples {
		set.Add(t.Context(), e)
	}
	return set.Train(t.Context())
}

func train(t testing.TB, examples []Example) (*model.Model, *Report) {
	t.Helper()
	m, report, err := tryTraining(t, examples)
	if err != nil {
		t.Fatal(err)
	}
	return m, report
}

// metricOf goes by way of a file, as a user's model does.
func metricOf(t testing.TB, m *model.Model) metrics.Metric {
	path := filepath.Join(t.TempDir(), "m.model")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	return must(metrics.New(map[string]any{"type": "learned", "file": path}, metrics.Env{}))
}

func result(t testing.TB, m metrics.Metric, b conversation.Batch) conversation.Result {
	t.Helper()
	r := must(metrics.Evaluate(t.Context(), m, b))[0]
	if r.Score == nil {
		t.Fatalf("no score: %s", r.Reason)
	}
	return r
}

func TestItLearnsInAnyScriptAndQuotesWhy(t *testing.T) {
	for name, language := range map[string]outcomes.Language{"English": outcomes.English, "Russian": outcomes.Russian, "Japanese": outcomes.Japanese, "Thai": outcomes.Thai} {
		t.Run(name, func(t *testing.T) {
			m, report := train(t, examplesOf(language.Chats(1, 300)))
			if !report.BeatsChance || report.Agreement.Value < 0.85 {
				t.Fatalf("got %v", report.Agreement)
			}
			metric, unseen := metricOf(t, m), language.Chats(2, 400)
			var gaps [2]float64
			quoted, unfamiliar := 0, 0
			for _, e := range examplesOf(unseen) {
				r := result(t, metric, e.Batch)
				gaps[int(math.Round(*r.Score))] += (*r.Score - e.Label) / float64(len(unseen))
				if strings.Contains(r.Reason, string([]rune(language.Good)[:2])) || strings.Contains(r.Reason, string([]rune(language.Bad)[:2])) {
					quoted++
				}
				if r.Details["unfamiliar"] == true {
					unfamiliar++
				}
				for _, v := range r.Details["verdicts"].([]metrics.Verdict) {
					if turn := e.Turns[v.Turn-1]; !strings.Contains(turn.Input+"\n"+turn.Output, v.Quote) {
						t.Fatalf("%q is not in turn %d", v.Quote, v.Turn)
					}
				}
			}
			if miss := math.Abs(gaps[0]) + math.Abs(gaps[1]); miss > 0.06 || quoted < 340 || unfamiliar > 8 {
				t.Errorf("of 400, calibrated to within %.3f, %d quote the telling word and %d are unfamiliar", miss, quoted, unfamiliar)
			}
			foreign := conversation.Batch{Turns: []conversation.Turn{{Input: "Wo bleibt meine Bestellung?", Output: "Sie kommt morgen früh."}}}
			if r := result(t, metric, foreign); r.Details["unfamiliar"] != true || r.Details["doubt"] != 1.0 || !strings.HasPrefix(r.Reason, "Unlike") {
				t.Errorf("another language gave %+v", r)
			}
		})
	}
}

func TestTheSameExamplesGiveTheSameFileWithNoneOfTheirWords(t *testing.T) {
	examples := examplesOf(outcomes.English.Chats(1, 80))
	first, _ := train(t, examples)
	slices.Reverse(examples)
	second, _ := train(t, examples)
	if !bytes.Equal(first.Encode(), second.Encode()) {
		t.Error("the order of the examples changed the model")
	}
	plain := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(first.Encode())))))
	for _, word := range append(outcomes.English.Filler, outcomes.English.Good, "chat-1") {
		if bytes.Contains(plain, []byte(word)) {
			t.Errorf("the model holds %q", word)
		}
	}
}

func TestWordsOfOneUserStayOut(t *testing.T) {
	examples := examplesOf(outcomes.English.Chats(1, 60))
	for i := range 5 {
		examples[i].UserID = "one"
	}
	without, _ := train(t, examples)
	for i := range 5 {
		examples[i].Turns[0].Input += " zanzibar quince"
	}
	if with, _ := train(t, examples); !slices.Equal(with.Keys, without.Keys) {
		t.Errorf("the vocabulary went from %d to %d", len(without.Keys), len(with.Keys))
	}
}

func TestAUsersHabitsAreNotTakenForSkill(t *testing.T) {
	examples, random := examplesOf(outcomes.English.Chats(1, 200)), rand.New(rand.NewPCG(1, 1))
	moods := random.Perm(20)
	for i := range examples {
		examples[i].Label = float64(moods[i%20] % 2)
		examples[i].Turns[0].Input = fmt.Sprintf("regards from %c%[1]cx", 'a'+i%20)
	}
	if _, report := train(t, examples); report.Agreement.Value < 0.9 {
		t.Errorf("without users, the signatures should leak, and got %v", report.Agreement)
	}
	for i := range examples {
		examples[i].UserID = fmt.Sprint(i % 20)
	}
	if _, report := train(t, examples); report.BeatsChance || report.Groups != 20 || report.Decide(false) != AtChance {
		t.Errorf("with users, got %+v, %v", report, report.Agreement)
	}
	for i := range examples {
		examples[i].UserID = "anonymous"
	}
	if _, report := train(t, examples); !report.UsersSplit {
		t.Error("one id for all was taken for a user")
	}
}

func TestRandomLabelsSeldomPassForSkill(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains a hundred models")
	}
	const trials = 100
	passed := 0
	for trial := range uint64(trials) {
		examples, random := examplesOf(outcomes.English.Chats(trial, 80)), rand.New(rand.NewPCG(trial, 1))
		for i := range examples {
			examples[i].Label = float64(random.IntN(2))
		}
		if _, report := train(t, examples); report.BeatsChance {
			passed++
		}
	}
	if t.Logf("%d of %d passed", passed, trials); passed > 8 {
		t.Fail()
	}
}

func TestAnExampleIsScoredByTheFoldThatLeftItOut(t *testing.T) {
	examples, random := examplesOf(outcomes.English.Chats(1, 150)), rand.New(rand.NewPCG(1, 1))
	for i := range examples {
		examples[i].Label = float64(random.IntN(2))
	}
	m, _ := train(t, examples)
	metric, right, rightIfSeen := metricOf(t, m), 0, 0
	for _, e := range examples {
		if r := result(t, metric, e.Batch); r.Details["held_out"] != true {
			t.Fatalf("got %+v", r)
		} else if math.Round(*r.Score) == e.Label {
			right++
		}
		if e.ConversationID += "-again"; math.Round(*result(t, metric, e.Batch).Score) == e.Label {
			rightIfSeen++
		}
	}
	if right > 95 || rightIfSeen < 120 {
		t.Errorf("of 150 random labels it tells %d, and %d under other ids", right, rightIfSeen)
	}
}

func TestTheLastMessageCountsApart(t *testing.T) {
	examples := examplesOf(outcomes.English.Chats(1, 100))
	for _, e := range examples {
		e.Turns[int(e.Label)].Output, e.Turns[1-int(e.Label)].Output = "it runs", "it stalls"
	}
	if _, report := train(t, examples); report.Agreement.Value < 0.99 {
		t.Errorf("got %v", report.Agreement)
	}
}

func TestToolResultsCountInAnyOrderOfKeys(t *testing.T) {
	examples := examplesOf(outcomes.English.Chats(1, 100))
	withResult := func(b conversation.Batch, result string) conversation.Batch {
		b.Turns = []conversation.Turn{{Input: b.Turns[0].Input, Output: b.Turns[0].Output, ToolCalls: []conversation.ToolCall{{Name: "pay", Result: json.RawMessage(result)}}}}
		return b
	}
	for i, e := range examples {
		examples[i].Batch = withResult(e.Batch, fmt.Sprintf(`{"paid":%v,"held":%v}`, e.Label == 1, e.Label == 0))
	}
	m, _ := train(t, examples)
	metric, unseen := metricOf(t, m), outcomes.English.Chats(2, 1)[0].Batch
	a, b := result(t, metric, withResult(unseen, `{"paid":true,"held":false}`)), result(t, metric, withResult(unseen, `{"held": false, "paid": true}`))
	if *a.Score != *b.Score || *a.Score < 0.9 {
		t.Errorf("got %v and %v", *a.Score, *b.Score)
	}
}

func TestAnExampleWeighsByItsChance(t *testing.T) {
	all := outcomes.English.Chats(1, 1200)
	var sample []Example
	for i, e := range examplesOf(all) {
		if e.Chance = 1 - 0.875*e.Label; e.Label == 0 || i%8 == 0 {
			sample = append(sample, e)
		}
	}
	m, _ := train(t, sample)
	metric, unseen, mean := metricOf(t, m), outcomes.English.Chats(2, 600), 0.0
	for _, c := range unseen {
		mean += *result(t, metric, c.Batch).Score / float64(len(unseen))
	}
	if truth := outcomes.Share(unseen); math.Abs(mean-truth) > 0.05 {
		t.Errorf("from a sample that is a fifth solved, the mean is %.2f, not %.2f", mean, truth)
	}
}

func TestAScaleBecomesZeroToOne(t *testing.T) {
	examples := examplesOf(outcomes.English.Chats(1, 120))
	for i := range examples {
		examples[i].Label = 1 + 3*examples[i].Label + float64(i%2)
	}
	m, report := train(t, examples)
	if r := result(t, metricOf(t, m), examples[0].Batch); report.Statistic != "spearman" || m.Low != 1 || m.High != 5 || !strings.HasPrefix(r.Reason, "Expects solved to be about") {
		t.Errorf("got %+v and %q", report, r.Reason)
	}
}

func TestTooFewLabelsAreRefusedWithHowManyMore(t *testing.T) {
	for _, c := range []struct {
		yes, no int
		want    string
	}{
		{0, 0, "needs 30 more"}, {10, 8, "needs 12 more"}, {20, 1, "needs 9 more, 4 of them with another value than 1"},
		{28, 0, "needs 5 more with another value. If bad conversations are rare, a review queue"}, {2, 60, "60 are 0, and training needs 3 more with another value"},
	} {
		examples := examplesOf(outcomes.English.Chats(1, c.yes+c.no))
		for i := range examples {
			examples[i].Label = map[bool]float64{true: 1}[i < c.yes]
		}
		_, _, err := tryTraining(t, examples)
		if _, few := errors.AsType[*TooFewError](err); !few || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d and %d: got %v, want %q", c.yes, c.no, err, c.want)
		}
	}
}

func TestAModelOutlastsAChangeOfTheHeuristics(t *testing.T) {
	m, _ := train(t, examplesOf(outcomes.English.Chats(1, 200)))
	earlier := *m
	earlier.Heuristics = slices.Clone(m.Heuristics)
	earlier.Heuristics[0].Version = "of an earlier release"
	// With these weights in play, no score could be near the others.
	earlier.Full.Bias += 100
	now, then := metricOf(t, m), metricOf(t, must(model.New(earlier)))
	for _, c := range outcomes.English.Chats(2, 20) {
		if a, b := result(t, now, c.Batch), result(t, then, c.Batch); math.Abs(*a.Score-*b.Score) > 0.15 || b.Details["without_heuristics"] != true || a.Details["without_heuristics"] != nil {
			t.Fatalf("got %+v and %+v", a, b)
		}
	}
}

// The file was written in format 1, and must give these scores for good. Do not write it again.
func TestAStoredModelKeepsItsMeaning(t *testing.T) {
	var want []struct {
		conversation.Batch
		Score float64
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/format1.json")), &want); err != nil || len(want) == 0 {
		t.Fatal(err)
	}
	metric := must(metrics.New(map[string]any{"type": "learned", "file": "testdata/format1.model"}, metrics.Env{}))
	for _, w := range want {
		if r := result(t, metric, w.Batch); math.Abs(*r.Score-w.Score) > 2e-6 {
			t.Errorf("%s: got %v, want %v", w.ConversationID, *r.Score, w.Score)
		}
	}
}

func TestADamagedFileIsNamed(t *testing.T) {
	whole := must(os.ReadFile("testdata/format1.model"))
	zipped := func(text string) []byte {
		var b bytes.Buffer
		w := gzip.NewWriter(&b)
		_, _ = io.WriteString(w, text)
		_ = w.Close()
		return b.Bytes()
	}
	for want, files := range map[string][][]byte{
		"not a model":   {nil, []byte("metrics: []"), whole[:len(whole)/2], zipped(`[]`), zipped(`{"format":1,"scope":"turn","keys":[1]}`)},
		"later release": {zipped(`{"format":2,"keys":"other"}`)},
	} {
		for i, file := range files {
			if _, err := model.Decode(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("file %d: got %v, want %q", i, err, want)
			}
		}
	}
}
