package access

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Right is something that a token may do.
type Right string

// The rights. All but Monitor apply within the token's project.
const (
	// Ingest includes Label.
	Ingest Right = "ingest"
	Label  Right = "label"
	Read   Right = "read"
	// Admin may erase, and includes all but Monitor.
	Admin Right = "admin"
	// Monitor may read the server's own metrics, which cover every project.
	Monitor Right = "monitor"
)

// Rights lists every right.
var Rights = []Right{Ingest, Label, Read, Admin, Monitor}

// errNoToken means that a request bore no token that is configured.
var errNoToken = errors.New("send a valid token, as a Bearer token or as the password of Basic authentication")

// Token is one entry of the config's tokens.
type Token struct {
	Secret Secret `yaml:"token"`
	// Project is DefaultProject if empty.
	Project string  `yaml:"project"`
	Rights  []Right `yaml:"rights"`
	// Proxy stands in place of Project and Rights.
	Proxy *Proxy `yaml:"proxy"`
}

func include(held []Right, right Right) bool {
	return slices.Contains(held, right) || right != Monitor && slices.Contains(held, Admin) || right == Label && slices.Contains(held, Ingest)
}

// Secret is text that prints as a mask.
type Secret string

func (Secret) String() string { return "[redacted]" }

// GoString masks it under %#v.
func (s Secret) GoString() string { return s.String() }

// MarshalText masks it in JSON and structured logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Tokens finds a token by its digest, so that the time a lookup takes says
// nothing of any secret. With none, everyone may do anything in DefaultProject.
type Tokens map[[sha256.Size]byte]Token

// NewTokens indexes tokens, whose secrets must differ.
func NewTokens(tokens []Token) Tokens {
	index := Tokens{}
	for _, token := range tokens {
		if token.Project == "" && token.Proxy == nil {
			token.Project = DefaultProject
		}
		index[sha256.Sum256([]byte(token.Secret))] = token
	}
	return index
}

// Authorize returns the project in which an Authorization header has the right.
// A token that lacks the right gives its project beside the error.
func (t Tokens) Authorize(authorization string, right Right) (project string, err error) {
	if len(t) == 0 {
		return DefaultProject, nil
	}
	token, ok := t.find(authorization)
	switch {
	case !ok:
		return "", errNoToken
	case include(token.Rights, right):
		return token.Project, nil
	}
	return token.Project, errLacks(right)
}

func errLacks(right Right) error { return fmt.Errorf("this needs a token with the %s right", right) }

func (t Tokens) find(authorization string) (Token, bool) {
	token, ok := t[sha256.Sum256([]byte(secretOf(authorization)))]
	return token, ok
}

// secretOf ignores the user name of Basic, where Langfuse's exporters send a public key.
func secretOf(authorization string) string {
	scheme, credentials, _ := strings.Cut(authorization, " ")
	credentials = strings.TrimSpace(credentials)
	switch strings.ToLower(scheme) {
	case "bearer":
		return credentials
	case "basic":
		pair, _ := base64.StdEncoding.DecodeString(credentials)
		_, password, _ := strings.Cut(string(pair), ":")
		return password
	}
	return ""
}
