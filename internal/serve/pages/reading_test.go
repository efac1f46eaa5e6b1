package pages_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/testkit/apptest"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

// harsh is a judge that gives the worst verdict it can where the transcript has the phrase, and quotes that.
func harsh(phrase string) func(judgetest.Call) judgetest.Answer {
	return func(call judgetest.Call) judgetest.Answer {
		answer := judgetest.Agreeable(call)
		if strings.Contains(call.Prompt, phrase) {
			answer.Content = strings.NewReplacer(`"quote":"fine"`, fmt.Sprintf(`"quote":%q`, phrase), `"calm"`, `"frustrated"`, `"relevant"`, `"irrelevant"`).Replace(answer.Content)
		}
		return answer
	}
}

// serveJudged scores with a free and a judged metric of each scope.
func serveJudged(t *testing.T, judge func(judgetest.Call) judgetest.Answer, more ...string) *server {
	t.Helper()
	metrics := append([]string{"{type: non_answer}", "{type: turn_count}", "{type: answer_relevance}", "{type: user_frustration, mode: llm, name: annoyed}"}, more...)
	return serve(t, judgetest.Start(t, judge).Config("metrics: ["+strings.Join(metrics, ", ")+"]"))
}

func (s *server) awaitJudged() {
	s.t.Helper()
	s.db.Await(`SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'evaluation' AND finalized_at IS NULL`, "0")
}

func (b *browser) visit(url string) {
	b.t.Helper()
	b.follow(chromedp.Navigate(url))
}

