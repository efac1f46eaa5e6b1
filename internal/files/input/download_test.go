package input

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/intake/otlp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func spansIn(t *testing.T, text string) ptrace.Traces {
	t.Helper()
	all := ptrace.NewTraces()
	for record, err := range Read("f", strings.NewReader(text)) {
		if err != nil {
			t.Fatal(err)
		}
		record.Traces.ResourceSpans().MoveAndAppendTo(all.ResourceSpans())
	}
	return all
}

// turnsOf leaves out the roots' other attributes, whose lists Jaeger turns into text.
func turnsOf(spans ptrace.Traces) []grouping.Turn {
	var traces []telemetry.Trace
	for span := range telemetry.Spans(spans, time.Unix(1, 0)) {
		i := slices.IndexFunc(traces, func(t telemetry.Trace) bool { return t.ID == span.TraceID() })
		if i < 0 {
			i, traces = len(traces), append(traces, telemetry.Trace{ID: span.TraceID()})
		}
		traces[i].Spans = append(traces[i].Spans, span)
	}
	turns := grouping.Turns(traces, grouping.Options{Idle: time.Hour}).Turns
	for i := range turns {
		turns[i].Attributes = nil
	}
	return turns
}

// asTempo writes protobuf's own JSON, with ids in base64.
func asTempo(traces ptrace.Traces) string {
	var data tracepb.TracesData
	if err := proto.Unmarshal(must(new(ptrace.ProtoMarshaler).MarshalTraces(traces)), &data); err != nil {
		panic(err)
	}
	return string(must(protojson.Marshal(&data)))
}

type object = map[string]any

func asTags(attributes pcommon.Map, first ...string) (tags []object) {
	for pair := range slices.Chunk(first, 2) {
		if pair[1] != "" {
			tags = append(tags, object{"key": pair[0], "type": "string", "value": pair[1]})
		}
	}
	types := map[pcommon.ValueType]string{pcommon.ValueTypeBool: "bool", pcommon.ValueTypeInt: "int64", pcommon.ValueTypeDouble: "float64", pcommon.ValueTypeBytes: "binary"}
	for key, value := range attributes.All() {
		tag := object{"key": key, "type": "string", "value": value.AsString()}
		if name := types[value.Type()]; name != "" {
			tag["type"], tag["value"] = name, value.AsRaw()
		}
		tags = append(tags, tag)
	}
	return tags
}

// asJaeger follows OpenTelemetry's mapping to Jaeger.
func asJaeger(traces ptrace.Traces) string {
	var data []object
	for s := range telemetry.Spans(traces, time.Time{}) {
		references, logs := []object{}, []object{}
		if !s.ParentSpanID().IsEmpty() {
			references = append(references, object{"refType": "CHILD_OF", "traceID": s.TraceID().String(), "spanID": s.ParentSpanID().String()})
		}
		for _, event := range s.Events().All() {
			logs = append(logs, object{"timestamp": event.Timestamp() / 1000, "fields": asTags(event.Attributes(), "event", event.Name())})
		}
		data = append(data, object{"processes": object{"p1": object{"tags": asTags(s.Resource.Attributes())}}, "spans": []object{{
			"traceID": s.TraceID().String(), "spanID": s.SpanID().String(), "operationName": s.Name(), "processID": "p1",
			"startTime": s.StartTimestamp() / 1000, "duration": (s.EndTimestamp() - s.StartTimestamp()) / 1000, "references": references, "logs": logs,
			"tags": asTags(s.Attributes(), "otel.scope.name", s.Scope.Name(), "span.kind", strings.ToLower(s.Kind().String()),
				"otel.status_code", strings.ToUpper(s.Status().Code().String()), "otel.status_description", s.Status().Message()),
		}}})
	}
	return marshal(object{"data": data})
}

