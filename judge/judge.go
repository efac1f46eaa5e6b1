// Package judge asks a language model for an answer in JSON, through any
// OpenAI-compatible chat completions API.
//
// A [Client] retries only where it can change something: a parameter that the
// server refuses, too little room for the answer, a reply that ignores the
// schema. Outages, rate limits and faults of the set-up come back at once as
// [Transient] errors, for the caller to schedule. A Retry-After holds back every
// caller of the client, and so does a run of failures, until one probe is answered.
package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Request is one question for the judge.
type Request struct {
	System, Prompt string
	// Schema is the JSON Schema of the answer, an object. Strict servers want
	// every property required and additionalProperties false.
	Schema json.RawMessage
	// Model replaces the configured model. Prices are for the configured one,
	// so the cost of another is unknown.
	Model           string
	Temperature     float64
	ReasoningEffort string
	// LogProbs asks for Reply.Tokens, which not every server gives.
	LogProbs bool
	// Kind names the requests whose schemas are alike, such as one metric's.
	// Where a schema is refused, later ones of its kind start in the simpler form.
	Kind string
	// Bundled says that the schema's properties are separate answers. They get
	// more room, and a reply may lack some of them.
	Bundled bool
}

// Reply is the judge's answer.
type Reply struct {
	// JSON is the answer object alone, without reasoning or code fences. It has
	// the schema's required properties; checking their values is up to the caller.
	JSON []byte
	// Tokens covers JSON, in order. It is nil without log-probabilities.
	Tokens []Token
	// Model is the model that answered, as the server names it.
	Model string
	// Usage sums every call made. Like Model and Parameters, it is also set
	// beside an error.
	Usage conversation.Usage
	// Parameters are those of the last call.
	Parameters map[string]any
}

// Token is one token of an answer: Reply.JSON[Start:End].
type Token struct {
	Start, End int
	Text       string
	LogProb    float64
	// Top holds the likeliest tokens at this place.
	Top []Alternative
}

// Alternative is a token that the model might have written.
type Alternative struct {
	Text    string
	LogProb float64
}

// Client calls one judge. It is safe for concurrent use.
type Client struct {
	config   Config
	endpoint *url.URL
	http     *http.Client
	redactor *strings.Replacer
	gate     gate

	mu     sync.Mutex
	quirks map[string]quirks // by model
	// formats are by model and kind of request.
	formats map[[2]string]format
}

// New validates config and returns its client. It calls nothing.
func New(config Config) (*Client, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	config = config.withDefaults()
	base, _ := url.Parse(config.BaseURL) // Validate has parsed it.
	return &Client{
		config:   config,
		endpoint: config.endpoint(*base),
		http:     newHTTPClient(config.Concurrency),
		redactor: config.redactor(base),
		gate:     gate{slots: make(chan struct{}, config.Concurrency), models: map[string]*health{}},
		quirks:   map[string]quirks{},
		formats:  map[[2]string]format{},
	}, nil
}

// Model returns the configured model.
func (c *Client) Model() string { return c.config.Model }

// Bundles says whether a subject's metrics may share one call.
func (c *Client) Bundles() bool { return c.config.Bundle }

// Concurrency returns the most calls that the client makes at once.
func (c *Client) Concurrency() int { return c.config.Concurrency }

// ContextTokens returns the model's context window, for prompt and answer together.
func (c *Client) ContextTokens() int { return c.config.ContextTokens }

// String describes the judge without its secrets.
func (c *Client) String() string { return c.config.String() }

// Check asks one small question, to show that the address, key and model work.
func (c *Client) Check(ctx context.Context) error {
	_, err := c.Ask(ctx, Request{
		System: "This is a connection test.",
		Prompt: `Reply with {"ok": true}.`,
		Schema: json.RawMessage(`{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`),
	})
	return err
}

// Ask puts r to the judge.
func (c *Client) Ask(ctx context.Context, r Request) (Reply, error) {
	r.Model = cmp.Or(r.Model, c.config.Model)
	r.ReasoningEffort = cmp.Or(r.ReasoningEffort, c.config.ReasoningEffort)
	reply := Reply{Model: r.Model}
	var schema struct{ Required []string }
	if len(r.Schema) > 0 {
		if err := json.Unmarshal(r.Schema, &schema); err != nil {
			return reply, fmt.Errorf("read the answer's schema: %w", err)
		}
	}

	a := c.begin(r)
	if r.Bundled {
		a.outputTokens = c.widen(a.outputTokens, min(len(schema.Required), moreRoomToThink))
	}
	var truncated, malformed error
	for {
		reply.Parameters = a.record()
		response, usage, err := c.call(ctx, a)
		reply.Usage = reply.Usage.Plus(usage)
		answered := err == nil
		if answered {
			reply.Model = cmp.Or(c.quote(response.Model), r.Model)
			err = checkWhole(r.System+"\n"+r.Prompt, int64(response.Usage.PromptTokens))
		}
		if err == nil {
			reply.JSON, reply.Tokens, err = c.readAnswer(response, expected{schema.Required, r.Bundled})
		}
		_, transient := Transient(err)
		switch {
		case err == nil:
			// Only success teaches: an error may name a parameter merely because
			// it echoes the request.
			c.learn(a)
			return reply, nil
		case errors.Is(err, ErrTruncated):
			err = fmt.Errorf("%w at %d output tokens: raise max_output_tokens, or lower reasoning_effort", err, a.outputTokens)
			if truncated != nil {
				return reply, err
			}
			truncated, a.outputTokens = err, c.widen(a.outputTokens, moreRoomToThink)
		case truncated != nil && !transient && ctx.Err() == nil && !answered:
			return reply, truncated // The model has no more room to give.
		case errors.Is(err, errAdapted):
		case errors.Is(err, ErrMalformed) && malformed == nil && answered:
			malformed = err
			a.schemaInPrompt = true
		default:
			return reply, err
		}
	}
}

// widen multiplies the room for an answer, up to half the window.
func (c *Client) widen(tokens, times int) int {
	return max(tokens, min(tokens*times, c.config.ContextTokens/2))
}

// begin returns the first attempt at r, with all that earlier ones have taught.
func (c *Client) begin(r Request) *attempt {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := &attempt{Request: r, quirks: c.quirks[r.Model], outputTokens: c.config.MaxOutputTokens}
	if own := c.formats[[2]string{r.Model, r.Kind}]; own > a.format {
		a.format, a.ownSchemaRefused = own, true
	}
	return a
}

// learn keeps what an attempt that succeeded has proved.
func (c *Client) learn(a *attempt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	proven := a.quirks
	if a.ownSchemaRefused {
		proven.format = formatSchema
		if a.Kind != "" {
			c.formats[[2]string{a.Model, a.Kind}] = a.format
		}
	}
	c.quirks[a.Model] = c.quirks[a.Model].merge(proven)
}