// texts waits until the elements of the selector have these texts.
func (b *browser) texts(selector string, want ...string) {
	b.t.Helper()
	b.expect(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join('|') == %q`, selector, strings.Join(want, "|")))
}

// snap leaves a picture in the directory that SCREENSHOTS names, if any.
func (b *browser) snap(name string) {
	if directory := os.Getenv("SCREENSHOTS"); directory != "" {
		b.photograph("light", filepath.Join(directory, name+".png"))
	}
}

const inView = `(e => e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().bottom <= innerHeight)`

func TestBrowserFindsTheTurnOfAnyTrace(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), serveJudged(t, judgetest.Agreeable)
	const (
		question = `{"role":"user","parts":[{"type":"text","content":"When is the boat?"}]}`
		lookup   = `{"role":"assistant","parts":[{"type":"tool_call","id":"call_7","name":"timetable","arguments":{}}]}`
		result   = `{"role":"tool","parts":[{"type":"tool_call_response","id":"call_7","response":"14:20"}]}`
	)
	call := func(trace string, start time.Duration, input, output string) apptest.Span {
		return apptest.Span{Trace: trace, Name: "chat", Start: start, Attributes: map[string]any{
			"conversation_id": "c", "gen_ai.operation.name": "chat", "gen_ai.input.messages": "[" + input + "]", "gen_ai.output.messages": "[" + output + "]",
		}}
	}
	asks := call("asks", 0, question, lookup)
	answers := call("answers", 2*time.Second, question+","+lookup+","+result, `{"role":"assistant","parts":[{"type":"text","content":"At 14:20."}]}`)
	s.send(asks, answers, apptest.Turn("c", 1), apptest.End("c", 1), apptest.Turn("c", 2), apptest.End("c", 2))
	s.db.Await(`SELECT turn_count, state FROM eval.conversations ORDER BY started_at`, "2|closed", "1|closed")
	s.db.Expect(`SELECT trace_id FROM eval.turns WHERE output = 'At 14:20.'`, asks.TraceID().String())
	s.awaitJudged()

	for _, query := range []string{"id=", "q=", "metric=answer_relevance&sort=worst&id="} {
		for span, text := range map[*apptest.Span]string{&asks: "At 14:20.", &answers: "At 14:20.", new(apptest.Turn("c", 1)): "Answer 1."} {
			b.visit(s.url("/conversations?" + query + strings.ToUpper(span.TraceID().String())))
			b.click(".opening")
			b.shows(".turn:target", text)
		}
	}
	b.visit(s.url("/traces/" + answers.TraceID().String()))
	b.click(".heading .button")
	b.shows(".turn:target", "At 14:20.")
}

func TestBrowserDrawsTextInItsOwnDirection(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), serveJudged(t, judgetest.Agreeable)
	s.send(reply("c", 1, "أعد تشغيل iPhone من فضلك.").With("input.value", "שלום iPhone"),
		reply("c", 2, "**iCloud** לא זמין כרגע:\n\n- נסה שוב מחר").With("input.value", "iCloud שלי לא עובד!"), reply("c", 3, "The word שלום is a greeting."), apptest.End("c", 3))
	s.db.Await(`SELECT count(*) FROM eval.scores WHERE metric = 'annoyed'`, "1")
	for _, path := range []string{"/scores/" + s.one(`SELECT id FROM eval.scores WHERE metric = 'annoyed'`), "/conversations/c"} {
		b.visit(s.url(path))
		b.expect(`[...document.querySelectorAll('.bubble')].map(e => getComputedStyle(e).direction).join() == 'rtl,rtl,rtl,rtl,ltr,ltr'`)
	}
	b.snap("directions")
}

func TestBrowserShowsARevisionAsItWas(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), serveJudged(t, judgetest.Agreeable)
	s.send(apptest.Turn("c", 2).With("conversation_goal", "Find the parcel"), apptest.Turn("c", 3), apptest.End("c", 4))
	s.db.Await(`SELECT revision FROM eval.scores WHERE metric = 'annoyed'`, "1")
	s.send(apptest.Turn("c", 1), apptest.Turn("c", 4).With("conversation_goal", "Get a refund"))
	s.db.Await(`SELECT revision FROM eval.scores WHERE metric = 'annoyed'`, "2")
	s.db.Rows(`UPDATE evaluator.batches SET state = 'aborted'`)

	b.visit(s.url("/conversations/c"))
	b.shows("aside", "Get a refund")
	b.click(`[aria-label=Revisions] a`)
	b.shows("aside", "Find the parcel")
	b.texts("#conversation-scores .pill b", "0.00", "2.00")
	b.expect(`!/Get a refund|aborted/.test(document.body.innerText)`)
	b.texts(".turn > header > a:first-child", "Turn 1", "Turn 2")
	b.shows("aside", apptest.Epoch.Add(20*time.Second).UTC().Format("15:04:05"))
	b.snap("revision")
	b.click(".turn > header > a")
	b.texts("h1", "Turn 1")
	b.shows(".notice", "now number 2")
}

func TestBrowserLinksToAMergedBatch(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serve(t, judgetest.Start(t, judgetest.Agreeable).Config("idle: 200ms\ngap: 15s\nmetrics: [{type: turn_count}, {type: user_frustration, mode: llm}]"))
	s.send(apptest.Turn("c", 1), apptest.Turn("c", 3))
	s.db.Await(`SELECT count(*) FROM eval.scores`, "4")
	s.send(apptest.Turn("c", 2))
	s.db.Await(`SELECT turn_count, state FROM eval.conversations`, "3|closed")

	b.visit(s.url("/conversations/c"))
	b.click(`[aria-label="Merged batches"] a`)
	b.texts(".bubble.user", "User: Question 3?")
	b.texts("#conversation-scores .pill b", "1.00", "0.00")
	b.click(".notice a")
	b.shows(".transcript", "Question 2?")
}

func TestBrowserListsOnlyTheScoresOfItsFilter(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := serveJudged(t, func(call judgetest.Call) judgetest.Answer {
		answer := judgetest.Agreeable(call)
		if strings.Contains(call.Prompt, "123456789") {
			for name, property := range gjson.GetBytes(call.Schema, "properties").Map() {
				best := fmt.Sprintf(`"%s":%s`, name, gjson.Get(answer.Content, name).Raw)
				if property.Get("type").Str == "integer" {
					answer.Content = strings.Replace(answer.Content, best, fmt.Sprintf(`"%s":%d`, name, max(property.Get("minimum").Int(), property.Get("enum.0").Int())), 1)
				}
			}
		}
		return answer
	}, `{type: expression, name: length, scope: turn, expr: "len(output)", direction: lower_is_better, threshold: 5}`)
	s.send(reply("a", 1, "123456789"))
	later := apptest.Traces(reply("a", 2, "1"), reply("b", 2, "123"))
	later.ResourceSpans().At(0).Resource().Attributes().PutStr("service.version", "2.0")
	s.export(later)
	s.db.Await(`SELECT score FROM eval.scores WHERE metric = 'answer_relevance' ORDER BY 1`, "0", "1", "1")

	b.visit(s.url("/conversations?sort=worst&metric=length"))
	b.texts(".chosen b", "9.00", "3.00")
	for _, query := range []string{"version=2.0", "from=" + apptest.Epoch.Add(15*time.Second).UTC().Format(time.RFC3339)} {
		b.visit(s.url("/conversations?sort=worst&metric=length&" + query))
		b.texts(".chosen b", "3.00", "1.00")
		b.visit(s.url("/conversations?sort=worst&metric=answer_relevance&" + query))
		b.texts(".chosen b", "1.00", "1.00")
	}
}

func TestBrowserFindsAPhraseAmongThousandsAtOnce(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), serveJudged(t, harsh("Question"))
	s.send(reply("many", 1, "I cannot help with that."), reply("many", 2, "I cannot help with that."), apptest.End("many", 2))
	s.db.Await(`SELECT metric FROM eval.scores WHERE NOT passed ORDER BY 1`, "annoyed", "non_answer", "non_answer")
	s.awaitJudged()
	s.multiply(2650, "20 days")
	long := strings.Repeat("A line of the terms.\n", 200) + "We can’t\nship to ΟΔΟΣ 5."
	s.db.Rows(`UPDATE evaluator.turns SET output = '` + long + `', user_id = 'u-4711' WHERE conversation_id = 'many-2650' AND position = 1`)

	for _, filters := range []string{"show=failed", "show=failed&metric=annoyed&sort=worst", "range=all"} {
		b.visit(s.url("/conversations?" + filters))
		b.follow(chromedp.SendKeys(chromedp.CSS("[name=q]"), "can't ship to οδος"+kb.Enter))
		b.texts(".thread code", "many-2650")
		b.texts(".found mark", "can’t\nship to ΟΔΟΣ")
		b.expect(`!document.querySelector('[rel=next]')`)
	}
	b.snap("found")
	b.click(".opening")
	b.expect(inView + `(document.querySelector('.turn:target mark.found'))`)
	for _, query := range []string{"q=U-4711", "id=u-4711", "user=u-4711&show=failed"} {
		b.visit(s.url("/conversations?" + query))
		b.texts(".thread code", "many-2650")
	}
	b.expect(`(window.asked ??= fetch(document.querySelector('.export a[download]').href).then(r => r.json()).then(j => window.got = j.conversation_id), window.got == 'many-2650')`)
}

func TestBrowserGoesBackToTheFilterThatApplies(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), serveJudged(t, judgetest.Agreeable)
	s.send(apptest.Chat("c", 1)...)
	s.awaitJudged()
	for path, choice := range map[string][2]string{"/": {"range", "24h"}, "/conversations": {"metric", "answer_relevance"}} {
		b.visit(s.url(path))
		menu := fmt.Sprintf(`document.querySelector('[name=%s]')`, choice[0])
		b.expect(fmt.Sprintf(`(%s.value = %q, true)`, menu, choice[1]))
		b.click(".filters button")
		b.expect(fmt.Sprintf(`location.search.includes(%q) && (history.back(), true)`, choice[1]))
		b.expect(`location.search == '' && document.readyState == 'complete' && performance.now() > 300`)
		b.expect(menu + `.selectedOptions[0].value != '` + choice[1] + `'`)
	}
}

func TestBrowserMarksAQuoteWhereItWasSaid(t *testing.T) {
	t.Parallel()
	const phrase = "This is useless"
	b := openBrowser(t)
	s := serveJudged(t, harsh(phrase), "{type: user_frustration, mode: heuristic}", "{type: turn_relevancy}", "{type: groundedness}",
		`{type: expression, name: near, scope: turn, expr: "0.796", direction: higher_is_better, threshold: 0.8}`)
	turn := reply("c", 1, "You wrote: "+phrase+". I cannot help with that.").With("input.value", phrase+". I cannot help with that.")
	s.send(turn, turn.Tool("notes").With("gen_ai.tool.call.result", strings.Repeat("An old note.\n", 100)+phrase), apptest.End("c", 1))
	s.db.Await(`SELECT count(*) FROM eval.scores WHERE status = 'ok'`, "8")

	for metric, place := range map[string]string{
		"user_frustration": ".user", "annoyed": ".user", "non_answer": ".assistant", "turn_relevancy": ".assistant", "groundedness": ".extra",
	} {
		b.visit(s.url("/scores/" + s.one(`SELECT id FROM eval.scores WHERE metric = '`+metric+`'`)))
		b.expect(fmt.Sprintf(`(marks => marks.length > 0 && marks.every(m => m.closest(%q) && m.checkVisibility() &&
			m.getBoundingClientRect().bottom <= m.parentNode.getBoundingClientRect().bottom))([...document.querySelectorAll('mark')]) // %s`, place, metric))
		b.snap("quote-" + metric)
	}
	b.visit(s.url("/conversations?metric=near"))
	b.texts(".chosen b", "0.796")
	b.click(".chosen")
	b.texts(".outcome .value", "0.796")
	b.shows(".outcome", "threshold 0.80")
}