func TestDownloadsGiveTheTurnsOfTheirOTLP(t *testing.T) {
	compared := 0
	for _, expected := range must(filepath.Glob("../../../grouping/testdata/recordings/*/expected.json")) {
		folder, sent := filepath.Dir(expected), ptrace.NewTraces()
		for _, path := range must(filepath.Glob(folder + "/*.traces.*")) {
			var decoder ptrace.Unmarshaler = new(ptrace.ProtoUnmarshaler)
			if strings.HasSuffix(path, ".json") {
				decoder = new(ptrace.JSONUnmarshaler)
			}
			must(decoder.UnmarshalTraces(must(os.ReadFile(path)))).ResourceSpans().MoveAndAppendTo(sent.ResourceSpans())
		}
		if sent.SpanCount() == 0 {
			continue
		}
		for s := range telemetry.Spans(sent, time.Time{}) { // Jaeger keeps microseconds.
			s.SetStartTimestamp(s.StartTimestamp() / 1000 * 1000)
			s.SetEndTimestamp(s.EndTimestamp() / 1000 * 1000)
		}
		want, tempo, plain := turnsOf(sent), asTempo(sent), string(must(new(ptrace.JSONMarshaler).MarshalTraces(sent)))
		compared += len(want)
		for name, text := range map[string]string{
			"Tempo":     strings.Replace(tempo, "resourceSpans", "batches", 1),
			"Tempo v2":  `{"trace":` + tempo + `,"metrics":{}}`,
			"Grafana":   strings.NewReplacer(`"resourceSpans":`, `"batches":`, `"scopeSpans":`, `"instrumentationLibrarySpans":`, `"scope":`, `"instrumentationLibrary":`).Replace(plain),
			"Jaeger":    asJaeger(sent),
			"Jaeger v3": `{"result":` + plain + `}`,
		} {
			if diff := cmp.Diff(want, turnsOf(spansIn(t, text))); diff != "" {
				t.Errorf("%s from %s:\n%s", filepath.Base(folder), name, diff)
			}
		}
	}
	if compared < 50 {
		t.Errorf("only %d turns were compared", compared)
	}
}

const (
	jaegerTrace = `{"traceID":"ab","spans":[{"traceID":"ab","spanID":"2","operationName":"chat","startTime":1790000000000001,"duration":5,"processID":"p1",
"references":[{"refType":"FOLLOWS_FROM","traceID":"cd","spanID":"3"},{"refType":"CHILD_OF","traceID":"ab","spanID":"1"}],
"tags":[{"key":"n","type":"int64","value":"9007199254740993"},{"key":"m","type":"string","value":"{\"a\":1}"},{"key":"error","type":"bool","value":true},
{"key":"otel.status_description","type":"string","value":"down"},{"key":"span.kind","type":"string","value":"client"},{"key":"internal.span.format","type":"string","value":"otlp"}],
"logs":[{"timestamp":1790000000000002,"fields":[{"key":"message","type":"string","value":"hi"},{"key":"event","type":"string","value":"gen_ai.choice"}]}],"warnings":null}],
"processes":{"p1":{"serviceName":"shop","tags":[]}}}`
	grafanaTrace = `{"batches":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},"instrumentationLibrarySpans":[{"spans":[
{"traceId":"000000000000000000000000000000ab","spanId":"AAAAAAAAAAI=","parentSpanId":"1","name":"chat","kind":"SPAN_KIND_CLIENT",
"startTimeUnixNano":1790000000000001000,"endTimeUnixNano":"1790000000000006000","status":{"code":2,"message":"down"},
"attributes":[{"key":"n","value":{"intValue":9007199254740993}},{"key":"m","value":{"stringValue":{"a":1}}}],"links":[{"traceId":"cd","spanId":"3"}],
"events":[{"name":"","timeUnixNano":1790000000000002000,"attributes":[{"key":"message","value":{"stringValue":"gen_ai.choice"}},{"key":"message","value":{"stringValue":"hi"}}]}]}]}]}]}`
)

