package otlp

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
)

var limits = Limits{Records: 1000, Values: 10_000, Depth: MaxDepth}

const richSpan = `{"traceId":"5B8EFFF798038103D269B633813FC60C","span_id":"eee19b7ec3c1b174","parentSpanId":"","n\u0061me":"a\\","kind":"SPAN_KIND_SERVER",
	"startTimeUnixNano":"1700000000000000001","endTimeUnixNano":1700000000000000002,"flags":null,"future":[{"x":"]"},1e999],"status":{"code":2},
	"attributes":[{"key":"a","value":{"intValue":"25"}},{"key":"b","value":{"intValue":25}},{"key":"c","value":{"intValue":"9007199254740993"}},
	{"key":"d","value":{"doubleValue":"NaN"}},{"key":"e","value":{"bytesValue":"q80="}},{"key":"f","value":{"boolValue":true}},{"key":"g","value":null}],
	"events":[{"name":"e"}],"links":[{"spanId":"eee19b7ec3c1b175"}]}`

func request(spans ...string) []byte {
	return []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[ ` + strings.Join(spans, " , ") + ` ]}]}]}`)
}

func nest(levels int, innermost string) string {
	return `{"attributes":[{"value":` + strings.Repeat(`{"arrayValue":{"values":[`, levels) + innermost + strings.Repeat(`]}}`, levels) + `}]}`
}

func wrap(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), bytes.Join(parts, nil))
}

func decode(t *testing.T, body []byte, encoding Encoding) (Request, ptrace.SpanSlice) {
	t.Helper()
	r, err := Screen(body, Traces, encoding, limits)
	if err != nil {
		t.Fatal(err)
	}
	traces, err := r.Traces()
	if err != nil {
		t.Fatal(err)
	}
	return r, traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
}

func TestJSONIsReadExactly(t *testing.T) {
	_, spans := decode(t, append([]byte("\uFEFF"), request(richSpan)...), JSON)
	span := spans.At(0)
	got := fmt.Sprintln(span.TraceID(), span.SpanID(), span.Name(), span.Kind(), uint64(span.StartTimestamp()), uint64(span.EndTimestamp()), span.Attributes().AsRaw())
	want := `5b8efff798038103d269b633813fc60c eee19b7ec3c1b174 a\ Server 1700000000000000001 1700000000000000002 map[a:25 b:25 c:9007199254740993 d:NaN e:[171 205] f:true g:<nil>]` + "\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

var badSpans = map[string]string{
	`{"traceId":"W47/95gDgQPSabYzgT/GDA=="}`:         "not base64",
	`{"links":[{"spanId":"eee19b7ec3c1b17z"}]}`:      "16 hex digits",
	`{"flags":1e0,"startTimeUnixNano":1.7e19000}`:    "startTimeUnixNano",
	`{"attributes":[{"value":{"intValue":1.5}}]}`:    "intValue",
	`{"attributes":[{"value":{"stringValue":{}}}]}`:  "stringValue",
	`{"attributes":[{"value":{"doubleValue":NaN}}]}`: "doubleValue",
	`{"attributes":"1,2,3"}`:                         "must be a JSON array",
	`{"kind":"server"}`:                              "kind",
	`{"":1}`:                                         "no name",
	`null`:                                           "must be a JSON object",
	nest(100_000, ""):                                "nested too deeply",
	`{"x":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + `}`: "nested too deeply",
}

func TestABadSpanIsCutOutWhereverItStands(t *testing.T) {
	for bad, says := range badSpans {
		for pattern := range 1 << 3 {
			var given []string
			var want, got string
			for i := range 3 {
				if pattern>>i&1 == 1 {
					given = append(given, bad)
				} else {
					given, want = append(given, fmt.Sprintf(`{"name":"%d","flags":%s}`, i, []string{"100", "1e2"}[i%2])), fmt.Sprint(want, i)
				}
			}
			r, spans := decode(t, request(given...), JSON)
			for _, span := range spans.All() {
				got += span.Name()
			}
			if got != want || r.Rejected != 3-spans.Len() || r.Rejected > 0 && !strings.Contains(r.Fault.Error(), says) {
				t.Errorf("%.60s in places %03b: kept %q, rejected %d: %v", bad, pattern, got, r.Rejected, r.Fault)
			}
		}
	}
}

