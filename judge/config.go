package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"
	"golang.org/x/net/http/httpguts"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

const (
	defaultBaseURL       = "https://api.openai.com/v1"
	defaultAPIVersion    = "2024-10-21"
	defaultConcurrency   = 8
	defaultTimeout       = time.Minute
	defaultContextTokens = 128_000
	defaultOutputTokens  = 4096

	completionsPath = "/chat/completions"
	azureV1         = "/openai/v1"
)

// hostsNeedingKey are the domains known to refuse every call without a key.
var hostsNeedingKey = []string{
	"api.openai.com", "openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com",
	"api.anthropic.com", "generativelanguage.googleapis.com",
	"openrouter.ai", "api.groq.com", "api.mistral.ai", "api.deepseek.com",
}

// Config describes one judge. Only Model is required. It prints, logs and
// marshals as text without its secrets.
type Config struct {
	// BaseURL is the root of an OpenAI-compatible API; OpenAI's by default.
	BaseURL string `yaml:"base_url"`
	// Model defaults to the Azure deployment, where there is one.
	Model string `yaml:"model"`
	// APIKey defaults to $OPENAI_API_KEY, but only for OpenAI's own URL.
	APIKey string `yaml:"api_key"`
	Azure  Azure  `yaml:"azure"`
	// Headers go with every call. Their values are treated as secrets.
	Headers map[string]string `yaml:"headers"`
	// ExtraBody holds further request fields, for a server's own options.
	ExtraBody map[string]any `yaml:"extra_body"`
	// ReasoningEffort applies to requests that name none.
	ReasoningEffort string `yaml:"reasoning_effort"`
	// Bundle lets a subject's metrics share one call. It is part of their versions.
	Bundle bool `yaml:"bundle"`

	// Concurrency is the most calls in flight; 8 by default.
	Concurrency int `yaml:"concurrency"`
	// Timeout bounds one HTTP call; a minute by default.
	Timeout time.Duration `yaml:"timeout"`
	// ContextTokens is the model's context window; 128,000 by default.
	ContextTokens int `yaml:"context_tokens"`
	// MaxOutputTokens is the room for an answer, reasoning included: by default
	// 4,096, or a quarter of the context window if that is less.
	MaxOutputTokens int `yaml:"max_output_tokens"`

	// Prices is nil where the cost is unknown.
	Prices *Prices `yaml:"prices"`
	// Meter, if set, is asked before every HTTP call.
	Meter Meter `yaml:"-"`
}

// Azure selects an Azure OpenAI deployment under Config.BaseURL.
type Azure struct {
	Deployment string `yaml:"deployment"`
	// APIVersion is 2024-10-21 by default.
	APIVersion string `yaml:"api_version"`
}

// Meter admits calls against a budget.
type Meter interface {
	// Reserve sets aside the most that a call can use, or returns the error that
	// Ask is to return. The caller calls charge once, with what the call used, or with
	// worstCase where it may have been billed but reported nothing.
	Reserve(ctx context.Context, worstCase conversation.Usage) (charge func(actual conversation.Usage), err error)
}

// Validate reports the first mistake in c, without calling the server.
func (c Config) Validate() error {
	c = c.withDefaults()
	base, err := url.Parse(c.BaseURL)
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return errors.New("base_url must be an http or https URL, such as http://localhost:11434/v1")
	case c.Model == "":
		return errors.New("model is required: name the model that is to judge")
	case c.Azure.Deployment == "" && c.Azure.APIVersion != "":
		return errors.New("azure.api_version needs azure.deployment beside it")
	case c.Azure.Deployment != "" && c.BaseURL == defaultBaseURL:
		return errors.New("azure.deployment needs base_url, such as https://RESOURCE.openai.azure.com")
	case c.Concurrency < 0, c.Timeout < 0, c.ContextTokens < 0, c.MaxOutputTokens < 0:
		return errors.New("concurrency, timeout, context_tokens and max_output_tokens cannot be negative")
	case c.MaxOutputTokens >= c.ContextTokens:
		return errors.New("max_output_tokens must be less than context_tokens")
	case c.Prices != nil && !c.Prices.valid():
		return errors.New("prices must be finite and not negative")
	case !httpguts.ValidHeaderFieldValue(c.APIKey):
		return errors.New("api_key holds a control character: copy the key again")
	}
	for name, value := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("headers holds a name or value that HTTP does not allow")
		}
	}
	for _, field := range []string{"model", "messages", "stream", "n", "response_format", paramMaxTokens, paramMaxCompletionTokens} {
		if _, ok := c.ExtraBody[field]; ok {
			return fmt.Errorf("extra_body cannot set %s, which the judge sets itself", field)
		}
	}
	return c.validateKey(base)
}

func (c Config) validateKey(base *url.URL) error {
	if c.APIKey != "" || len(c.Headers) > 0 {
		return nil
	}
	if c.BaseURL == defaultBaseURL {
		return errors.New("OpenAI needs an API key: set OPENAI_API_KEY, or api_key on the judge")
	}
	host := "." + strings.ToLower(base.Hostname())
	if slices.ContainsFunc(hostsNeedingKey, func(domain string) bool { return strings.HasSuffix(host, "."+domain) }) {
		return fmt.Errorf("%s needs an API key: set api_key on the judge", base.Hostname())
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.BaseURL = cmp.Or(strings.TrimRight(strings.TrimSpace(c.BaseURL), "/"), defaultBaseURL)
	// A key read from a file usually ends in a newline.
	c.APIKey = strings.TrimSpace(c.APIKey)
	if c.APIKey == "" && c.BaseURL == defaultBaseURL {
		c.APIKey = strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))
	}
	c.Model = cmp.Or(c.Model, c.Azure.Deployment)
	c.Concurrency = cmp.Or(c.Concurrency, defaultConcurrency)
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	c.ContextTokens = cmp.Or(c.ContextTokens, defaultContextTokens)
	c.MaxOutputTokens = cmp.Or(c.MaxOutputTokens, min(defaultOutputTokens, c.ContextTokens/4))
	return c
}

// endpoint returns the URL of chat completions. It keeps the base URL's query,
// and accepts the whole endpoint, which is what provider consoles show.
func (c Config) endpoint(base url.URL) *url.URL {
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), completionsPath)
	query := base.Query()
	switch {
	case c.Azure.Deployment == "":
	case strings.HasSuffix(base.Path, azureV1):
		// This API takes the deployment as the body's model, and no dated version.
		if c.Azure.APIVersion == "preview" {
			query.Set("api-version", c.Azure.APIVersion)
			base.RawQuery = query.Encode()
		}
	default:
		base.Path, _, _ = strings.Cut(base.Path, "/openai/deployments/")
		base.Path = strings.TrimSuffix(base.Path, "/openai") + "/openai/deployments/" + c.Azure.Deployment
		query.Set("api-version", cmp.Or(c.Azure.APIVersion, query.Get("api-version"), defaultAPIVersion))
		base.RawQuery = query.Encode()
	}
	base.Path += completionsPath
	return &base
}

// authorize adds the key and the configured headers.
func (c Config) authorize(header http.Header) {
	if c.APIKey != "" && c.Azure.Deployment != "" {
		header.Set(openai.AzureAPIKeyHeader, c.APIKey)
	} else if c.APIKey != "" {
		header.Set("Authorization", "Bearer "+c.APIKey)
	}
	for name, value := range c.Headers {
		header.Set(name, value)
	}
}
