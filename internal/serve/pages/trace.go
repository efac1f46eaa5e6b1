package pages

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/demo"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	longestField = 64 << 10
	// deepestIndent is how many levels the style sheet indents.
	deepestIndent = 8
)

var (
	shownOfATrace = storage.TraceLimits{Spans: 1000, Bytes: 16 << 20}
	traceID       = regexp.MustCompile(`^[0-9a-f]{32}$`)
)

type traceView struct {
	conversation.SpanRef
	Tree []spanRow
	Cut  bool
	// Span is nil if it is not stored.
	Span               *spanDetail
	ViewerURL, TurnURL string
}

type spanRow struct {
	Name, URL            string
	Depth                int
	Seconds, Left, Width float64
	Failed, Current      bool
	span                 telemetry.Span
	parent               *spanRow
}

type spanDetail struct {
	Name, Kind, Scope, Parent, Failure string
	Failed                             bool
	StartedAt                          time.Time
	Seconds                            float64
	Attributes, Resource               []field
	Events                             []event
	Links                              []conversation.SpanRef
}

// event is a span event or a log record.
type event struct {
	Name   string
	At     time.Time
	Fields []field
}

type field struct {
	Key   string
	Value passage
}

func fieldsOf(values map[string]any) (fields []field) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fields = append(fields, field{key, newPassage(readableValue(values[key]), longestField)})
	}
	return fields
}

func (s *site) trace(r *http.Request, read reader) (page, error) {
	ctx := r.Context()
	v := traceView{SpanRef: conversation.SpanRef{TraceID: strings.ToLower(r.PathValue("trace")), SpanID: strings.ToLower(r.FormValue("span"))}}
	if !traceID.MatchString(v.TraceID) {
		return page{}, notFound("%.80q is not a trace id, which has 32 hexadecimal digits.", v.TraceID)
	}
	stored, err := read.spans.Trace(ctx, v.TraceID, v.SpanID, shownOfATrace)
	if err != nil {
		return page{}, err
	}
	if len(stored.Trace.Spans) == 0 {
		return page{}, &problem{
			Status: http.StatusNotFound, Heading: "No spans of this trace are stored", ViewerURL: s.viewerURL(v.SpanRef),
			Message: "They may have expired or been erased, or not have been sent here. Scores can outlive their spans.",
		}
	}
	rows := spanTree(stored.Trace.Spans)
	v.SpanID = cmp.Or(v.SpanID, rows[0].span.SpanID().String())
	v.Cut, v.ViewerURL = stored.Cut, s.viewerURL(v.SpanRef)

	p := page{template: "trace", Title: "Trace", Section: "conversations"}
	var lineage []string
	for _, row := range rows {
		if row.Current = row.span.SpanID().String() == v.SpanID; row.Current {
			v.Span, p.Title = describeSpan(row.span, stored.Trace.Logs), row.Name
			app, named := row.span.Resource.Attributes().Get("service.name")
			p.Sample = named && app.Str() == demo.App
			for above := row; above != nil; above = above.parent {
				lineage = append(lineage, above.span.SpanID().String())
			}
		}
		v.Tree = append(v.Tree, *row)
	}
	turns, err := read.RootedTurns(ctx, v.TraceID, lineage)
	if len(turns) > 0 {
		v.TurnURL = turnURL(turns[0].ConversationID, turns[0].ID)
	} else if err == nil {
		var traced []filterdb.Traced
		if traced, err = read.TurnsOfTrace(ctx, v.TraceID); len(traced) == 1 {
			v.TurnURL = turnURL(traced[0].ConversationID, traced[0].TurnID)
		}
	}
	p.View = v
	return p, err
}

// spanTree orders spans depth first. Orphans and spans in a cycle of parents start trees of their own.
func spanTree(spans []telemetry.Span) (rows []*spanRow) {
	slices.SortFunc(spans, func(a, b telemetry.Span) int {
		return cmp.Or(cmp.Compare(a.StartTimestamp(), b.StartTimestamp()), cmp.Compare(a.SpanID().String(), b.SpanID().String()))
	})
	children, unplaced := map[pcommon.SpanID][]telemetry.Span{}, map[pcommon.SpanID]bool{}
	start, length := spans[0].StartTimestamp(), 1e-9
	for _, span := range spans {
		children[span.ParentSpanID()], unplaced[span.SpanID()] = append(children[span.ParentSpanID()], span), true
		length = max(length, between(start, span.EndTimestamp()), between(start, span.StartTimestamp()))
	}
	var place func(span telemetry.Span, parent *spanRow)
	place = func(span telemetry.Span, parent *spanRow) {
		if !unplaced[span.SpanID()] {
			return
		}
		unplaced[span.SpanID()] = false
		row := &spanRow{
			Name: span.Name(), URL: spanURL(conversation.SpanRef{TraceID: span.TraceID().String(), SpanID: span.SpanID().String()}),
			Seconds: between(span.StartTimestamp(), span.EndTimestamp()), Failed: span.Status().Code() == ptrace.StatusCodeError,
			span: span, parent: parent,
		}
		row.Left, row.Width = min(round(100*between(start, span.StartTimestamp())/length), 99), max(round(100*row.Seconds/length), 1)
		if parent != nil {
			row.Depth = min(parent.Depth+1, deepestIndent)
		}
		rows = append(rows, row)
		for _, child := range children[span.SpanID()] {
			place(child, row)
		}
	}
	for _, span := range spans {
		if _, hasParent := unplaced[span.ParentSpanID()]; !hasParent {
			place(span, nil)
		}
	}
	for _, span := range spans {
		place(span, nil)
	}
	return rows
}

// between is in seconds, and never negative.
func between(from, to pcommon.Timestamp) float64 { return float64(max(to, from)-from) / 1e9 }

func describeSpan(span telemetry.Span, logs []telemetry.Log) *spanDetail {
	d := &spanDetail{
		Name: span.Name(), Kind: span.Kind().String(), Scope: strings.TrimSpace(span.Scope.Name() + " " + span.Scope.Version()),
		Parent: span.ParentSpanID().String(), Failure: span.Status().Message(), Failed: span.Status().Code() == ptrace.StatusCodeError,
		StartedAt: span.StartTimestamp().AsTime(), Seconds: between(span.StartTimestamp(), span.EndTimestamp()),
		Attributes: fieldsOf(span.Attributes().AsRaw()), Resource: fieldsOf(span.Resource.Attributes().AsRaw()),
	}
	for _, e := range span.Events().All() {
		d.Events = append(d.Events, event{e.Name(), e.Timestamp().AsTime(), fieldsOf(e.Attributes().AsRaw())})
	}
	for _, record := range logs {
		if record.SpanID() != span.SpanID() {
			continue
		}
		fields := fieldsOf(record.Attributes().AsRaw())
		if body := record.Body().AsRaw(); body != nil {
			fields = append(fields, fieldsOf(map[string]any{"body": body})...)
		}
		d.Events = append(d.Events, event{cmp.Or(record.EventName(), "log record"), cmp.Or(record.Timestamp(), record.ObservedTimestamp()).AsTime(), fields})
	}
	for _, l := range span.Links().All() {
		d.Links = append(d.Links, conversation.SpanRef{TraceID: l.TraceID().String(), SpanID: l.SpanID().String()})
	}
	return d
}
