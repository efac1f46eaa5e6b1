package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/retryafter"
)

// Servers agree on no codes for these, so their wording is all there is to go by.
var (
	tooLongWords  = regexp.MustCompile(`context[ _](length|size|window)|(prompt|input) is too long|too many (input )?tokens|input token count|maximum model length|reduce the length`)
	filteredWords = regexp.MustCompile(`content_filter|content_policy|content management policy|responsibleaipolicy|invalid_prompt|prohibited_content|flagged`)
	quotaWords    = regexp.MustCompile(`insufficient_quota|billing_hard_limit|credit balance|insufficient (balance|credits)`)
	badKeyWords   = regexp.MustCompile(`api key not valid|api_key_invalid|invalid_api_key|valid api key`)
)

// refusal is a server's error response, before it is classified.
type refusal struct {
	status     int
	retryAfter time.Duration
	message    string // as the server put it; may hold secrets
	words      string // message, code, type and parameter, in lower case
}

func (r *refusal) Error() string { return fmt.Sprintf("HTTP %d", r.status) }

// readRefusal reads the error bodies of OpenAI, Gemini (in an array), vLLM (no
// envelope), Ollama (a string) and proxies (any text).
func readRefusal(response *http.Response, body []byte) *refusal {
	r := &refusal{status: response.StatusCode, retryAfter: retryafter.Parse(response.Header, time.Now())}
	fault := gjson.ParseBytes(body)
	for _, envelope := range []string{"0", "error"} {
		if inner := fault.Get(envelope); inner.Exists() {
			fault = inner
		}
	}
	// Gateways that have already sent a 200 put the real status in the body.
	if code := fault.Get("code").Int(); r.status == http.StatusOK && code >= 400 && code < 600 {
		r.status = int(code)
	}
	r.message = cmp.Or(fault.Get("message").Str, fault.Str, string(body))
	r.words = strings.ToLower(strings.Join([]string{
		r.message, fault.Get("code").Str, fault.Get("type").Str, fault.Get("param").Str, fault.Get("innererror.code").Str,
	}, " "))
	return r
}

// aboutParameters reports whether another form of the request might be accepted.
func (r *refusal) aboutParameters() bool {
	switch r.status {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusNotImplemented:
		return !tooLongWords.MatchString(r.words) && !filteredWords.MatchString(r.words)
	}
	return false
}

// classify turns a refusal into the error that callers see.
func (c *Client) classify(r *refusal) error {
	said := strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", r.status, c.quote(r.message)), ": ")
	switch {
	case r.status == http.StatusPaymentRequired, quotaWords.MatchString(r.words):
		return MarkTransient(fmt.Errorf("%w: add credit or raise the spending limit at %s (%s)", ErrQuota, c.endpoint.Host, said), 0)
	case r.status == http.StatusTooManyRequests && strings.HasPrefix(r.words, "request too large"):
		// More tokens than the account may use in a minute: waiting cannot help.
		return fmt.Errorf("%w (%s)", ErrTooLong, said)
	case r.status == http.StatusTooManyRequests:
		return MarkTransient(fmt.Errorf("the judge at %s is rate limiting (%s)", c.endpoint.Host, said), r.retryAfter)
	case r.status == http.StatusRequestEntityTooLarge, tooLongWords.MatchString(r.words):
		return fmt.Errorf("%w (%s)", ErrTooLong, said)
	case r.status >= 500 && r.status != http.StatusNotImplemented,
		r.status == http.StatusRequestTimeout, r.status == http.StatusConflict, r.status == http.StatusOK:
		return MarkTransient(fmt.Errorf("the judge at %s is unavailable (%s)", c.endpoint.Host, said), r.retryAfter)
	case filteredWords.MatchString(r.words):
		return fmt.Errorf("%w (%s)", ErrFiltered, said)
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden, badKeyWords.MatchString(r.words):
		return fmt.Errorf("%w: set api_key to a key that may use this model at %s (%s)", ErrUnauthorized, c.endpoint.Host, said)
	case r.status == http.StatusNotFound:
		return fmt.Errorf("the judge at %s knows no such model or path: check model, and base_url, which usually ends in /v1 (%s)", c.endpoint.Host, said)
	case r.status < 400:
		return fmt.Errorf("the judge at %s redirects, and credentials are not sent on: set base_url to the final address (%s)", c.endpoint.Host, said)
	}
	return fmt.Errorf("the judge at %s refused the request (%s)", c.endpoint.Host, said)
}
