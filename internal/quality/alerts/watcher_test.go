package alerts

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/pgtest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/storetest"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// rig looks at its rules when it is told to. Nothing is delivered.
type rig struct {
	*storetest.Store
	t     *testing.T
	w     *Watcher
	chats int
}

func newRig(t *testing.T, rules ...Rule) *rig {
	t.Parallel()
	r := &rig{Store: storetest.Open(t), t: t}
	for i := range rules {
		rules[i].Webhook = "http://127.0.0.1/unused"
	}
	r.w = r.replica(rules)
	return r
}

func (r *rig) replica(rules []Rule) *Watcher {
	return storetest.Must(New(Settings{
		Pool: inner.Of(r.Store.Store), Rules: rules, Projects: []string{storetest.Project}, Idle: time.Minute, Logger: slog.New(slog.DiscardHandler),
	}, inner.Of(r.Evaluator(evaluator.Settings{}))))
}

// chat scores chats of one turn that began so long ago. One in every so many fails non_answer.
func (r *rig) chat(n, failEvery int, version, tool string, ago time.Duration) {
	var spans []apptest.Span
	for i := range n {
		r.chats++
		turn := apptest.Turn(fmt.Sprint("c", r.chats), 1)
		turn.Start, turn.Duration = time.Since(apptest.Epoch)-ago, 5*time.Millisecond
		if (i+1)%failEvery == 0 {
			turn = turn.With("output.value", "I'm sorry, I can't help with that.")
		}
		spans = append(spans, turn, turn.Tool(tool))
	}
	// A request has a deadline, which a large one can miss under the race detector.
	for some := range slices.Chunk(spans, 40) {
		traces := apptest.Traces(some...)
		traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.version", version)
		storetest.Check(r.t, r.Writer.Traces(r.t.Context(), storetest.Project, traces))
	}
	r.Process()
}