func TestEveryFieldOfADownloadedSpan(t *testing.T) {
	want := asTempo(spansIn(t, `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},"scopeSpans":[{"spans":[
		{"traceId":"000000000000000000000000000000ab","spanId":"0000000000000002","parentSpanId":"0000000000000001","name":"chat","kind":3,
		"startTimeUnixNano":"1790000000000001000","endTimeUnixNano":"1790000000000006000","status":{"code":2,"message":"down"},
		"attributes":[{"key":"n","value":{"intValue":"9007199254740993"}},{"key":"m","value":{"stringValue":"{\"a\":1}"}}],
		"links":[{"traceId":"000000000000000000000000000000cd","spanId":"0000000000000003"}],
		"events":[{"name":"gen_ai.choice","timeUnixNano":"1790000000000002000","attributes":[{"key":"message","value":{"stringValue":"hi"}}]}]}]}]}]}`))
	for name, text := range map[string]string{
		"Jaeger":           "{\"data\":[\n" + jaegerTrace + `],"errors":null}`,
		"one trace":        jaegerTrace,
		"embedded process": strings.Replace(jaegerTrace, `"processID":"p1"`, `"process":{"serviceName":"shop"}`, 1),
		"Grafana":          grafanaTrace,
	} {
		if got := asTempo(spansIn(t, text)); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
	rounded := spansIn(t, strings.Replace(grafanaTrace, "1790000000000001000", "1.79e+18", 1))
	if got := rounded.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).StartTimestamp(); got != 179e16 {
		t.Errorf("a time with an exponent became %d", got)
	}
}

func TestFaultsOfDownloads(t *testing.T) {
	for text, want := range map[string][]string{
		`{"data":null,"errors":[{"code":404,"msg":"trace not found"}]}`:                 {`f:1: the server that gave this out reported an error: "trace not found"`},
		`{"trace":` + traces(span) + `,"status":"PARTIAL","message":"too large"}`:       {"f:1: 1 spans", `f:1: the server that gave this out reported an error: "too large"`},
		`{"batches":[{"scopeSpans":[{"spans":[` + span + `,{"traceId":"q80="}]}]}]}`:    {"f:1: 1 spans", `f:1: 1 of 2 spans were left out: traceId "q80="`},
		`{"data":[` + jaegerTrace + `,{"spans":[{"traceID":"xyz"},7],"processes":[]}]}`: {"f:1: 1 spans", `f:1: 2 of 3 spans were left out: traceId "xyz"`},
		"{\"batches\":[\nnonsense]}": {"f:2: invalid JSON"},
		"{\"data\":\n" + strings.ReplaceAll(`{"data":[`+jaegerTrace+`]}`, "\n", ""):                    {"f:1: invalid JSON", "f:2: 1 spans"},
		`{"batches":[1],"data":[{"spans":[]}],"conversations":[],"conversation_id":"a","messages":[]}`: {"f:1: chat a"},
	} {
		if got := outline(strings.NewReader(text)); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%.80q\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestDownloadsHaveTheLimitsOfOTLP(t *testing.T) {
	defer func(limits otlp.Limits) { otlpLimits = limits }(otlpLimits)
	for want, limits := range map[string]otlp.Limits{
		"too many spans":      {Records: 0, Values: 100, Depth: otlp.MaxDepth},
		"too many attributes": {Records: 1, Values: 10, Depth: otlp.MaxDepth},
	} {
		otlpLimits = limits
		for _, text := range []string{jaegerTrace, grafanaTrace} {
			if got := outline(strings.NewReader(text)); len(got) != 1 || !strings.Contains(got[0], want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func FuzzEachKindYieldsARecordOrAnError(f *testing.F) {
	for _, seed := range []string{jaegerTrace, grafanaTrace, storedChat, shareGPT, "ticket id;role;text;time\n1;agent;<p>a;3/4/26 1:00 PM\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for record, err := range Read("f", strings.NewReader(text)) {
			if empty := (record == Record{File: "f", Line: record.Line}); empty != (err != nil) || record.Line < 1 {
				t.Errorf("got %+v and %v", record, err)
			}
		}
	})
}
