package alerts

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/alerts"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

const day = 24 * time.Hour

// shop generates support chats, of which 5.7% are frustrated.
type shop struct {
	*rand.Rand
	chats int
}

func newShop() *shop { return &shop{Rand: rand.New(rand.NewPCG(18, 1))} }

var phrases = map[bool]struct{ asked, answered, pleased, angry string }{
	false: {"Hello, could you please help me with my order from last week?", "Of course, I have looked into your order and taken care of it.",
		"Thank you, that is very helpful.", "This is useless, you are not listening to me! I want to speak to a human!"},
	true: {"Hallo, können Sie mir bitte mit meiner Bestellung von letzter Woche helfen?", "Natürlich, ich habe mir Ihre Bestellung angesehen und alles erledigt.",
		"Vielen Dank, das ist sehr hilfreich.", "Das ist nutzlos, du verstehst mich nicht! Ich will mit einem Menschen sprechen!"},
}

// traces returns chats spread between two ages. If the refund tool is broken for German users, 9.5% are frustrated.
func (s *shop) traces(n int, version string, broken bool, from, to time.Duration) ptrace.Traces {
	var spans []apptest.Span
	for i := range n {
		s.chats++
		id, german, tool := fmt.Sprint("chat-", s.chats), s.Float64() < 0.25, []string{"refund", "track_order", "search"}[s.IntN(3)]
		say, chance := phrases[german], 0.057
		if broken && german && tool == "refund" {
			chance += (0.095 - 0.057) * 12
		}
		reaction := say.pleased
		if s.Float64() < chance {
			reaction = say.angry
		}
		chat := apptest.Chat(id, 2)
		chat[0] = chat[0].With("input.value", say.asked).With("output.value", say.answered)
		chat[1] = chat[1].With("input.value", reaction).With("output.value", say.answered)
		start := time.Since(apptest.Epoch) - from + (from-to)/time.Duration(n)*time.Duration(i)
		for j := range chat {
			chat[j].Start, chat[j].Duration = start+time.Duration(j)*10*time.Millisecond, 5*time.Millisecond
		}
		spans = append(append(spans, chat...), chat[0].Tool(tool))
	}
	traces := apptest.Traces(spans...)
	traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.version", version)
	return traces
}

// send exports chats in order, and waits for their scores.
func (s *shop) send(t *testing.T, to *apptest.Server, n int, version string, broken bool, from, until time.Duration) {
	t.Helper()
	const atOnce = 500
	step := (from - until) / time.Duration(n/atOnce)
	for range n / atOnce {
		if status, body := to.Export(s.traces(atOnce, version, broken, from, from-step)); status != http.StatusOK {
			t.Fatalf("export: %d %s", status, body)
		}
		from -= step
		to.Await(`SELECT count(*) FROM evaluator.scores WHERE is_current`, fmt.Sprint(s.chats))
	}
}

// awaitLook waits until a whole look has been taken at what is stored now, and its messages are out.
func awaitLook(s *apptest.Server, rule string) {
	for range 2 {
		s.Await(fmt.Sprintf(`SELECT looked_at > '%s' FROM evaluator.alert_rules WHERE name = '%s'`, s.Rows(`SELECT now()`)[0], rule), "t")
	}
	s.Await(`SELECT count(*) FROM eval.alerts WHERE undelivered > 0`, "0")
}

// receiver is a webhook, which refuses so many requests first.
type receiver struct {
	URL    string
	t      *testing.T
	mu     sync.Mutex
	bodies []string
}

func newReceiver(t *testing.T, refusals int) *receiver {
	r := &receiver{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		if refusals--; refusals >= 0 {
			http.Error(w, "no hook at "+request.URL.Path, http.StatusServiceUnavailable)
			return
		}
		r.bodies = append(r.bodies, string(body))
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL + "/hook/s3cr3t"
	return r
}

// await returns the messages once they are exactly these, each written as its rule and status.
func (r *receiver) await(want ...string) (messages []alerts.Message) {
	r.t.Helper()
	apptest.Eventually(r.t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		var got []string
		messages = make([]alerts.Message, len(r.bodies))
		for i, body := range r.bodies {
			if err := json.Unmarshal([]byte(body), &messages[i]); err != nil {
				return err
			}
			got = append(got, messages[i].Rule+" "+messages[i].Status)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("want %q, got %q", want, r.bodies)
		}
		return nil
	})
	return messages
}
