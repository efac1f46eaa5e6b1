package record

// EvaluationDeferred is the incident of work that waits for a budget. Its subject is the metric.
const EvaluationDeferred IncidentKind = "evaluation_deferred"

// JudgeMisconfigured is the incident of work that waits for a key, a model or a spend limit to be mended. Its subject is the judge.
const JudgeMisconfigured IncidentKind = "judge_misconfigured"

// The incidents of the export. Their subject is the backend.
const (
	ExportDelayed IncidentKind = "export_delayed"
	ExportDropped IncidentKind = "export_dropped"
)

// IncidentKind says where something went wrong.
type IncidentKind string

// The kinds of incident, with what the subject of each is.
const (
	Refused              IncidentKind = "refused"                // the cause
	TraceSetAside        IncidentKind = "trace_set_aside"        // the trace id
	TraceCut             IncidentKind = "trace_cut"              // the trace id
	ConversationSetAside IncidentKind = "conversation_set_aside" // the conversation id
	EvaluationDelayed    IncidentKind = "evaluation_delayed"     // the metric
)

// Incident is something that went wrong, once or several times.
type Incident struct {
	Project string
	Kind    IncidentKind
	Subject string
	Count   int64
	// Detail is the latest error.
	Detail string
}

// EvaluationFailed is the kind under which RecentIncidents lists error results, by metric.
const EvaluationFailed IncidentKind = "evaluation_failed"

// Erased is the incident of spans that were dropped because of an earlier erasure.
const Erased IncidentKind = "erased"
