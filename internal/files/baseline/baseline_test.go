package baseline_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/baseline"
)

func scored(id any, metric string, turn int, score float64) baseline.Result {
	return baseline.Result{ConversationID: fmt.Sprint(id), Metric: metric, Turn: turn, Status: conversation.StatusOK, Score: &score, Passed: new(score >= 0.5), Direction: conversation.HigherIsBetter}
}

func run(conversations int, result func(n int) baseline.Result) (results []baseline.Result) {
	for n := range conversations {
		results = append(results, result(n))
	}
	return results
}

func regressed(c baseline.Comparison) bool {
	return slices.ContainsFunc(c.Metrics, func(m *baseline.Change) bool { return m.Regressed })
}

func TestWhatCountsAsARegression(t *testing.T) {
	all := func(score float64) func(int) baseline.Result {
		return func(n int) baseline.Result { return scored(n, "m", 0, score) }
	}
	first := func(count int, change func(*baseline.Result)) func(int) baseline.Result {
		return func(n int) baseline.Result {
			r := all(0.9)(n)
			if n < count {
				change(&r)
			}
			return r
		}
	}
	fail := func(r *baseline.Result) { r.Score, r.Passed = new(0.1), new(false) }
	without := func(status conversation.Status) func(*baseline.Result) {
		return func(r *baseline.Result) { r.Status, r.Score, r.Passed = status, nil, nil }
	}
	for name, c := range map[string]struct {
		now   func(int) baseline.Result
		flips int
		want  bool
	}{
		"the same":                       {all(0.9), 0, false},
		"better":                         {all(1), 0, false},
		"four flips":                     {first(4, fail), 4, false},
		"five flips":                     {first(5, fail), 5, true},
		"a fall above the threshold":     {all(0.7), 0, true},
		"a steady but tiny fall":         {all(0.899), 0, false},
		"no longer scored":               {first(9, without(conversation.StatusSkipped)), 9, true},
		"errors":                         {first(9, without(conversation.StatusError)), 0, false},
		"a rise where lower is better":   {first(50, func(r *baseline.Result) { r.Score, r.Direction = new(1.0), conversation.LowerIsBetter }), 0, true},
		"a fall of what is only counted": {first(50, func(r *baseline.Result) { r.Score, r.Direction = new(0.6), "" }), 0, false},
	} {
		now := run(50, c.now)
		slices.Reverse(now)
		if got := baseline.Compare(run(50, all(0.9)), now); regressed(got) != c.want || len(got.Flips) != c.flips {
			t.Errorf("%s: %d flips, %+v", name, len(got.Flips), got.Metrics[0])
		}
	}
}

func TestOneLongConversationCountsOnce(t *testing.T) {
	turns := func(score float64) []baseline.Result {
		return run(40, func(n int) baseline.Result { return scored("long", "m", n+1, score) })
	}
	if got := baseline.Compare(turns(1), turns(0)); regressed(got) || len(got.Flips) != 40 {
		t.Errorf("%d flips, %+v", len(got.Flips), got.Metrics[0])
	}
}

func TestTranscriptsWithoutIDsPairByLine(t *testing.T) {
	in := func(file string, score float64) []baseline.Result {
		return run(6, func(n int) baseline.Result { return scored(fmt.Sprint(file, ":", n), "m", 0, score) })
	}
	if got := baseline.Compare(in("old.jsonl", 1), in("new.jsonl", 0)); !regressed(got) || got.Paired != 6 {
		t.Errorf("got %+v", got)
	}
}

func TestNoiseSeldomFailsAndARealFallMostlyDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates hundreds of runs")
	}
	const trials = 200
	random := rand.New(rand.NewPCG(3, 4))
	noisy := func(fall float64) []baseline.Result {
		return run(50*4, func(n int) baseline.Result {
			score := 0.4 + float64(n/4)/125 + 0.15*random.NormFloat64()
			if n%4 == 0 {
				score -= fall
			}
			return scored(n/4, fmt.Sprint("m", n%4), 0, score)
		})
	}
	for fall, within := range map[float64][2]int{0: {0, trials * 8 / 100}, 0.15: {trials * 90 / 100, trials}} {
		random = rand.New(rand.NewPCG(3, 4))
		failed := 0
		for range trials {
			if regressed(baseline.Compare(noisy(0), noisy(fall))) {
				failed++
			}
		}
		if t.Logf("a fall of %v failed %d of %d runs", fall, failed, trials); failed < within[0] || failed > within[1] {
			t.Errorf("want %v", within)
		}
	}
}

func TestRead(t *testing.T) {
	const first = `{"conversation_id":"-a","metric":"m","turn":2.0,"status":"ok","score":0.5,"passed":true}`
	const second = `{"conversation_id":null,"metric":"m","turn":null,"status":"skipped","score":null,"passed":null}`
	want := []baseline.Result{scored("-a", "m", 2, 0.5), {Metric: "m", Status: conversation.StatusSkipped}}
	want[0].Direction = ""
	for content, fault := range map[string]string{
		"\uFEFF" + first + "\r\n\r\n" + second:                                                  "",
		"[" + first + ",\n" + second + "]":                                                      "",
		"conversation_id;metric;turn;status;score;passed\n'-a;m;2;ok;0,5;TRUE\n;m;;skipped;;\n": "",
		"": "empty", first + "\n" + second[:20]: "row 2", `{"messages":[]}`: "--format json",
		"conversation_id,metric,turn,status,score,passed\na,m,1,ok,high,\n": `line 2: "high"`,
	} {
		path := filepath.Join(t.TempDir(), "baseline")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := baseline.Read(path)
		if fault == "" && !reflect.DeepEqual(got, want) || fault != "" && (err == nil || !strings.Contains(err.Error(), fault)) {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
}