func TestBrowserShowsOddValuesTruly(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), serveJudged(t, judgetest.Agreeable)
	picture := "data:image/png;base64," + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("not a real picture ", 2000)))
	turn := apptest.Span{Trace: "t", Name: "chat", Start: 999 * time.Nanosecond, Duration: time.Nanosecond, Attributes: map[string]any{
		"conversation_id": "c", "gen_ai.operation.name": "chat", "order": int64(1234567890123456789),
		"gen_ai.input.messages":  `[{"role":"user","content":[{"type":"text","text":"What is this?"},{"type":"image_url","image_url":{"url":"` + picture + `"}}]}]`,
		"gen_ai.output.messages": `[{"role":"assistant","content":"Here it is: ` + picture + ` as you asked."}]`,
	}}
	s.send(turn)
	s.db.Await(`SELECT count(*) FROM eval.scores`, "2")
	for _, path := range []string{"/conversations/c", "/scores/" + s.one(`SELECT id FROM eval.scores WHERE metric = 'answer_relevance'`), "/turns/" + s.one(`SELECT id FROM eval.turns`)} {
		b.visit(s.url(path))
		b.shows(".assistant", "Here it is: [image/png, 38,000 bytes] as you asked.")
		b.shows(".attachments", "image")
		b.expect(`!document.body.innerText.includes('0 ms') && document.body.scrollHeight < 1500`)
	}
	b.shows(".fields", "1234567890123456789")
	b.snap("odd-values")
	b.click(".span-link")
	b.shows("#attributes", "1234567890123456789")
	b.expect(`document.body.innerText.length < 2000`)
}

