package judge

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

const embeddingsPath = "/embeddings"

// Embed returns an embedding of each text, from a client whose model makes them.
// It is one call, under the limits, budget and pauses of [Client.Ask], and fails in the same ways.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	pass, err := c.gate.enter(ctx, c.config.Model)
	if err != nil {
		return nil, err
	}
	defer c.gate.leave(pass)
	send := func(texts ...string) (*exchange, error) {
		return c.send(ctx, &attempt{Request: Request{Model: c.config.Model}, texts: texts})
	}
	var x *exchange
	if pass.wary {
		x, err = send("ok")
	}
	if err == nil {
		x, err = send(texts...)
	}
	if x == nil {
		return nil, err
	}
	if err := c.gate.report(pass, err); err != nil {
		return nil, err
	}

	data := x.embeddings.Data
	if len(data) != len(texts) {
		return nil, fmt.Errorf("%w: %s sent %d embeddings for %d texts", ErrMalformed, c.endpoint.Host, len(data), len(texts))
	}
	// Stable, for the servers that leave the index out.
	slices.SortStableFunc(data, func(a, b openai.Embedding) int { return a.Index - b.Index })
	embeddings := make([][]float32, len(data))
	for i, d := range data {
		if embeddings[i] = d.Embedding; len(d.Embedding) == 0 || len(d.Embedding) != len(data[0].Embedding) {
			return nil, fmt.Errorf("%w: %s sent embeddings that are empty or differ in length", ErrMalformed, c.endpoint.Host)
		}
	}
	return embeddings, nil
}

// asMessages lets texts be priced as a prompt is.
func asMessages(texts []string) []openai.ChatCompletionMessage {
	// A tokenizer may put a mark at each end of a text.
	return []openai.ChatCompletionMessage{{Content: strings.Join(texts, "  ")}}
}

// embeddingsBeside accepts a base URL that was the whole endpoint, as [Config.endpoint] does.
func embeddingsBeside(completions url.URL) *url.URL {
	completions.Path = strings.TrimSuffix(strings.TrimSuffix(completions.Path, completionsPath), embeddingsPath) + embeddingsPath
	return &completions
}
