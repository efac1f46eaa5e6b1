package otlp

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"
)

var jaegerKinds = map[string]int{"internal": 1, "server": 2, "client": 3, "producer": 4, "consumer": 5}

// fieldTags are the tags in which Jaeger keeps a span's fields, or notes of its own.
var fieldTags = map[string]string{
	"span.kind": "kind", "w3c.tracestate": "traceState", "internal.span.format": "format",
	"otel.status_code": "code", "otel.status_description": "message", "error": "error",
	"otel.scope.name": "scope", "otel.library.name": "scope",
	"otel.scope.version": "version", "otel.library.version": "version",
	"otel.dropped_attributes_count": "droppedAttributesCount", "otel.dropped_events_count": "droppedEventsCount",
}

// FromJaeger returns the OTLP JSON request for Jaeger's traces: one, or a list.
// They must be valid JSON. Values are copied unchecked, for [Screen] to judge.
func FromJaeger(traces gjson.Result, limits Limits) ([]byte, error) {
	j := jaeger{tally: tally{Request{limits: limits}}, out: []byte(`{"resourceSpans":[`)}
	if traces.IsObject() {
		j.trace(traces)
	} else {
		j.each(traces, j.trace)
	}
	j.write("]}")
	return j.out, j.err
}

// jaeger writes OTLP. It counts as it goes, since that can be many times longer than its source.
type jaeger struct {
	tally
	out []byte
	err error
}

func (j *jaeger) write(texts ...string) {
	for _, text := range texts {
		j.out = append(j.out, text...)
	}
}

// element begins an object in the open list, and counts it as one of f.
func (j *jaeger) element(f field) {
	if j.out[len(j.out)-1] != '[' {
		j.write(",")
	}
	j.write("{")
	j.err = cmp.Or(j.err, j.count(&f))
}

func (j *jaeger) each(list gjson.Result, visit func(gjson.Result)) {
	if list.IsArray() {
		list.ForEach(func(_, value gjson.Result) bool {
			visit(value)
			return j.err == nil
		})
	}
}

// trace writes each process once, with all its spans.
func (j *jaeger) trace(trace gjson.Result) {
	processes, spansOf := map[string]gjson.Result{}, map[string][]string{}
	maps.Copy(processes, trace.Get("processes").Map())
	var order []string
	waiting := j.tally
	j.each(trace.Get("spans"), func(span gjson.Result) {
		// Where there is no table of processes, a span holds its own.
		id := span.Get("processID").Str
		if !processes[id].Exists() {
			process := span.Get("process")
			id, processes[process.Raw] = process.Raw, process
		}
		if spansOf[id] == nil {
			order = append(order, id)
		}
		spansOf[id], j.err = append(spansOf[id], span.Raw), waiting.count(&field{role: roleRecord})
	})
	for _, id := range order {
		if j.err == nil {
			j.process(processes[id], spansOf[id])
		}
	}
}

func (j *jaeger) process(process gjson.Result, spans []string) {
	j.element(field{weight: 3})
	j.write(`"resource":{"attributes":[`)
	if name := process.Get("serviceName"); name.Str != "" && name.Str != "OTLPResourceNoServiceName" {
		j.element(field{weight: 1})
		j.write(`"key":"service.name","value":{"stringValue":`, name.Raw, "}}")
	}
	j.each(process.Get("tags"), j.attribute)
	j.write(`]},"scopeSpans":[`)
	// Some versions of Jaeger move a span's scope to its process.
	inherited, open := fieldsOf(process), ""
	for _, raw := range spans {
		span := gjson.Parse(raw)
		fields := fieldsOf(span)
		named := fields
		if !fields["scope"].Exists() {
			named = inherited
		}
		// A process may name the scope of any number of spans, so only so much of the name is repeated.
		scope := fmt.Sprintf(`"scope":{"name":%s,"version":%s},"spans":[`, short(named["scope"]), short(named["version"]))
		if scope != open {
			if open != "" {
				j.write("]}")
			}
			j.element(field{weight: 3})
			j.write(scope)
			open = scope
		}
		if j.span(span, fields); j.err != nil {
			return
		}
	}
	j.write("]}]}")
}

