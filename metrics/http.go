package metrics

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"golang.org/x/net/http/httpguts"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/retryafter"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/selector"
)

const maxScorerReply = 1 << 20

type httpParams struct {
	URL     string            `json:"url" required:"true" version:"-" doc:"where to post the turn or batch"`
	Headers map[string]string `json:"headers" version:"-" doc:"request headers, such as Authorization"`
	Timeout string            `json:"timeout" version:"-" doc:"the limit on one call"`
	Version any               `json:"version" doc:"change this when the scorer changes, to keep its old results apart"`
	ownParams
}

func init() {
	define(definition[httpParams]{
		Type: "http", Summary: "The answer of a scorer of your own, in any language.",
		Scope: conversation.ScopeConversation, Algorithm: 1, Unanswered: true, Unbounded: true,
		Defaults: httpParams{Timeout: "30s", ownParams: ownDefaults},
		Build:    buildHTTP,
	})
}

// httpScorer keeps its URL and headers out of every error, since either may hold a credential.
type httpScorer struct {
	*setup
	url    string
	header http.Header
	client *http.Client
}

func buildHTTP(p httpParams, s *setup) (scorer, error) {
	target, err := url.Parse(p.URL)
	if err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, paramErrorf("url", "must be an http:// or https:// address")
	}
	timeout, err := time.ParseDuration(p.Timeout)
	if err != nil || timeout <= 0 {
		return nil, paramErrorf("timeout", "must be a duration such as 30s, not %q", p.Timeout)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	for name, value := range p.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, paramErrorf("headers", "%q has a character that a header cannot hold", name)
		}
		header.Set(name, value)
	}
	s.Scope, s.Direction, s.Remote = p.Scope, p.Direction, true
	s.dependsOn(target.Host, target.Path)
	client := &http.Client{
		Timeout: timeout,
		// A redirect would hand the conversation and the headers to an address that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return httpScorer{s, p.URL, header, client}.score, nil
}

func (h httpScorer) score(ctx context.Context, sub subject) ([]conversation.Result, error) {
	body := selector.Values(h.Scope, selector.Names(h.Scope), sub.Turns)
	body["metric"], body["scope"], body["conversation_id"] = h.Name, h.Scope, sub.Batch.ConversationID
	if h.Scope == conversation.ScopeTurn {
		body["turn"] = sub.Turns[0].Turn
	} else {
		body["turns"], body["goal"] = sub.whole().Turns, sub.Batch.Goal
	}
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("write the turn or batch as JSON: %w", err)
	}
	reply, err := h.post(ctx, data)
	if err != nil {
		return nil, err
	}
	results, err := readResults(reply, h.Info)
	if err != nil {
		return nil, fmt.Errorf("the scorer's answer: %w", err)
	}
	return results, nil
}

func (h httpScorer) post(ctx context.Context, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return nil, unreachable(err)
	}
	request.Header = h.header.Clone()
	// A scorer that continues this trace can export its spans to us without being scored in turn.
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	response, err := h.client.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 != 2 {
		err := fmt.Errorf("the scorer answered %d %s", code, http.StatusText(code))
		if code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code/100 == 5 && code != http.StatusNotImplemented {
			return nil, judge.MarkTransient(err, retryafter.Parse(response.Header, time.Now()))
		}
		return nil, err
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxScorerReply+1))
	if err != nil {
		return nil, unreachable(err)
	}
	if len(reply) > maxScorerReply {
		return nil, errors.New("the scorer's answer is larger than 1 MiB")
	}
	return reply, nil
}

func unreachable(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return judge.MarkTransient(fmt.Errorf("call the scorer: %w", err), 0)
}
