package otlp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// scalarFields has a span for each type of scalar. Ids are left out, since OTLP departs from ProtoJSON for them.
var scalarFields = []string{
	`{"startTimeUnixNano":%s}`, `{"flags":%s}`, `{"droppedEventsCount":%s}`, `{"kind":%s}`, `{"name":%s}`,
	`{"attributes":[{"value":{"intValue":%s}}]}`, `{"attributes":[{"value":{"doubleValue":%s}}]}`,
	`{"attributes":[{"value":{"bytesValue":%s}}]}`, `{"attributes":[{"value":{"boolValue":%s}}]}`,
}

// spellings are each tried bare and in quotes.
var spellings = strings.Fields(`0 -0 0.0 -0.0e5 0e99999999999 2 2.0 2e0 20e-1 0.2E+1 -2 -2e0 2.5 25e-1 1e-1 1e2 1.7e18 1.7E+18 1.700000000123456789e18
	2147483647 2.147483648e9 4.294967295e9 4.294967296e9 9.223372036854775807e18 9.223372036854775808e18 -9.223372036854775808e18
	1.8446744073709551615e19 1.8446744073709551616e19 1e20 1e308 1e999 1e99999999999 5e-324 0.1 3.141592653589793 123456.789012345678
	1. .5 1e e5 - \u0032 1.7e\u002B18 NaN Infinity -Infinity \u004eaN true false null SPAN_KIND_CLIENT SPAN\u005fKIND_CLIENT client
	+/8= +/8 -_8= -_8 ++++/w== ----_w ---- q \/\/8= \u002B/8\u003d q80\nq80= q=8 = !!!! \" \x \ud83d\ude00`)

// checkAgainstProtoJSON reports whether ProtoJSON and we can read the span. Where it can, we must read the same.
func checkAgainstProtoJSON(t *testing.T, span string) (theirs, ours bool) {
	t.Helper()
	want := &tracepb.TracesData{}
	// That decoder also lets pass a few tokens that are not JSON, such as 1e.
	theirs = protojson.Unmarshal(request(span), want) == nil && json.Valid([]byte(span))
	r, err := Screen(request(span), Traces, JSON, limits)
	if ours = err == nil && r.Rejected == 0; !theirs {
		checkScreened(t, request(span), JSON)
		return false, ours
	} else if !ours {
		t.Errorf("%s is refused: %v, %v", span, err, r.Fault)
		return true, false
	}
	got, err := r.Traces()
	if err != nil {
		t.Fatalf("%s: %v", span, err)
	}
	encoded, _ := proto.Marshal(want)
	expected, _ := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded)
	a, _ := new(ptrace.JSONMarshaler).MarshalTraces(got)
	b, _ := new(ptrace.JSONMarshaler).MarshalTraces(expected)
	if !bytes.Equal(a, b) {
		t.Errorf("%s\n got %s\nwant %s", span, a, b)
	}
	return true, true
}

// harmless is what we take besides: an enum's number in quotes, a double such as ".5", and base64 in lines.
var harmless = regexp.MustCompile(`"kind":"[-\d\\]|"doubleValue":"(1\.|\.5)"|"bytesValue":".*\\n`)

func TestScalarsAreReadAsProtoJSONReadsThem(t *testing.T) {
	read := 0
	for _, field := range scalarFields {
		for _, spelling := range spellings {
			for _, token := range []string{spelling, `"` + spelling + `"`} {
				span := fmt.Sprintf(field, token)
				theirs, ours := checkAgainstProtoJSON(t, span)
				if theirs {
					read++
				}
				if ours && !theirs && !harmless.MatchString(span) {
					t.Errorf("%s is accepted", span)
				}
			}
		}
	}
	if read < 100 {
		t.Errorf("ProtoJSON read only %d of the spans", read)
	}
}

func TestIDsAndLogsMayBeSpelledFreelyToo(t *testing.T) {
	r, err := Screen([]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"timeUnixNano":1e-9},
		{"spanId":"\u0065ee19b7ec3c1b174","timeUnixNano":1.700000000123456789e18,"severityNumber":"9","body":{"bytesValue":"-_8"}}]}]}]}`), Logs, JSON, limits)
	if err != nil {
		t.Fatal(err)
	}
	logs, err := r.Logs()
	if err != nil {
		t.Fatal(err)
	}
	record := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
	got := fmt.Sprintln(r.Rejected, record.SpanID(), uint64(record.Timestamp()), record.SeverityNumber(), record.Body().AsRaw())
	if want := "1 eee19b7ec3c1b174 1700000000123456789 Info [251 255]\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func FuzzScalar(f *testing.F) {
	for i, spelling := range spellings {
		f.Add(uint8(i), spelling, i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, field uint8, token string, quoted bool) {
		if strings.ContainsAny(token, `"{}[],`) {
			t.Skip("more than one scalar")
		}
		if quoted {
			token = `"` + token + `"`
		}
		checkAgainstProtoJSON(t, fmt.Sprintf(scalarFields[int(field)%len(scalarFields)], token))
	})
}
