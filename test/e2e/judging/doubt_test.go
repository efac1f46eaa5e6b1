package judging

import (
	"net/http"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

const greetedAndThanked = `{"conversation_id": "c", "messages": [{"role": "assistant", "content": "Welcome."},
	{"role": "user", "content": "Next train?"}, {"role": "assistant", "content": "At six."}, {"role": "user", "content": "thanks"}]}`

func TestATranscriptsGreetingAndLastThanks(t *testing.T) {
	t.Parallel()
	judge := judgetest.Start(t, judgetest.Agreeable)
	config := judge.Config("metrics: [{type: non_answer}, {type: answer_relevance}, {type: coherence}]")
	s := apptest.Serve(t, apptest.Options{Config: config})
	db := apptest.Serverless{DB: s.DB}
	// Refusing every job shows that a skip takes none.
	db.Rows(`ALTER TABLE evaluator_jobs.river_job ADD CONSTRAINT no_jobs CHECK (kind <> 'evaluation')`)
	apptest.ExpectCSV(t, db.Run(config, "import", apptest.File(t, "alone.json", `{"messages": [{"role": "user", "content": "Hello?"}]}`)), "1,0,0,0")
	s.Expect(`SELECT DISTINCT status, reason LIKE '%(no_reply)' FROM eval.scores`, "skipped|t")
	db.Rows(`ALTER TABLE evaluator_jobs.river_job DROP CONSTRAINT no_jobs`)

	apptest.ExpectCSV(t, db.Run(config, "import", apptest.File(t, "chat.json", greetedAndThanked)), "1,0,0,0")
	s.Expect(`SELECT metric, position, status, passed FROM eval.scores s LEFT JOIN eval.turns t ON t.id = turn_id
		WHERE s.conversation_id = 'c' ORDER BY 1, 2`,
		"answer_relevance|1|ok|t", "answer_relevance|2|skipped|", "coherence|2|ok|t", "non_answer|1|ok|t", "non_answer|2|skipped|")
	backfill(t, db, config, "--regroup", "non_answer,3,0,0,0", "answer_relevance,3,0,0,0", "coherence,2,0,0,0")
	if calls := judge.Calls(); len(calls) != 2 || !strings.Contains(calls[0].Prompt+calls[1].Prompt, "User: thanks") {
		t.Errorf("want one turn and the whole conversation judged, got %+v", calls)
	}

	s.GetAPI("/conversations/c").Has("batches.0.turns.#.[greeting,input,output]", `[["Welcome.","Next train?","At six."],["thanks",""]]`)
	s.CallAPI(http.MethodPost, "/score", greetedAndThanked).Has(`results.#(metric=="non_answer")#.status`, `["ok","skipped"]`)
}
