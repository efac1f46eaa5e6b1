package judge

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	openai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/propagation"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// maxResponseBytes leaves room for log-probabilities, at about 2 KB a token.
const maxResponseBytes = 16 << 20

func newHTTPClient(concurrency int) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost: concurrency,
			IdleConnTimeout:     90 * time.Second,
		},
		// A redirect would carry the api-key header to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// call makes one HTTP call, within the concurrency limit and the budget. It
// returns errAdapted if it has changed the attempt to suit the server.
func (c *Client) call(ctx context.Context, a *attempt) (openai.ChatCompletionResponse, conversation.Usage, error) {
	pass, err := c.gate.enter(ctx, a.Model)
	if err != nil {
		return openai.ChatCompletionResponse{}, conversation.Usage{}, err
	}
	defer c.gate.leave(pass)

	var probed conversation.Usage
	if pass.wary {
		const fewTokens = 16
		x, err := c.send(ctx, &attempt{Request: Request{Model: a.Model, Prompt: "Reply with {}."}, quirks: a.quirks, outputTokens: fewTokens})
		if _, failed := Transient(err); x == nil {
			return openai.ChatCompletionResponse{}, probed, err
		} else if probed = x.usage; failed {
			return x.response, probed, c.gate.report(pass, err)
		}
	}
	x, err := c.send(ctx, a)
	if x == nil {
		return openai.ChatCompletionResponse{}, probed, err
	}
	if x.refusal != nil && a.adapt(x.refusal) {
		err = errAdapted
	}
	return x.response, probed.Plus(x.usage), c.gate.report(pass, err)
}

var errAdapted = errors.New("the request was changed")

// send posts an attempt and charges for it. The exchange is nil if the judge
// had no say: the budget refused, or the caller left.
func (c *Client) send(ctx context.Context, a *attempt) (_ *exchange, err error) {
	request := openai.ChatCompletionRequest{Messages: a.messages(), ResponseFormat: a.responseFormat()}
	// A budget needs some figure even for another model, and these prices are all it has.
	worstCase := c.config.Prices.worstCase(a, request.Messages)
	charge := func(conversation.Usage) {}
	if c.config.Meter != nil {
		if charge, err = c.config.Meter.Reserve(ctx, worstCase); err != nil {
			return nil, err
		}
	}

	x := &exchange{client: c, attempt: a}
	config := openai.DefaultConfig("")
	config.BaseURL, config.HTTPClient = "", x
	x.response, err = openai.NewClientWithConfig(config).CreateChatCompletion(ctx, request)
	if x.refusal, _ = errors.AsType[*refusal](err); x.refusal != nil {
		err = c.classify(x.refusal, a.Model)
	} else if err != nil && x.answered {
		err = fmt.Errorf("%w: %s did not send a chat completion, so check base_url (%s)", ErrMalformed, c.endpoint.Host, c.quote(err.Error()))
	}

	// A refusal is free, unless the model had already used up its room.
	mayBeBilled := x.sent.Load() && (x.refusal == nil || errors.Is(err, ErrTruncated))
	if x.usage == (conversation.Usage{}) && mayBeBilled {
		charge(worstCase)
	} else {
		charge(x.usage)
	}
	if a.Model != c.config.Model {
		x.usage.Cost = nil
	}
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return x, err
}

// exchange is go-openai's transport for one call. The model and the sampling
// parameters are added here, behind the library's back, because it omits a
// temperature of 0 and refuses parameters by the model's name.
type exchange struct {
	client   *Client
	attempt  *attempt
	sent     atomic.Bool // the server may have billed the call
	answered bool        // any error is the library's, from decoding

	response openai.ChatCompletionResponse
	usage    conversation.Usage
	refusal  *refusal
}

func (x *exchange) Do(draft *http.Request) (*http.Response, error) {
	c := x.client
	ctx, cancel := context.WithTimeout(draft.Context(), c.config.Timeout)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { x.sent.Store(true) }})
	request, err := x.complete(ctx, draft)
	if err != nil {
		return nil, fmt.Errorf("build the judge's request: %w", err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(draft.Context(), ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch {
	case err != nil:
		return nil, c.unreachable(draft.Context(), ctx, err)
	case response.StatusCode != http.StatusOK:
		return nil, readRefusal(response, body[:min(len(body), 64<<10)])
	case len(body) > maxResponseBytes:
		return nil, fmt.Errorf("%w: it is larger than %d MiB", ErrMalformed, maxResponseBytes>>20)
	case gjson.GetBytes(body, "error").IsObject():
		return nil, readRefusal(response, body)
	}
	x.usage = c.config.Prices.used(gjson.GetBytes(body, "usage"))
	// OpenRouter has sent its 200 by the time that its provider fails.
	if choice := gjson.GetBytes(body, "choices.0"); choice.Get("error").IsObject() {
		return nil, readRefusal(response, []byte(choice.Raw))
	} else if choice.Get("finish_reason").Str == "error" {
		return nil, readRefusal(response, []byte("the model failed while it was answering"))
	}
	x.answered = true
	return &http.Response{StatusCode: response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// complete returns the library's draft with our address, headers and fields.
func (x *exchange) complete(ctx context.Context, draft *http.Request) (*http.Request, error) {
	config := x.client.config
	// Raw values keep the order of the schema's properties, which is the order
	// in which the model writes them.
	var drafted map[string]json.RawMessage
	if err := json.NewDecoder(draft.Body).Decode(&drafted); err != nil {
		return nil, err
	}
	fields := x.attempt.parameters()
	for name, value := range drafted {
		fields[name] = value
	}
	endpoint, model := x.client.endpoint, x.attempt.Model
	if config.Azure.Deployment != "" {
		// Azure chooses the model by deployment: in the path, or in its v1 API as the body's model.
		if model != config.Model {
			config.Azure.Deployment = model
			endpoint = config.endpoint(*endpoint)
		}
		model = config.Azure.Deployment
	}
	fields["model"] = model
	maps.Copy(fields, config.ExtraBody)
	body, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}

	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New(x.client.quote(err.Error()))
	}
	request.Header = draft.Header
	config.authorize(request.Header)
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	return request, nil
}

// unreachable explains a call that got no whole response. It keeps only the
// text of err, whose fields hold the URL and its secrets.
func (c *Client) unreachable(caller, call context.Context, err error) error {
	if caller.Err() != nil {
		return caller.Err()
	}
	if call.Err() != nil {
		return MarkTransient(markAs(fmt.Errorf("the judge at %s did not answer within its timeout of %s", c.endpoint.Host, c.config.Timeout), errTimeout), 0)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	failure := fmt.Errorf("cannot reach the judge at %s: check base_url and that the server is up (%s)", c.endpoint.Host, c.quote(err.Error()))
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		failure = markAs(failure, ErrSetup)
	}
	return MarkTransient(failure, 0)
}