func TestAProtobufSpanWithALongIDIsCutOut(t *testing.T) {
	hexID := wrap(1, []byte("5b8efff798038103d269b633813fc60c"))
	for _, scopes := range []protowire.Number{2, oldScopeField} {
		r, spans := decode(t, wrap(1, wrap(scopes, wrap(2, hexID), wrap(2, wrap(5, []byte("good"))))), Protobuf)
		if r.Rejected != 1 || spans.Len() != 1 || spans.At(0).Name() != "good" {
			t.Errorf("rejected %d, kept %d", r.Rejected, spans.Len())
		}
	}
}

func TestTheDeepestAcceptedValueCanBeStored(t *testing.T) {
	accepted := 0
	for levels := 40; levels < 52; levels++ {
		for _, innermost := range []string{``, `{}`, `{"kvlistValue":{"values":[{}]}}`} {
			accepted += checkScreened(t, request(nest(levels, innermost)), JSON)
			accepted += checkScreened(t, request(nest(levels, `{"kvlistValue":{"values":[{"value":{"kvlistValue":{"values":[{}]}}}]}}`)), JSON)
		}
	}
	if accepted == 0 || accepted == 72 {
		t.Errorf("%d of 72 accepted: the limit was not crossed", accepted)
	}
}

func TestFloodsAreRefusedWithoutAllocating(t *testing.T) {
	for name, c := range map[string]struct {
		body     []byte
		encoding Encoding
	}{
		"JSON spans":      {request(strings.Repeat("{},", 5000) + "{}"), JSON},
		"JSON values":     {request(nest(1, strings.Repeat("{},", 50_000)+"{}")), JSON},
		"proto spans":     {wrap(1, wrap(2, bytes.Repeat(wrap(2), 5000))), Protobuf},
		"proto links":     {wrap(1, wrap(2, wrap(2, bytes.Repeat(wrap(13), 5000)))), Protobuf},
		"proto resources": {bytes.Repeat(wrap(1), 5000), Protobuf},
	} {
		var err error
		allocations := testing.AllocsPerRun(1, func() { _, err = Screen(c.body, Traces, c.encoding, limits) })
		if !errors.Is(err, ErrTooMany) || allocations > 20 {
			t.Errorf("%s: %v after %v allocations", name, err, allocations)
		}
	}
}

// checkScreened holds Screen to its promise, and returns the spans it kept.
func checkScreened(t *testing.T, body []byte, encoding Encoding) int {
	t.Helper()
	if r, err := Screen(bytes.Clone(body), Logs, encoding, limits); err == nil {
		logs, err := r.Logs()
		if err != nil || logs.LogRecordCount() > r.Records-r.Rejected {
			t.Fatalf("screened %d records, decoded %d: %v", r.Records-r.Rejected, logs.LogRecordCount(), err)
		}
		stored, _ := new(plog.ProtoMarshaler).MarshalLogs(logs)
		if _, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(stored); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Screen(bytes.Clone(body), Traces, encoding, limits)
	if err != nil {
		return 0
	}
	traces, err := r.Traces()
	if err != nil || traces.SpanCount() > r.Records-r.Rejected {
		t.Fatalf("screened %d spans, decoded %d: %v", r.Records-r.Rejected, traces.SpanCount(), err)
	}
	stored, _ := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	if _, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(stored); err != nil {
		t.Fatal(err)
	}
	return traces.SpanCount()
}

func FuzzScreenJSON(f *testing.F) {
	f.Add(request(richSpan))
	f.Add(request(`{"kind":"2","endTimeUnixNano":1.7e18,"attributes":[{"value":{"bytesValue":"-\u005f8"}}]}`))
	f.Add([]byte(`{"resourceLogs":[{"resource":{},"scopeLogs":[{"logRecords":[{"severityNumber":9,"body":{"doubleValue":1e3}}]}]}]}`))
	for bad := range badSpans {
		if len(bad) < 2000 {
			f.Add(request(bad, "{}"))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) { checkScreened(t, body, JSON) })
}

func FuzzScreenProtobuf(f *testing.F) {
	r, _ := Screen(request(richSpan, nest(3, "{}")), Traces, JSON, limits)
	traces, _ := r.Traces()
	seed, _ := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	f.Add(seed)
	f.Add(wrap(1, wrap(oldScopeField, wrap(2, wrap(1, []byte("short"))))))
	f.Fuzz(func(t *testing.T, body []byte) { checkScreened(t, body, Protobuf) })
}
