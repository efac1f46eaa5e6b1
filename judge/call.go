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

// call makes one HTTP call, within the concurrency limit and the budget. A
// server's error response comes back as a *refusal.
func (c *Client) call(ctx context.Context, a *attempt) (response openai.ChatCompletionResponse, usage conversation.Usage, err error) {
	if err := c.gate.enter(ctx); err != nil {
		return response, usage, err
	}
	defer c.gate.leave()

	request := openai.ChatCompletionRequest{Messages: a.messages(), ResponseFormat: a.responseFormat()}
	worstCase := c.worstCase(a, request.Messages)
	charge := func(conversation.Usage) {}
	if c.config.Meter != nil {
		if charge, err = c.config.Meter.Reserve(ctx, worstCase); err != nil {
			return response, usage, err
		}
	}

	x := &exchange{client: c, attempt: a}
	config := openai.DefaultConfig("")
	config.BaseURL, config.HTTPClient = "", x
	response, err = openai.NewClientWithConfig(config).CreateChatCompletion(ctx, request)
	if err != nil && x.answered {
		err = fmt.Errorf("%w: %s did not send a chat completion, so check base_url (%s)", ErrMalformed, c.endpoint.Host, c.quote(err.Error()))
	}

	usage = c.usage(a, response.Usage)
	refused, wasRefused := errors.AsType[*refusal](err)
	switch {
	case usage != conversation.Usage{}:
		charge(c.config.Prices.priced(usage)) // As in worstCase, whichever model answered.
	case x.sent.Load() && !wasRefused:
		charge(worstCase)
	default:
		charge(usage)
	}
	if wasRefused && (refused.status == http.StatusTooManyRequests || refused.status >= 500) {
		c.gate.pause(refused.retryAfter)
	}
	return response, usage, err
}

// worstCase counts a token a byte, which no tokenizer exceeds.
func (c *Client) worstCase(a *attempt, messages []openai.ChatCompletionMessage) conversation.Usage {
	const chatTemplateTokens = 64
	input := chatTemplateTokens + len(a.Schema)
	for _, m := range messages {
		input += len(m.Content)
	}
	// A budget needs some figure even for another model, and these prices are all it has.
	return c.config.Prices.priced(conversation.Usage{InputTokens: int64(input), OutputTokens: int64(a.outputTokens)})
}

func (c *Client) usage(a *attempt, reported openai.Usage) conversation.Usage {
	u := conversation.Usage{InputTokens: int64(max(reported.PromptTokens, 0))}
	// Gemini bills reasoning as output, but counts it in the total alone.
	u.OutputTokens = max(int64(reported.CompletionTokens), int64(reported.TotalTokens)-u.InputTokens, 0)
	if details := reported.PromptTokensDetails; details != nil {
		u.CachedTokens = min(int64(max(details.CachedTokens, 0)), u.InputTokens)
	}
	if u == (conversation.Usage{}) || a.Model != c.config.Model {
		return u
	}
	return c.config.Prices.priced(u)
}

// exchange is go-openai's transport for one call. The model and the sampling
// parameters are added here, behind the library's back, because it omits a
// temperature of 0 and refuses parameters by the model's name.
type exchange struct {
	client   *Client
	attempt  *attempt
	sent     atomic.Bool // the server may have billed the call
	answered bool        // any error is the library's, from decoding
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
	fields["model"] = x.attempt.Model
	maps.Copy(fields, config.ExtraBody)
	body, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}

	endpoint := x.client.endpoint
	if config.Azure.Deployment != "" && x.attempt.Model != config.Model {
		// Azure chooses the model by deployment, and ignores the body's.
		config.Azure.Deployment = x.attempt.Model
		endpoint = config.endpoint(*endpoint)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New(x.client.quote(err.Error()))
	}
	request.Header = draft.Header
	if config.APIKey != "" && config.Azure.Deployment != "" {
		request.Header.Set(openai.AzureAPIKeyHeader, config.APIKey)
	} else if config.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+config.APIKey)
	}
	for name, value := range config.Headers {
		request.Header.Set(name, value)
	}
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
		return MarkTransient(fmt.Errorf("the judge at %s did not answer within its timeout of %s", c.endpoint.Host, c.config.Timeout), 0)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	failure := fmt.Errorf("cannot reach the judge at %s: check base_url and that the server is up (%s)", c.endpoint.Host, c.quote(err.Error()))
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return failure
	}
	return MarkTransient(failure, 0)
}
