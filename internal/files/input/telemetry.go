package input

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/intake/otlp"
)

var otlpLimits = otlp.Limits{Records: 1_000_000, Values: 10_000_000, Depth: otlp.MaxDepth}

// decodeDownload rewrites what a trace store gave out as OTLP, so that one decoder and one set of limits apply.
func (r *Record) decodeDownload(p *piece, k kind, list string) (err error) {
	if err := p.checkSyntax(); err != nil {
		return err
	}
	root, request := gjson.ParseBytes(p.text), piece{}
	switch k {
	case kindTempo:
		request.text = otlp.FromTempo([]byte(list))
	case kindJaeger:
		request.text, err = otlp.FromJaeger(root.Get("data"), otlpLimits)
	default:
		request.text, err = otlp.FromJaeger(root, otlpLimits)
	}
	if err != nil {
		return err
	}
	if err = r.decodeTraces(&request); r.Traces != nil {
		otlp.Restore(*r.Traces)
	}
	return cmp.Or(err, complaint(root))
}

// complaint returns the error that a server wrote beside its data, or in place of it.
func complaint(answer gjson.Result) error {
	said := cmp.Or(answer.Get("errors.0.msg").Str, answer.Get("error.message").Str)
	if answer.Get("status").Str == "PARTIAL" {
		said = cmp.Or(answer.Get("message").Str, "the trace is partial")
	}
	if said == "" {
		return nil
	}
	return fmt.Errorf("the server that gave this out reported an error: %.200q", said)
}

func (r *Record) decodeTraces(p *piece) error {
	request, err := screen(p, otlp.Traces)
	if err != nil {
		return err
	}
	traces, err := request.Traces()
	if err != nil {
		return err
	}
	if n := otlp.RemoveSpans(traces, otlp.Unidentified); n > 0 {
		request.Rejected += n
		if request.Fault == nil {
			request.Fault = errors.New("a trace id or span id is empty or all zero")
		}
	}
	r.Traces = &traces
	return rejections(request, "spans")
}

func (r *Record) decodeLogs(p *piece) error {
	request, err := screen(p, otlp.Logs)
	if err != nil {
		return err
	}
	logs, err := request.Logs()
	if err != nil {
		return err
	}
	r.Logs = &logs
	return rejections(request, "log records")
}

func screen(p *piece, signal *otlp.Signal) (otlp.Request, error) {
	request, err := otlp.Screen(p.text, signal, otlp.JSON, otlpLimits)
	if err != nil && p.depth <= otlp.MaxDepth {
		if syntax := p.checkSyntax(); syntax != nil {
			return request, syntax // It knows the line.
		}
	}
	return request, err
}

func rejections(request otlp.Request, what string) error {
	if request.Rejected == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d %s were left out: %w", request.Rejected, request.Records, what, request.Fault)
}
