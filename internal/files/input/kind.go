package input

import "github.com/tidwall/gjson"

type kind int

const (
	kindUnknown kind = iota
	kindTranscript
	kindTraces
	kindLogs
	kindMetrics
	kindStored
	kindTempo
	kindJaeger
	// kindJaegerTrace is one element of Jaeger's "data".
	kindJaegerTrace
)

var kindByKey = map[string]kind{
	"messages":      kindTranscript,
	"resourceSpans": kindTraces, "resource_spans": kindTraces,
	"resourceLogs": kindLogs, "resource_logs": kindLogs,
	"resourceMetrics": kindMetrics, "resource_metrics": kindMetrics,
}

// shapes tell the records whose keys are common words, by where they have a
// list. They count only without a key above, since a transcript may have any other.
var shapes = []struct {
	list string
	kind kind
}{
	{"conversations", kindTranscript},
	{"batches.0.flags", kindStored}, {"batches.0.turns", kindStored},
	{"batches", kindTempo}, {"trace.resourceSpans", kindTempo}, {"trace.batches", kindTempo},
	{"result.resourceSpans", kindTempo}, {"result.resource_spans", kindTempo},
	{"data.0.spans", kindJaeger}, {"spans.0.references", kindJaegerTrace}, {"spans.0.tags", kindJaegerTrace},
}

// kindOf tells records apart, and returns the list that it told one by. The object need not be whole.
func kindOf(object []byte) (k kind, list string) {
	root := gjson.ParseBytes(object)
	root.ForEach(func(key, _ gjson.Result) bool {
		k = kindByKey[key.Str]
		return k == kindUnknown
	})
	if k != kindUnknown {
		return k, ""
	}
	for _, shape := range shapes {
		if value := root.Get(shape.list); value.IsArray() {
			return shape.kind, value.Raw
		}
	}
	return kindUnknown, ""
}