func TestBrowserSaysWhatAJudgeOwes(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	b := openBrowser(t)
	s := serveJudged(t, func(call judgetest.Call) judgetest.Answer {
		if up.Load() {
			return judgetest.Agreeable(call)
		}
		return judgetest.Error(http.StatusServiceUnavailable, "down", "try later")
	})
	s.send(apptest.Chat("c", 1)...)
	s.db.Await(`SELECT count(*) FROM eval.scores`, "2")
	b.visit(s.url("/conversations"))
	b.texts(".pill.pending", "annoyed pending", "answer_relevance pending")
	b.click(".opening")
	b.shows(".notice", "Judged scores are pending")
	b.texts(".turn .pending, #conversation-scores .pending", "answer_relevance pending", "annoyed pending")
	b.snap("pending")
	b.click(".turn > header > a")
	b.shows(".notice", "Judged scores are pending")

	up.Store(true)
	s.db.Await(`SELECT count(*) FROM eval.scores WHERE status = 'ok'`, "4")
	for _, path := range []string{"/conversations", "/conversations/c"} {
		b.visit(s.url(path))
		b.texts(".pending")
	}
}

func TestBrowserRendersMarkdownAndLoadsNothing(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), serveJudged(t, judgetest.Agreeable)
	text := "## Your options\n\n1. **Return** it with `RMA-7`\n2. Keep it\n\n| Plan | Price |\n|---|--:|\n| Basic | $5 |\n\n```sh\ncurl shop.example\n```\n\n" +
		"![map](" + s.url("/pixel") + ") [run](javascript:window.ran=1) <img src=/pixel onerror=window.ran=1><script>window.ran=1</script>"
	s.send(reply("c", 1, text))
	s.awaitJudged()
	b.visit(s.url("/conversations/c"))
	b.texts(".markdown :is(h4, strong, td)", "Your options", "Return", "Basic", "$5")
	b.shows(".markdown", "<script>window.ran=1</script>")
	b.expect(`!window.ran && !document.querySelector('.bubble :is(img, script, [href^=java])') && !document.body.innerText.includes('**Return**')`)
	b.expect(`performance.getEntriesByType('resource').every(r => r.name.includes('/assets/'))`)
	b.snap("markdown")
	b.do(chromedp.Click(chromedp.CSS(".plain summary")))
	b.shows(".assistant", text)
	b.expect(`!document.querySelector('.markdown').checkVisibility()`)

	b.visit(s.url("/conversations/c?q=" + url.QueryEscape("**return**")))
	b.texts("mark", "**Return**")
}