func short(name gjson.Result) string {
	if name.Type != gjson.String || len(name.Raw) > 256 {
		return `""`
	}
	return name.Raw
}

// fieldsOf returns the values of the tags that are fields.
func fieldsOf(owner gjson.Result) map[string]gjson.Result {
	fields := map[string]gjson.Result{}
	owner.Get("tags").ForEach(func(_, tag gjson.Result) bool {
		if name := fieldOf(tag); name != "" {
			fields[name] = tag.Get("value")
		}
		return true
	})
	return fields
}

func fieldOf(tag gjson.Result) string {
	name := fieldTags[tag.Get("key").Str]
	if name == "error" && tag.Get("value").String() != "true" || name == "kind" && jaegerKinds[tag.Get("value").Str] == 0 {
		return "" // The application's own.
	}
	return name
}

func (j *jaeger) span(span gjson.Result, fields map[string]gjson.Result) {
	j.element(field{role: roleRecord})
	j.ids(span)
	start := span.Get("startTime").Uint()
	j.out = fmt.Appendf(j.out, `,"name":%s,"kind":%d,"startTimeUnixNano":%s,"endTimeUnixNano":%s`,
		orNull(span.Get("operationName")), jaegerKinds[fields["kind"].Str], nanoseconds(start), nanoseconds(start+span.Get("duration").Uint()))
	for _, name := range []string{"traceState", "droppedAttributesCount", "droppedEventsCount"} {
		if value := fields[name]; value.Exists() {
			j.write(`,"`, name, `":`, value.Raw)
		}
	}
	code := "0"
	if given := fields["code"].String(); fields["error"].Exists() || strings.EqualFold(given, "error") {
		code = "2"
	} else if strings.EqualFold(given, "ok") {
		code = "1"
	}
	j.write(`,"status":{"code":`, code, `,"message":`, orNull(fields["message"]), `},"attributes":[`)
	j.each(span.Get("tags"), func(tag gjson.Result) {
		if fieldOf(tag) == "" {
			j.attribute(tag)
		}
	})
	j.write(`],"events":[`)
	j.each(span.Get("logs"), func(log gjson.Result) {
		j.element(field{weight: 3})
		j.write(`"timeUnixNano":`, nanoseconds(log.Get("timestamp").Uint()), `,"attributes":[`)
		j.each(log.Get("fields"), j.attribute)
		j.write("]}")
	})
	j.write(`],"links":[`)
	var parent gjson.Result
	traceID := span.Get("traceID").Str
	j.each(span.Get("references"), func(reference gjson.Result) {
		if !parent.Exists() && reference.Get("refType").Str == "CHILD_OF" && reference.Get("traceID").Str == traceID {
			parent = reference.Get("spanID")
			return
		}
		j.element(field{weight: 3})
		j.ids(reference)
		j.write("}")
	})
	j.out = append(appendID(append(j.out, `],"parentSpanId":`...), parent, 8), '}')
}

func (j *jaeger) ids(of gjson.Result) {
	j.out = appendID(append(j.out, `"traceId":`...), of.Get("traceID"), 16)
	j.out = appendID(append(j.out, `,"spanId":`...), of.Get("spanID"), 8)
}

var jaegerTypes = map[string]string{"bool": "boolValue", "int64": "intValue", "float64": "doubleValue", "binary": "bytesValue"}

func (j *jaeger) attribute(tag gjson.Result) {
	value := tag.Get("value")
	kind, raw := cmp.Or(jaegerTypes[tag.Get("type").Str], "stringValue"), orNull(value)
	if kind == "boolValue" {
		raw = strings.Trim(raw, `"`)
	}
	if kind == "boolValue" && raw != "true" && raw != "false" || kind == "stringValue" && value.Type != gjson.String {
		kind, raw = "stringValue", string(gjson.AppendJSONString(nil, value.String()))
	}
	j.element(field{weight: 1})
	j.write(`"key":`, orNull(tag.Get("key")), `,"value":{"`, kind, `":`, raw, "}}")
}

func orNull(value gjson.Result) string { return cmp.Or(value.Raw, "null") }

// nanoseconds multiplies in writing, so that too large a time is refused and does not wrap around.
func nanoseconds(microseconds uint64) string { return fmt.Sprintf(`"%d000"`, microseconds) }
