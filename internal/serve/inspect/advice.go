package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect/inspectdb"
)

const (
	// worryingLag is well past any pause between two chunks of work.
	worryingLag = 10 * time.Second
	// manyBatches is how many batches of one turn each suggest an id made anew for each request.
	manyBatches = 10
	// maxSources bounds the advice about a fleet of services with one mistake.
	maxSources = 5
)

var flagAdvice = []struct {
	flag   conversation.Flag
	advice string
}{
	{conversation.FlagRootMissing, "were formed without their root span: export the request or agent span too, and flush before the process ends"},
	{conversation.FlagTruncated, "were cut short: raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT in the application"},
	{conversation.FlagGuessed, "have an input that may not be what a user typed, so metrics that read it skip them: put a span with input.value around each turn"},
	{conversation.FlagGuessedReply, "have a program's data for their output, so metrics that read it skip them: put a span with output.value around each turn"},
	{conversation.FlagNoReply, "did not fail, but no reply was found, so metrics that read it skip them: record the reply, also when it is streamed, as output.value"},
	{conversation.FlagRepaired, "held NUL or invalid UTF-8, which was replaced: see how the application cuts or decodes text"},
}

type advice []string

func (a *advice) add(format string, args ...any) { *a = append(*a, fmt.Sprintf(format, args...)) }

func (r *Report) advise() []string {
	a := advice{}
	if r.Lag > worryingLag {
		a.add("Grouping is %s behind. Start serve with the work role; if it runs, read its log, and add workers or replicas.", r.Lag.Round(time.Second))
	}
	a.onIncidents(r)
	a.onArrivals(r)
	for _, shared := range r.SharedIDs {
		a.add("%d users share the conversation id %.100q, so their turns are scored as one conversation. Give each conversation an id of its own.",
			shared.Users, shared.ConversationID)
	}
	if len(r.Suggestions) > 0 {
		a.add("Some attributes look like the text or the id that turns lack. If the examples are right, " +
			"put the suggested block into the config, restart the server, and run backfill --regroup.")
	}
	var seen advice
	seen.onTurns(r)
	seen.onSources(r)
	for _, f := range flagAdvice {
		if n := r.Flags[string(f.flag)]; n > 0 {
			seen.add("%d of %d turns %s.", n, r.Turns, f.advice)
		}
	}
	seen.onResults(r)
	for _, text := range seen {
		if r.Sampled {
			text = fmt.Sprintf("In a sample of %d traces: %s", r.Examined, text)
		}
		a = append(a, text)
	}
	return slices.Compact(a)
}

func (a *advice) onArrivals(r *Report) {
	switch {
	case r.Traces == 0 && slices.ContainsFunc(r.Incidents, func(i inspectdb.RecentIncident) bool { return i.Kind == record.Erased }):
	case r.LastArrival == nil:
		a.add("No span has ever arrived. Set OTEL_EXPORTER_OTLP_ENDPOINT in the application to this server's OTLP port "+
			"(by default 4318 for HTTP, 4317 for gRPC), and flush the tracer provider before a short program ends. "+
			"If it sends with a token, its spans are in that token's project; this report is of project %s.", r.Project)
	case r.Traces == 0:
		a.add("Nothing has arrived since %s. See that the application is running, and what its exporter logs.", r.LastArrival.UTC().Format(time.DateTime+" MST"))
	}
}

func (a *advice) onTurns(r *Report) {
	switch {
	case r.Traces == 0, r.Turns > 0:
	case r.Queued > 0 && r.Lag <= worryingLag:
		a.add("No turn is ready yet. One is once its spans have been quiet for --settle; model calls whose root is still to come wait up to two minutes.")
	case len(r.NoTurn) > 0:
		a.add("No trace gave a turn. The commonest reason: %s.", r.NoTurn[0].Reason)
	}
}

// onSources speaks only when turns lack something, since one span can make up for another.
func (a *advice) onSources(r *Report) {
	var noContent, noID advice
	for _, s := range r.Sources {
		content, id := grouping.Advice(s.Producer)
		if s.Library != "" {
			ownContent, ownID := grouping.Advice("")
			content = fmt.Sprintf("They come from %s; see whether it has a setting to record messages. If not: %s", s.Library, ownContent)
			id = fmt.Sprintf("They come from %s; see whether it has a setting for a session's id. If not: %s", s.Library, ownID)
		}
		service := cmp.Or(s.Service, "a service without a name")
		if s.content.goesOn() && r.Flags[string(conversation.FlagNoContent)] > 0 {
			noContent.add("%d %s spans of %s hold no messages, so text metrics skip their turns. %s", s.WithoutContent, s.Producer, service, content)
		}
		if s.id.goesOn() && r.TurnsWithoutID > 0 {
			noID.add("%d %s spans of %s have no conversation id, so their turns get no conversation scores. %s", s.WithoutID, s.Producer, service, id)
		}
	}
	*a = slices.Concat(*a, noContent[:min(len(noContent), maxSources)], noID[:min(len(noID), maxSources)])
}

func (a *advice) onResults(r *Report) {
	open, ended := r.Batches["open"], r.Batches["closed"]+r.Batches["aborted"]
	if open > 0 && ended == 0 {
		a.add("No conversation has closed yet, so none has conversation scores. One closes after --idle of silence (15 minutes by default), or at once on conversation_end.")
	}
	if r.LoneTurns >= manyBatches && r.LoneTurns == open+ended {
		a.add("Every conversation has one turn. If users say more, keep the conversation id the same from one request to the next.")
	}
	if r.Turns > 0 && open == 0 && len(r.Results)+len(r.Backlog) == 0 {
		a.add("There are turns but no results: see that the server's config lists metrics, and a turn metric for turns without an id.")
	}
	scored := map[string]bool{}
	for _, result := range r.Results {
		scored[result.Metric] = scored[result.Metric] || result.Status == string(conversation.StatusOK)
	}
	var skipped []string
	for _, result := range r.Results {
		if result.Status == string(conversation.StatusSkipped) && !scored[result.Metric] {
			skipped = append(skipped, fmt.Sprintf("%s (%s)", result.Metric, result.Reason))
		}
	}
	if len(skipped) > 0 {
		a.add("These metrics skipped every turn or batch: %s.", strings.Join(skipped, "; "))
	}
}