// expect has two replicas look at once, and checks all the alerts so far.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	var wg sync.WaitGroup
	for _, w := range []*Watcher{r.w, r.replica(r.w.Rules)} {
		wg.Go(func() {
			for _, one := range w.watches {
				if err := w.look(r.t.Context(), one); err != nil {
					r.t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	r.Expect(`SELECT concat_ws(' ', rule, kind, outcome) FROM eval.alerts ORDER BY rule, fired_at`, want...)
	r.Expect(`SELECT count(*) = (SELECT count(*) + count(resolved_at) FROM eval.alerts) FROM evaluator.alert_messages`, "t")
}

func (r *rig) message(rule string) (m Message) {
	id := r.Rows(`SELECT id FROM eval.alerts WHERE rule = '` + rule + `'`)[0]
	storetest.Check(r.t, r.w.Pool.Read(r.t.Context(), storetest.Project, func(tx db.Reader) (err error) {
		m, err = r.w.compose(r.t.Context(), tx, id, firing)
		return err
	}))
	return m
}

func TestARiseWithinMinutesFiresResolvesAndFiresAgain(t *testing.T) {
	r := newRig(t, Rule{Name: "r", Metric: "non_answer"})
	r.chat(300, 20, "1", "search", 0)
	r.expect()
	r.chat(100, 2, "1", "search", 0)
	r.expect("r rise")
	r.chat(60, 2, "1", "search", 0)
	r.expect("r rise")
	r.chat(120, 20, "1", "search", 0)
	r.expect("r rise recovered")
	r.expect("r rise recovered")
	r.chat(100, 2, "1", "search", 0)
	r.expect("r rise recovered", "r rise")
	r.Rows(`UPDATE evaluator.alerts SET fired_at = fired_at - interval '8 days'`)
	r.expect("r rise recovered", "r rise lapsed")
}

func TestAFilterALimitAndASmallestChange(t *testing.T) {
	r := newRig(t,
		Rule{Name: "elsewhere", Metric: "non_answer", Filter: filter.Filter{Tool: "search"}},
		Rule{Name: "filtered", Metric: "non_answer", Filter: filter.Filter{Tool: "refund"}, IncludeText: true},
		Rule{Name: "high", Metric: "non_answer", Limit: new(0.6)},
		Rule{Name: "large", Metric: "non_answer", MinChange: 0.6},
		Rule{Name: "low", Metric: "non_answer", Limit: new(0.1)},
	)
	r.chat(150, 20, "1", "search", time.Minute)
	r.chat(150, 20, "1", "refund", time.Minute)
	r.chat(100, 2, "1", "refund", 0)
	r.expect("filtered rise", "low over_limit")
	if m := r.message("filtered"); len(m.Examples) != 3 || !strings.Contains(m.Examples[0].Output, "can't help") {
		t.Errorf("want quoted examples, got %+v", m)
	}
	if m := r.message("low"); len(m.Examples) != 3 || m.Examples[0].Output != "" || !strings.Contains(m.Text, "above its limit of 10.0%") {
		t.Errorf("want examples without text, got %+v", m)
	}
}

func TestAReplayOfOldSpansFiresNothing(t *testing.T) {
	r := newRig(t, Rule{Name: "r", Metric: "non_answer"})
	r.chat(200, 20, "1", "search", 72*time.Hour)
	r.chat(200, 2, "2", "search", 3*time.Hour)
	r.expect()
	r.chat(40, 20, "2", "search", 0)
	r.expect()
}

func TestACanaryIsComparedWithTheVersionBefore(t *testing.T) {
	r := newRig(t, Rule{Name: "r", Metric: "non_answer"})
	r.chat(200, 20, "1.9", "search", 3*time.Hour)
	r.chat(60, 2, "1.10", "search", 0)
	r.chat(100, 20, "1.9", "search", 0)
	r.expect("r new_version")
	r.Expect(`SELECT base_version, candidate_version FROM eval.alerts`, "1.9|1.10")
	r.chat(100, 20, "1.9", "search", 0)
	r.chat(10, 2, "1.10", "search", 0)
	r.expect("r new_version")
}

func TestAnErasedValueLeavesTheAlert(t *testing.T) {
	r := newRig(t, Rule{Name: "r", Metric: "non_answer"})
	r.chat(300, 20, "1", "search", time.Minute)
	r.chat(60, 20, "2", "search", 0)
	r.chat(40, 1, "2", "zanzibar", 0)
	r.expect("r new_version")
	r.Expect(`SELECT segment->>'tool' FROM eval.alerts`, "zanzibar")
	for n := 361; n <= 400; n++ {
		storetest.Must(r.Evaluator(evaluator.Settings{}).EraseConversation(t.Context(), storage.ConversationKey{Project: storetest.Project, ID: fmt.Sprint("c", n)}))
	}
	r.Expect(`SELECT count(*) FROM evaluator.alerts a WHERE a::text LIKE '%zanzibar%'`, "0")
}

func TestASilenceFiresOnlyAtHoursThatAreUsuallyBusy(t *testing.T) {
	r := newRig(t, Rule{Name: "r", Metric: "non_answer"})
	r.chat(1, 20, "1", "search", 30*time.Hour)
	r.chat(60, 20, "1", "search", 20*time.Minute)
	r.Rows(`UPDATE evaluator.turns SET arrived_at = ended_at`)
	r.expect()
	r.chat(60, 20, "1", "search", 24*time.Hour+5*time.Minute)
	r.expect("traffic_stopped traffic_stopped")
	r.chat(1, 20, "1", "search", 0)
	r.expect("traffic_stopped traffic_stopped recovered")
}

// assign gives a topic to the chats from one number to another, as closing or a refit does, which changes no score.
func (r *rig) assign(topic string, from, to int) {
	topics := map[string]string{}
	for _, id := range r.Rows(fmt.Sprintf(`SELECT id FROM evaluator.batches WHERE substr(conversation_id, 2)::int BETWEEN %d AND %d`, from, to)) {
		topics[id] = topic
	}
	storetest.Check(r.t, r.w.Pool.Write(r.t.Context(), func(tx db.Tx) error { return dimensiondb.Assign(r.t.Context(), tx, "topic", topics) }))
}

func TestARuleSeesTopicsThatCameAfterTheScores(t *testing.T) {
	for _, rolledUp := range []bool{false, true} {
		t.Run(fmt.Sprint("rolled up ", rolledUp), func(t *testing.T) {
			r := newRig(t,
				Rule{Name: "calm", Metric: "non_answer", Filter: filter.Filter{Topic: "t2"}},
				Rule{Name: "risen", Metric: "non_answer", Filter: filter.Filter{Topic: "t1"}})
			// Only the replica that has looked before could miss them.
			look := func(want ...string) {
				if rolledUp {
					storetest.Check(t, rollup.Refresh(t.Context(), r.w.Pool, 0, 0))
				}
				for _, one := range r.w.watches {
					storetest.Check(t, r.w.look(t.Context(), one))
				}
				r.Expect(`SELECT rule FROM eval.alerts`, want...)
			}
			r.chat(300, 20, "1", "search", time.Minute)
			r.assign("t1", 1, 200)
			r.assign("t2", 201, 300)
			r.chat(100, 2, "1", "search", 0)
			look()
			r.assign("t1", 301, 400)
			look("risen")
			if m := r.message("risen"); len(m.Examples) != 3 || !strings.Contains(m.URL, "topic%3Dt1") {
				t.Errorf("want examples and a comparison of the topic, got %+v", m)
			}
		})
	}
}

func TestAMessageHasATopicsNameFromUsersWordsOnlyIfAsked(t *testing.T) {
	r := newRig(t, Rule{Name: "plain", Metric: "non_answer"}, Rule{Name: "quoting", Metric: "non_answer", IncludeText: true})
	r.chat(200, 20, "1", "search", time.Minute)
	r.chat(60, 20, "2", "search", 0)
	r.chat(40, 1, "2", "search", 0)
	r.assign("t1", 1, 60)
	r.assign("t2", 61, 260)
	r.assign("t1", 261, 300)
	r.Rows(`INSERT INTO evaluator.topics (project, number, app, active, newcomer, judged, found_name) VALUES
		('` + storetest.Project + `', 1, 'support', true, false, false, 'parcel, late'), ('elsewhere', 1, 'support', true, false, false, 'secret')`)
	r.expect("plain new_version", "quoting new_version")
	says := func(rule, phrase string) {
		t.Helper()
		if m := r.message(rule); !strings.Contains(m.Text, phrase) {
			t.Errorf("%s lacks %q", m.Text, phrase)
		}
	}
	says("plain", "for topic=t1:")
	says("quoting", "for topic=t1 (parcel, late):")
	r.Rows(`UPDATE evaluator.topics SET given_name = 'Deliveries'`)
	says("plain", "for topic=t1 (Deliveries):")
}

func TestARulesNameCanPassToABuiltInOneWhileItFires(t *testing.T) {
	r := newRig(t, Rule{Name: "r", Metric: "non_answer", Limit: new(0.1)})
	r.chat(60, 2, "1", "search", 0)
	r.expect("r over_limit")
	r.w = r.replica([]Rule{{Name: "r", Builtin: TrafficStopped, Webhook: r.w.Rules[0].Webhook}})
	r.chat(1, 2, "1", "search", 0)
	r.expect("r over_limit recovered")
	storetest.Check(t, r.w.Pool.Read(t.Context(), storetest.Project, func(tx db.Reader) error {
		if m := storetest.Must(List(t.Context(), tx, "", 1))[0].Message(""); !strings.Contains(m.Text, "watches something else") {
			t.Errorf("got %s", m.Text)
		}
		return nil
	}))
}
