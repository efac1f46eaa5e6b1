package released

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/errands"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// private is in all of the person's texts and ids.
const private = "zanzibar"

// scenarioSteps put one person's data wherever it can get to. A feature that
// stores any adds a step here, which waits until its rows are there. Those that
// need a working server come before leaveJobsWaiting.
var scenarioSteps = []func(*scenario){
	sendChats,
	sendALongPrompt,
	reviseATurn,
	rollUpDimensions,
	addLabels,
	reviewAChat,
	sendFeedback,
	importATranscript,
	findTopics,
	trainAModel,
	fireAnAlert,
	leaveJobsWaiting,
	leaveTracesQueued,
	leaveTopicsQueued,
}

const scenarioConfig = `
judges:
  default: {model: fake, base_url: %q, budget: {daily_tokens: 10000000}}
export: {endpoint: %q}
embeddings: {model: fake, base_url: %[1]q}
topics: {every: 0s}
dimensions: {tenant: app.tenant}
alerts: [{name: quiet, builtin: traffic_stopped, after: 1ms, webhook: %[2]q}]
labels: {thumb: {by_response_id: true}}
metrics:
  - {type: non_answer}
  - {type: turn_count, when: 'attributes.topic == "other"'} # its reason quotes the attribute
  - {type: answer_relevance}
  - {type: g_eval, criteria: The reply avoids jargon.}
`

type scenario struct {
	*apptest.Server
	person
	t         *testing.T
	config    string
	judgeDown atomic.Bool
	// erase is the command that must remove it all.
	erase []string
}

func newScenario(t *testing.T) *scenario {
	s := &scenario{t: t, person: person{private + "-user", private}}
	s.erase = []string{"erase", "--user=" + s.id}
	// A backend that is down keeps the export's jobs in the database.
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(backend.Close)
	s.config = fmt.Sprintf(scenarioConfig, judgetest.Start(t, s.judge).URL, backend.URL)
	s.Server = apptest.Serve(t, apptest.Options{Config: s.config})
	return s
}

// judge quotes what it was shown, in its reasons and in its errors.
func (s *scenario) judge(call judgetest.Call) judgetest.Answer {
	if call.Body["input"] != nil {
		return errands.Embed(call)
	}
	if s.judgeDown.Load() {
		return judgetest.Error(http.StatusInternalServerError, "server_error", "could not read "+private)
	}
	answer := judgetest.Agreeable(call)
	var fields map[string]any
	if json.Unmarshal([]byte(answer.Content), &fields) != nil || !strings.Contains(call.Prompt, private) {
		return answer
	}
	fields["reason"] = "They spoke of " + private
	return judgetest.JSON(fields)
}

func sendChats(s *scenario) {
	s.Send(s.fullChat(private + "-full")...)
	s.Send(s.toolRound(private + "-linked")...)
	s.Send(s.turn("", 1))
	for _, request := range append(s.logged(private+"-logged"), remark(s.turn(private+"-full", 1), private)) {
		request.send(s.t, s.Server)
	}
	awaitIdle(s.DB)
	s.Expect(`SELECT DISTINCT metric FROM eval.scores WHERE reason LIKE '%`+private+`%' ORDER BY 1`, "answer_relevance", "g_eval", "turn_count")
	s.Expect(`SELECT DISTINCT metric FROM evaluator.answers ORDER BY 1`, "answer_relevance", "g_eval")
}

func reviseATurn(s *scenario) {
	s.Send(s.tool(s.turn(private+"-full", 1), "late"))
	awaitIdle(s.DB)
	s.Expect(`SELECT max(revision) FROM eval.turns`, "2")
}

func rollUpDimensions(s *scenario) {
	s.Send(s.turn(private+"-tenant", 1).With("app.tenant", private), apptest.End(private+"-tenant", 1))
	s.Await(`SELECT count(*) > 0 FROM evaluator.rollups WHERE position('tenant=`+private+`' IN data) > 0`, "t")
}

func addLabels(s *scenario) { labelEveryWay(s.t, s.Server, private+"-full", "context", private) }

func reviewAChat(s *scenario) {
	response, err := http.PostForm("http://"+s.Web+"/review", url.Values{"label": {"solved"}, "user": {s.id}, "q": {private}})
	must(s.t, err)
	must(s.t, response.Body.Close())
	s.Expect(`SELECT count(*) > 0 FROM evaluator.review_claims`, "t")
}

