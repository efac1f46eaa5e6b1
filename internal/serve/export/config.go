// Package export sends evaluation spans to an OTLP backend.
package export

import (
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	protocolHTTP = "http/protobuf"
	protocolGRPC = "grpc"
)

// Config says where evaluation spans are sent. Without an endpoint, nowhere.
type Config struct {
	Endpoint string `yaml:"endpoint"`
	// Protocol is http/protobuf by default.
	Protocol string `yaml:"protocol"`
	// Headers go with every request. Their values are secrets.
	Headers map[string]string `yaml:"headers"`
	// Parent puts each span in the evaluated turn's trace, under its root, instead of in a trace of its own.
	Parent bool `yaml:"parent"`
}

// Validate reports the first mistake, beginning with its key. It quotes no value.
func (c Config) Validate() error {
	if c.Endpoint == "" {
		// The rest may stay, so that ${VARIABLE:-} can switch the export off.
		return nil
	}
	address, err := url.Parse(c.Endpoint)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("endpoint must be an http or https URL, such as http://localhost:4318")
	case c.Protocol != "" && c.Protocol != protocolHTTP && c.Protocol != protocolGRPC:
		return errors.New("protocol must be http/protobuf or grpc")
	case c.Protocol == protocolGRPC && (strings.Trim(address.Path, "/") != "" || address.RawQuery != "" || address.User != nil):
		return errors.New("endpoint takes only a host and port with grpc, such as http://localhost:4317")
	}
	for name, value := range c.headers() {
		if !httpguts.ValidHeaderFieldName(name) || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
			return errors.New("headers holds a name that HTTP does not allow, or a value that is not printable ASCII")
		}
	}
	return nil
}

// headers trims the values, since one read from a file usually ends in a newline.
func (c Config) headers() map[string]string {
	trimmed := make(map[string]string, len(c.Headers))
	for name, value := range c.Headers {
		trimmed[name] = strings.TrimSpace(value)
	}
	return trimmed
}

// String names the backend without the parts of its URL that can be secret.
func (c Config) String() string {
	address, err := url.Parse(c.Endpoint)
	if err != nil || address.Host == "" {
		return "no endpoint"
	}
	return address.Scheme + "://" + address.Host
}

// GoString keeps secrets out of %#v.
func (c Config) GoString() string { return c.String() }

// MarshalText keeps secrets out of JSON, YAML and structured logs.
func (c Config) MarshalText() ([]byte, error) { return []byte(c.String()), nil }
