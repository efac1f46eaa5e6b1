package redact

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Traces redacts a request in place.
func (r *Redactor) Traces(traces ptrace.Traces) {
	if r == nil {
		return
	}
	for _, resource := range traces.ResourceSpans().All() {
		r.attributes(resource.Resource().Attributes())
		for _, scope := range resource.ScopeSpans().All() {
			r.attributes(scope.Scope().Attributes())
			for _, span := range scope.Spans().All() {
				r.span(span)
			}
		}
	}
}

func (r *Redactor) span(span ptrace.Span) {
	span.SetName(r.Text(span.Name()))
	span.Status().SetMessage(r.Text(span.Status().Message()))
	span.TraceState().FromRaw(r.Text(span.TraceState().AsRaw()))
	r.attributes(span.Attributes())
	for _, event := range span.Events().All() {
		event.SetName(r.Text(event.Name()))
		r.attributes(event.Attributes())
	}
	for _, link := range span.Links().All() {
		link.TraceState().FromRaw(r.Text(link.TraceState().AsRaw()))
		r.attributes(link.Attributes())
	}
}

// Logs redacts a request in place.
func (r *Redactor) Logs(logs plog.Logs) {
	if r == nil {
		return
	}
	for _, resource := range logs.ResourceLogs().All() {
		r.attributes(resource.Resource().Attributes())
		for _, scope := range resource.ScopeLogs().All() {
			r.attributes(scope.Scope().Attributes())
			for _, record := range scope.LogRecords().All() {
				r.attributes(record.Attributes())
				r.value(record.Body(), place{})
			}
		}
	}
}

func (r *Redactor) attributes(attributes pcommon.Map) {
	r.members(attributes, func(name string) (keep []string, isID bool) {
		keep, listed := r.ids[name]
		return keep, listed && keep == nil
	})
}

// members redacts the names and values of a map, except the values that are ids.
func (r *Redactor) members(m pcommon.Map, ids func(name string) (keep []string, isID bool)) {
	revealing := false
	for name, value := range m.All() {
		if keep, isID := ids(name); !isID {
			r.value(value, place{name: name, keep: keep})
			revealing = revealing || r.Text(name) != name
		}
	}
	if !revealing {
		return
	}
	// The order is kept, so that a re-sent log record is still known by its digest.
	renamed := pcommon.NewMap()
	for name, value := range m.All() {
		value.MoveTo(renamed.PutEmpty(r.Text(name)))
	}
	renamed.MoveTo(m)
}

func (r *Redactor) value(v pcommon.Value, at place) {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		if text := r.field(v.Str(), at); text != v.Str() {
			v.SetStr(text)
		}
	case pcommon.ValueTypeInt:
		digits := strconv.FormatInt(v.Int(), 10)
		if text := r.field(digits, at); text != digits {
			v.SetStr(text)
		}
	case pcommon.ValueTypeBytes:
		if raw := v.Bytes().AsRaw(); utf8.Valid(raw) {
			v.Bytes().FromRaw([]byte(r.field(string(raw), at)))
		}
	case pcommon.ValueTypeSlice:
		for _, item := range v.Slice().All() {
			r.value(item, place{name: at.name})
		}
	case pcommon.ValueTypeMap:
		r.members(v.Map(), func(name string) ([]string, bool) { return nil, slices.Contains(at.keep, name) })
	default:
	}
}
