package dimensions

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
)

// sendWeek sends 4,000 chats. Release 2.4 breaks the refund tool for German users.
func sendWeek(t *testing.T, s *apptest.Server) {
	random := rand.New(rand.NewPCG(1, 18))
	const chats = 4000
	var spans []apptest.Span
	for i := range chats {
		id, version := fmt.Sprint("chat-", i), []string{"2.3", "2.4"}[2*i/chats]
		language, tool := random.IntN(5), []string{"refund", "refund", "find_order", "check_stock", "change_address"}[random.IntN(5)]
		question, anger := english, "This is useless! You are not listening, let me talk to a real person."
		if language == 0 {
			question, anger = german, "Das ist lächerlich! Das funktioniert nicht, ich will mit einem Menschen sprechen!"
		}
		chat, chance := apptest.Chat(id, 2), 0.057
		if version == "2.4" && language == 0 && tool == "refund" {
			chance = 0.53
		}
		chat[0] = chat[0].With("input.value", question).With("app.tenant", fmt.Sprint("tenant-", random.IntN(12)))
		if chat[1] = chat[1].With("input.value", "Ok."); random.Float64() < chance {
			chat[1] = chat[1].With("input.value", anger)
		}
		for _, span := range append(chat, chat[0].Tool(tool)) {
			span.Start -= 6 * 24 * time.Hour / chats * time.Duration(chats-i)
			spans = append(spans, span)
		}
		if (i+1)%250 == 0 {
			traces := apptest.Traces(spans...)
			traces.ResourceSpans().At(0).Resource().Attributes().PutStr("service.version", version)
			if status, body := s.Export(traces); status != http.StatusOK {
				t.Fatal(status, body)
			}
			spans = nil
			s.AwaitGrouped()
		}
	}
	s.Await(`SELECT count(*) FROM eval.scores`, "4000")
}

func TestCompareNamesTheSegmentThatBroke(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 4,000 chats")
	}
	t.Parallel()
	s := apptest.Serve(t, apptest.Options{Config: "dimensions: {tenant: app.tenant}\nmetrics: [{type: user_frustration, mode: heuristic}]"})
	sendWeek(t, s)

	args := []string{"compare", "--metric", "user_frustration", "--base", "version=2.3", "--candidate", "version=2.4"}
	rows := apptest.JSONRows[compare.Line](t, s.Run(append(args, "--format", "json")...))
	if len(rows) != 2 || len(rows[0].Segment) != 0 || rows[0].Verdict != compare.Worse || rows[0].BaseN != 2000 || rows[0].Cause != "quality" ||
		!maps.Equal(rows[1].Segment, map[string]string{"language": "de", "tool": "refund"}) || rows[1].Verdict != compare.Worse {
		t.Fatalf("got %+v", rows)
	}
	t.Log(s.Run(args...).Stdout)
	s.Expect(`SELECT count(*), count(*) FILTER (WHERE NOT passed) FROM eval.scores
		WHERE app_version = '2.4' AND dimensions @> '{"language": "de", "tool": ["refund"]}'`,
		fmt.Sprintf("%d|%.0f", rows[1].CandidateN, *rows[1].Candidate*float64(rows[1].CandidateN)))

	const query = "compare?metric=user_frustration&base=version%3D2.3&candidate=version%3D2.4"
	s.GetAPI("/"+query).Has("rows.1.segment.language", "de")
	for _, path := range []string{"/", "/" + query} {
		says(t, s, path, "user_frustration is worse", "above all in language German (de) with tool refund")
	}
	says(t, s, rows[1].Conversations, "Bestellung")

	for _, c := range [][]string{
		{"no metric named", "--metric=frustation"}, {`"tenent" is not a filter`, "--base=tenent=a"},
		{"has no scores", "--base=app=none"}, {"base: from:", "--base=from=May"},
	} {
		apptest.ExpectFailure(t, s.Run(slices.Concat(args, c[1:])...), c[0])
	}
	byTime := apptest.JSONRows[compare.Line](t, s.Run("compare", "--base=from=7d,to=120h", "--candidate=from=120h,to=96h", "--format=json"))
	if len(byTime) != 1 || byTime[0].Verdict != compare.Unclear {
		t.Errorf("two days of one release give %+v", byTime)
	}
}
