package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// formerNames are the keys of OTLP before 0.19, which Grafana still writes.
var formerNames = map[string]string{
	`"instrumentationLibrarySpans"`: `"scopeSpans"`, `"instrumentation_library_spans"`: `"scopeSpans"`,
	`"instrumentationLibrary"`: `"scope"`, `"instrumentation_library"`: `"scope"`,
}

// FromTempo returns the OTLP JSON request for a list of resource spans, as
// Tempo, Grafana and Jaeger's v3 API spell them. The list must be valid JSON.
// What cannot be respelled is kept, for [Screen] to name.
func FromTempo(list []byte) []byte {
	out := append(make([]byte, 0, len(list)+len(list)/8), `{"resourceSpans":`...)
	// Every key in OTLP is a field's name, never a user's, so its place does not matter.
	w := jsonWalk{tally: &tally{Request: Request{body: list}}}
	for c := w.peek(); c != 0; c = w.peek() {
		token := w.token()
		if len(token) == 0 {
			out, w.at = append(out, c), w.at+1
			continue
		}
		if name, ok := formerNames[string(token)]; ok && w.peek() == ':' {
			token = []byte(name)
		}
		if out = append(out, token...); w.take(':') {
			out = w.respell(append(out, ':'), token)
		}
	}
	return append(out, '}')
}

// respell consumes the value of key if it needs another spelling, and appends that.
func (w *jsonWalk) respell(out, key []byte) []byte {
	first := w.peek()
	switch string(key) {
	case `"traceId"`, `"trace_id"`:
		if first == '"' {
			return appendID(out, gjson.ParseBytes(w.token()), 16)
		}
	case `"spanId"`, `"span_id"`, `"parentSpanId"`, `"parent_span_id"`:
		if first == '"' {
			return appendID(out, gjson.ParseBytes(w.token()), 8)
		}
	case `"stringValue"`:
		// Grafana puts a map here as it is.
		if start := w.at; first == '{' {
			_ = w.skip(len(w.body))                             // it is valid
			text, _ := json.Marshal(string(w.body[start:w.at])) // a string always encodes
			return append(out, text...)
		}
	}
	return out
}

// appendID writes an id of n bytes in full hex. It may come in base64, which
// ends in "=" at both lengths, or in hex without its leading zeros.
func appendID(out []byte, id gjson.Result, n int) []byte {
	if id.Str == "" {
		return append(out, `""`...)
	}
	var raw []byte
	var err error
	if strings.HasSuffix(id.Str, "=") {
		raw, err = base64.StdEncoding.DecodeString(id.Str)
	} else {
		raw, err = hex.DecodeString(strings.Repeat("0", max(2*n-len(id.Str), 0)) + id.Str)
	}
	if err != nil || len(raw) != n {
		return append(out, id.Raw...)
	}
	return append(hex.AppendEncode(append(out, '"'), raw), '"')
}
