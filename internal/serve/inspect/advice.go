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

var refusalAdvice = map[string]string{
	"unauthorized":    "send a token that has the ingest right, as OTEL_EXPORTER_OTLP_HEADERS=\"Authorization=Bearer%20TOKEN\"",
	"wrong_path":      "OTEL_EXPORTER_OTLP_ENDPOINT takes no path, while OTEL_EXPORTER_OTLP_TRACES_ENDPOINT and an endpoint given in code must end in /v1/traces",
	"wrong_port":      "a gRPC exporter is sending to the HTTP port; send to the gRPC port (by default 4317), or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
	"unsupported":     "send protobuf or JSON, plain or with gzip or zstd",
	"malformed":       "the sender's log has the cause; gRPC and HTTP have separate ports",
	"too_large":       "send smaller batches, or raise the limit that the sender's log names",
	"invalid_id":      "give each span a trace id of 16 bytes and a span id of 8, not all zero",
	"trace_too_large": "start a trace for each turn, or raise limits.max_spans_per_trace",
	"overloaded":      "senders will retry; add replicas, or raise limits.max_in_flight_bytes",
	"timeout":         "senders will retry; they or the database are slow",
	"unavailable":     "senders will retry; the database did not answer, or grouping was past limits.max_lag",
}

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
	for _, incident := range r.Incidents {
		a.onIncident(incident)
	}
	a.onArrivals(r)
	for _, shared := range r.SharedIDs {
		a.add("%d users share the conversation id %.100q, so their turns are scored as one conversation. Give each conversation an id of its own.",
			shared.Users, shared.ConversationID)
	}
	if len(r.Suggestions) > 0 {
		a.add("Some attributes look like the text or the id that turns lack. If the examples are right, " +
			"put the suggested block into the config, restart the server, and run backfill --regroup.")
	}
	a.onSources(r)
	for _, f := range flagAdvice {
		if n := r.Flags[string(f.flag)]; n > 0 {
			a.add("%d of %d turns %s.", n, r.Turns, f.advice)
		}
	}
	a.onResults(r)
	return slices.Compact(a)
}

func (a *advice) onIncident(i inspectdb.RecentIncident) {
	switch i.Kind {
	case record.Refused:
		a.add("Data was refused as %s: %s.", i.Subject, cmp.Or(refusalAdvice[i.Subject], "the sender's log has the cause"))
	case record.TraceSetAside, record.ConversationSetAside:
		a.add("Something could not be grouped and was set aside; the incidents say what. Its spans are kept, and it is tried again on the side.")
	case record.TraceCut:
		a.add("Some turns are too large to be read whole, and are flagged truncated. If they have too many spans, raise limits.max_spans_per_trace.")
	case record.Erased:
		a.add("%d spans were acknowledged and dropped, because their conversation or user has been erased. An erased conversation id stays erased: use a new one.", i.Count)
	case record.EvaluationDelayed:
		a.add("%s is delayed, and will be tried again: %s", i.Subject, i.Detail)
	case record.JudgeMisconfigured:
		a.add("Judge %s could not be used as it was set up. Mend that, and restart the server if its config changes. "+
			"Evaluations wait for up to retry_for, and then need a backfill. The latest: %s", i.Subject, i.Detail)
	case record.EvaluationDeferred:
		a.add("Evaluations wait for a judge's budget: raise it, or judge less with when and sample. The latest: %s", i.Detail)
	case record.ExportDelayed:
		a.add("The export is delayed, and will be tried again: %s", i.Detail)
	case record.ExportDropped:
		a.add("Evaluation spans were not exported; their scores are stored. See the export settings: %s", i.Detail)
	case record.EvaluationFailed:
		a.add("%s ended in errors. Run check, mend the cause, and repair them with backfill --metric %[1]s. "+
			"Give both commands the server's --config, --judge-model and --judge-url. The latest: %s", i.Subject, i.Detail)
	}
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
	case r.Turns > 0:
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
		if s.WithoutContent > 0 && r.Flags[string(conversation.FlagNoContent)] > 0 {
			noContent.add("%d %s spans of %s hold no messages, so text metrics skip their turns. %s", s.WithoutContent, s.Producer, service, content)
		}
		if s.WithoutID > 0 && r.TurnsWithoutID > 0 {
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
		a.add("These metrics skipped every subject: %s.", strings.Join(skipped, "; "))
	}
}
