package judge

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const masked = "[redacted]"

// String describes the judge without its secrets.
func (c Config) String() string {
	key := "no API key"
	if c.APIKey != "" {
		key = "API key " + masked
	}
	c = c.withDefaults()
	address := "an invalid URL"
	if base, err := url.Parse(c.BaseURL); err == nil && base.Host != "" {
		address = base.Scheme + "://" + base.Host + base.Path
	}
	return fmt.Sprintf("%s at %s (%s)", c.Model, address, key)
}

// GoString keeps secrets out of %#v.
func (c Config) GoString() string { return c.String() }

// MarshalText keeps secrets out of JSON, YAML and structured logs.
func (c Config) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// redactor removes c's secrets from text, in each form in which they are sent,
// because servers and proxies echo requests in their errors.
func (c Config) redactor(base *url.URL) *strings.Replacer {
	secrets := []string{c.APIKey}
	if base.User != nil {
		password, _ := base.User.Password()
		pair := base.User.Username() + ":" + password
		secrets = append(secrets, password, base.User.Username(), base64.StdEncoding.EncodeToString([]byte(pair)))
	}
	for pair := range strings.SplitSeq(base.RawQuery, "&") {
		if name, value, _ := strings.Cut(pair, "="); name != "api-version" {
			decoded, _ := url.QueryUnescape(value)
			secrets = append(secrets, value, decoded)
		}
	}
	for _, value := range c.Headers {
		_, token, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, token)
	}
	// Masking a placeholder such as "x" would garble messages and protect nothing.
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return len(s) < 4 })
	// Longest first, in case one secret begins with another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, s := range secrets {
		pairs = append(pairs, s, masked, url.QueryEscape(s), masked, strings.ReplaceAll(s, "/", `\/`), masked)
	}
	return strings.NewReplacer(pairs...)
}

// quote makes a server's words fit for an error: one short line of valid text
// without secrets.
func (c *Client) quote(text string) string {
	const limit = 300
	text = strings.ReplaceAll(c.redactor.Replace(text), "\x00", "")
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
}
