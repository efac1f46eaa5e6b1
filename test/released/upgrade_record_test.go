package released

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

const recordedConfig = `redact: true
tokens:
  - {token: token-of-the-project-default, rights: [ingest, read, admin]}
  - {token: token-of-the-project-shop, project: shop, rights: [ingest, read, admin]}
judges:
  default: {model: fake, base_url: JUDGE_URL, concurrency: 1, prices: {input: 1, output: 2}, budget: {daily_cost: 100}}
metrics:
  - {type: non_answer}
  - {type: turn_count, sample: 0.5}
  - {type: answer_relevance}
  - {type: g_eval, criteria: The reply avoids jargon.}`

// recorder drives the release, and keeps what it is sent.
type recorder struct {
	*apptest.Server
	t        *testing.T
	config   string
	requests []string
}

func TestRecordDatabase(t *testing.T) {
	onlyWhenRecording(t)
	dir := "databases/" + *release
	var stalled atomic.Bool
	judge := judgetest.Start(t, func(call judgetest.Call) judgetest.Answer {
		if stalled.Load() {
			return judgetest.Answer{Hang: true}
		}
		return judgetest.Agreeable(call)
	})
	write(t, dir+"/config.yaml", recordedConfig)
	r := &recorder{t: t, config: withJudge(t, dir+"/config.yaml", judge)}
	// Open batches must outlast the recording, and be overdue soon after it.
	r.Server = apptest.Serve(t, apptest.Options{Config: r.config, DatabaseURL: emptyDatabase(t), Args: []string{"--idle=15s"}})

	r.expire("old-expired", "{spans: 100ms, transcripts: 100ms}", `SELECT count(*) FROM eval.turns WHERE input <> ''`)
	r.expire("old-frozen", "{spans: 100ms}", `SELECT count(*) FROM eval.spans`)
	r.finishedWork()
	stalled.Store(true)
	r.pendingWork()

	write(t, dir+"/requests.jsonl", r.requests...)
	write(t, dir+"/database.sql", dump(t, r.URL))
	writeAnswers(t, r.DB, dir+"/views.txt", viewQueries(r.DB)...)

	// What the release makes of its own pending work is what a later one must make of it.
	stalled.Store(false)
	r.restart(r.config)
	awaitIdle(r.DB)
	writeAnswers(t, r.DB, dir+"/finished.txt", resultQueries...)
}

func (r *recorder) send(requests ...export) {
	for _, request := range requests {
		request.send(r.t, r.Server)
		line, err := json.Marshal(request)
		must(r.t, err)
		r.requests = append(r.requests, string(line))
	}
}

func (r *recorder) restart(config string) {
	r.Kill()
	r.Configure(config)
	r.Start()
}

// expire stores a conversation, and applies a retention until the query counts nothing.
func (r *recorder) expire(id, retention, left string) {
	request := spans(oldUser.fullChat(id)...)
	request.Expired = true
	r.send(request)
	awaitIdle(r.DB)
	labelEveryWay(r.t, r.Server, id, "context", "on "+id)
	r.restart(r.config + "retention: " + retention)
	r.Await(left, "0")
	r.Await(`SELECT count(*) FROM eval.spans`, "0")
	r.restart(r.config)
}

func (r *recorder) finishedWork() {
	ann, first := oldUser, oldUser.turn("old-full", 1)
	r.send(spans(ann.fullChat("old-full")...), remark(first, ann.word), spans(ann.chat("old-full")...).in("shop"),
		spans(ann.toolRound("old-linked")...), spans(ann.turn("", 1)), spans(ann.chat(erasedID)...),
		spans(ann.turn("old-aborted", 1), apptest.End("old-aborted", 1).With("conversation_end", "error")))
	r.send(ann.logged("old-logged")...)
	awaitIdle(r.DB)
	r.send(spans(ann.tool(first, "late"))) // a second revision
	awaitIdle(r.DB)
	labelEveryWay(r.t, r.Server, "old-full", "context", ann.word)
	succeeded(r.t, r.Run("erase", "--conversation", erasedID))
}

// pendingWork leaves an open batch, jobs both waiting and cut off by a crash, and traces that are not grouped.
func (r *recorder) pendingWork() {
	ann := oldUser
	r.send(spans(slices.Concat(ann.chat("old-unjudged"), []apptest.Span{ann.turn(openID, 1), ann.turn(openID, 2)})...))
	r.AwaitGrouped()
	r.Await(`SELECT DISTINCT state::text FROM evaluator_jobs.river_job WHERE finalized_at IS NULL ORDER BY 1`, "available", "running")
	r.Await(`SELECT sum(reserved_tokens) > 0 FROM eval.spend`, "t")
	r.restart(r.config + "roles: [receive, web]")
	r.send(spans(ann.fullChat("old-queued")...), spans(ann.toolRound("old-queued-linked")...), spans(ann.tool(ann.turn("old-full", 2), "late")).in("shop"))
	r.send(ann.logged("old-queued-logged")...)
	labelEveryWay(r.t, r.Server, "old-queued", "context", ann.word)
	r.Kill()
	r.Expect(`SELECT conversation_id FROM eval.conversations WHERE state = 'open'`, openID)
}

// Comments, psql's own commands, and a setting that Postgres 15 lacks.
var notPortable = regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout.*)\n+`)

func dump(t *testing.T, url string) string {
	output, err := exec.Command("pg_dump", "--inserts", "--rows-per-insert=1000", "--no-owner", "--no-privileges", "--no-toast-compression", url).CombinedOutput()
	if err != nil {
		t.Fatalf("pg_dump: %v\n%s", err, output)
	}
	return notPortable.ReplaceAllString(string(output), "")
}
