package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect/inspectdb"
)

// refusalsOver is how long spans must have gone on arriving since a refusal, for its cause to count as mended.
const refusalsOver = 5 * time.Minute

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

// trouble is one cause, with the metrics that it holds up and those whose evaluations it has ended.
type trouble struct {
	judge, detail   string
	misconfigured   bool
	delayed, failed []string
}

// onIncidents gives one piece of advice for each cause, and none for what is over.
func (a *advice) onIncidents(r *Report) {
	for _, t := range troubles(r) {
		*a = append(*a, t.advice())
	}
	var given []record.IncidentKind
	for _, i := range r.Incidents {
		// The latest of each kind comes first, and speaks for the rest.
		if text := r.adviceOn(i); text != "" && (i.Kind == record.Refused || !slices.Contains(given, i.Kind)) {
			*a, given = append(*a, text), append(given, i.Kind)
		}
	}
}

func (r *Report) adviceOn(i inspectdb.RecentIncident) string {
	switch {
	case i.Kind == record.Refused && (r.LastArrival == nil || r.LastArrival.Sub(i.Last) < refusalsOver):
		return fmt.Sprintf("Data was refused as %s: %s.", i.Subject, cmp.Or(refusalAdvice[i.Subject], "the sender's log has the cause"))
	case i.Kind == record.TraceSetAside && r.open.SetAside, i.Kind == record.ConversationSetAside:
		return "Something could not be grouped and was set aside; the incidents say what. Its spans are kept, and it is tried again on the side."
	case i.Kind == record.TraceCut:
		return "Some turns are too large to be read whole, and are flagged truncated. If they have too many spans, raise limits.max_spans_per_trace."
	case i.Kind == record.Erased:
		return fmt.Sprintf("%d spans were acknowledged and dropped, because their conversation or user has been erased. An erased conversation id stays erased: use a new one.", i.Count)
	case i.Kind == record.EvaluationDeferred && r.open.Deferred:
		return "Evaluations wait for a judge's budget: raise it, or judge less with when and sample. The latest: " + i.Detail
	case i.Kind == record.ExportDelayed && r.open.exportWaits:
		return "The export is delayed, and will be tried again: " + i.Detail
	case i.Kind == record.ExportDropped:
		return "Evaluation spans were not exported; their scores are stored. See the export settings: " + i.Detail
	}
	return ""
}

// troubles gathers the metrics by judge. Errors join the outage that still holds up their metric.
func troubles(r *Report) (all []*trouble) {
	find := func(is func(*trouble) bool, fresh trouble) *trouble {
		if i := slices.IndexFunc(all, is); i >= 0 {
			return all[i]
		}
		all = append(all, &fresh)
		return &fresh
	}
	for _, i := range r.Incidents {
		if i.Kind == record.EvaluationDelayed {
			judge, detail := "", i.Detail
			if rest, ok := strings.CutPrefix(detail, "judge "); ok {
				judge, detail, _ = strings.Cut(rest, ": ")
			}
			t := find(func(t *trouble) bool { return t.judge == judge }, trouble{judge: judge, detail: detail})
			t.delayed = append(t.delayed, i.Subject)
		}
	}
	all = slices.DeleteFunc(all, func(t *trouble) bool {
		return !slices.ContainsFunc(t.delayed, func(metric string) bool { return slices.Contains(r.open.Failing, metric) })
	})
	for _, i := range r.Incidents {
		if i.Kind == record.EvaluationFailed {
			t := find(func(t *trouble) bool { return t.delayed == nil || slices.Contains(t.delayed, i.Subject) }, trouble{detail: i.Detail})
			t.failed = append(t.failed, i.Subject)
		}
		for _, t := range all {
			if i.Kind == record.JudgeMisconfigured && i.Subject == t.judge {
				t.misconfigured, t.detail = true, cmp.Or(i.Detail, t.detail)
			}
		}
	}
	return all
}

func (t *trouble) advice() string {
	var parts advice
	slices.Sort(t.delayed)
	slices.Sort(t.failed)
	if t.misconfigured {
		parts.add("Judge %s could not be used as it was set up. Mend that, and restart the server if its config changes.", t.judge)
	} else if t.judge != "" {
		parts.add("Judge %s is failing.", t.judge)
	}
	if t.delayed != nil {
		parts.add("Evaluations of %s are delayed, and will be tried again for up to retry_for.", strings.Join(t.delayed, ", "))
	}
	if t.failed != nil {
		parts.add("Evaluations of %s ended in errors. Run check, mend the cause, and repair them with backfill --metric %s. "+
			"Give both commands the server's --config, --judge-model and --judge-url.", strings.Join(t.failed, ", "), strings.Join(t.failed, " --metric "))
	}
	if t.detail != "" {
		parts.add("The latest: %s", t.detail)
	}
	return strings.Join(parts, " ")
}