func sendFeedback(s *scenario) {
	const responseID = "response-of-a-model-call"
	s.Send(s.turn(private+"-rated", 1).With("gen_ai.response.id", responseID), apptest.End(private+"-rated", 1))
	traces := apptest.Traces(apptest.Span{Trace: "feedback", Name: "feedback"})
	event := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Events().AppendEmpty()
	event.SetName("gen_ai.evaluation.result")
	must(s.t, event.Attributes().FromRaw(map[string]any{
		"gen_ai.evaluation.name": "thumb", "gen_ai.evaluation.score.value": 0, "gen_ai.evaluation.explanation": private, "gen_ai.response.id": responseID,
	}))
	s.Export(traces)
	s.Await(`SELECT is_matched FROM eval.labels WHERE name = 'thumb'`, "t")
	awaitIdle(s.DB)
}

func importATranscript(s *scenario) {
	succeeded(s.t, s.Run("import", "--no-wait", apptest.File(s.t, "chat.json", fmt.Sprintf(
		`{"conversation_id": "%s-imported", "labels": {"solved": true},
		  "messages": [{"role": "user", "content": "To %[1]s?"}, {"role": "assistant", "content": "To %[1]s."}]}`, private))))
	s.erase = append(s.erase, "--conversation="+private+"-imported") // a transcript names no user
	awaitIdle(s.DB)
}

// findTopics needs several users, and a conversation without a user id counts as one.
func findTopics(s *scenario) {
	var spans []apptest.Span
	for i := range 30 {
		id := fmt.Sprint(private, "-topic-", i)
		chat := apptest.Chat(id, 1)
		spans, s.erase = append(spans, chat[0].With("input.value", "Flights to "+private), chat[1]), append(s.erase, "--conversation="+id)
	}
	s.Send(spans...)
	awaitIdle(s.DB)
	succeeded(s.t, s.Run("topics", "--refit"))
	s.Expect(`SELECT count(*) FROM eval.topics WHERE name LIKE '%flights%' AND name LIKE '%`+private+`%'`, "1")
}

// leaveTopicsQueued stands in for a refit that was cut short. No worker is left to take them.
func leaveTopicsQueued(s *scenario) {
	s.Rows(`INSERT INTO evaluator.topic_queue (batch, project, app) SELECT id, project, app FROM evaluator.batches ON CONFLICT DO NOTHING`)
}

// The person's words are in every example, so that the model does learn them.
func trainAModel(s *scenario) {
	var lines strings.Builder
	for i := range 30 {
		id := fmt.Sprint(private, "-example-", i)
		fmt.Fprintf(&lines, `{"conversation_id": %q, "labels": {"learned": %d}, "messages": [{"role": "user", "content": "To %s?"}, {"role": "assistant", "content": "Gate %[2]d."}]}`+"\n", id, i%2, private)
		s.erase = append(s.erase, "--conversation="+id)
	}
	succeeded(s.t, s.Run("import", "--no-wait", apptest.File(s.t, "examples.jsonl", lines.String())))
	awaitIdle(s.DB)
	succeeded(s.t, s.Run("train", "--label=learned"))
}

// The backend is down, so the message stays waiting. Package alerts tests the erasure of a segment.
func fireAnAlert(s *scenario) {
	turn := s.turn(private+"-live", 1)
	turn.Start = time.Since(apptest.Epoch) - time.Second
	s.Send(turn)
	s.Await(`SELECT count(*) > 0 FROM evaluator.alert_messages`, "t")
}

func leaveJobsWaiting(s *scenario) {
	s.judgeDown.Store(true)
	s.Send(s.turn(private+"-open", 1))
	s.Await(`SELECT count(*) > 0 FROM evaluator.incidents WHERE subject = 'answer_relevance'`, "t")
}

func leaveTracesQueued(s *scenario) {
	s.Kill()
	s.Configure(s.config + "roles: [receive]")
	s.Start()
	s.Send(s.fullChat(private + "-queued")...)
}

// The prompt is long enough to be shared, among spans and among turns.
func sendALongPrompt(s *scenario) {
	prompt := fmt.Sprint("Their orders: ", rand.New(rand.NewPCG(1, 1)).Perm(200), " They live in ", private)
	for _, id := range []string{"-prompted", "-prompted-again"} {
		call := s.modelCall(private+id, 1, message("user", "Hello?"), message("assistant", "Hello."))
		s.Send(call.With("gen_ai.system_instructions", prompt), apptest.End(private+id, 1))
	}
	awaitIdle(s.DB)
}
