package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/retryafter"
)

// Servers agree on no codes for these, so their wording is all there is to go by.
var (
	tooLongWords  = regexp.MustCompile(`context[ _](length|size|window)|(prompt|input) is too long|too many (input )?tokens|input token count|maximum model length|reduce the length`)
	filteredWords = regexp.MustCompile(`content_filter|content_policy|content management policy|responsibleaipolicy|invalid_prompt|prohibited_content|flagged`)
	quotaWords    = regexp.MustCompile(`insufficient_quota|billing_hard_limit|credit balance|insufficient (balance|credits)|(reached|exceeded) your [a-z ]*(usage|spend|spending) (limit|cap)|spend_limit`)
	badKeyWords   = regexp.MustCompile(`api key not valid|api_key_invalid|invalid_api_key|valid api key`)
	noModelWords  = regexp.MustCompile(`model_not_found|deploymentnotfound|(not a valid|invalid|unknown|no such) model\b|model \S+ (does not exist|not found)`)
	goneWords     = regexp.MustCompile(`model_(decommissioned|deprecated)|model\S* (\S+ )?(has been|was|is) (deprecated|decommissioned|retired|shut down|no longer (available|supported))`)
	noRoomWords   = regexp.MustCompile(`output limit was reached`)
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
	// OpenRouter passes on what its provider said.
	r.message = strings.TrimSpace(r.message + " " + fault.Get("metadata.raw").Str)
	r.words = strings.ToLower(strings.Join([]string{
		r.message, fault.Get("code").Str, fault.Get("type").Str, fault.Get("param").Str, fault.Get("innererror.code").Str,
		fault.Get("details.error_code").Str,
	}, " "))
	return r
}

// aboutParameters reports whether another form of the request might be accepted.
func (r *refusal) aboutParameters() bool {
	switch r.status {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusNotImplemented:
		return !r.says(tooLongWords, filteredWords, quotaWords, badKeyWords, noRoomWords)
	}
	return false
}

func (r *refusal) says(wordings ...*regexp.Regexp) bool {
	return slices.ContainsFunc(wordings, func(words *regexp.Regexp) bool { return words.MatchString(r.words) })
}

// classify turns a refusal into the error that callers see.
func (c *Client) classify(r *refusal, model string) error {
	host, said := c.endpoint.Host, strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", r.status, c.quote(r.message)), ": ")
	switch {
	case r.status == http.StatusPaymentRequired, r.says(quotaWords):
		return setupFault("%w: add credit or raise the spending limit at %s (%s)", ErrQuota, host, said)
	case r.status == http.StatusTooManyRequests && strings.HasPrefix(r.words, "request too large"):
		// More tokens than the account may use in a minute: waiting cannot help.
		return fmt.Errorf("%w (%s)", ErrTooLong, said)
	case r.status == http.StatusTooManyRequests:
		return MarkTransient(fmt.Errorf("the judge at %s is rate limiting (%s)", host, said), r.retryAfter)
	case r.says(noRoomWords):
		return ErrTruncated
	case r.status == http.StatusRequestEntityTooLarge, r.says(tooLongWords):
		return fmt.Errorf("%w (%s)", ErrTooLong, said)
	case r.status >= 500 && r.status != http.StatusNotImplemented,
		r.status == http.StatusRequestTimeout, r.status == http.StatusConflict, r.status == http.StatusOK:
		return MarkTransient(fmt.Errorf("the judge at %s is unavailable (%s)", host, said), r.retryAfter)
	case r.says(filteredWords):
		return fmt.Errorf("%w (%s)", ErrFiltered, said)
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden, r.says(badKeyWords):
		return setupFault("%w: set api_key to a key that may use this model at %s (%s)", ErrUnauthorized, host, said)
	case r.status == http.StatusGone, r.says(goneWords):
		return setupFault("%w: %s has been shut down at %s, so set model to a current one (%s)", ErrNoModel, model, host, said)
	case r.status == http.StatusNotFound, r.says(noModelWords):
		return setupFault("%w or path: %s is unknown at %s, or has been shut down; check model, and base_url, which usually ends in /v1 (%s)",
			ErrNoModel, model, host, said)
	case r.status < 400:
		return setupFault("the judge at %s redirects, and credentials are not sent on: set base_url to the final address (%s)", host, said)
	}
	return fmt.Errorf("the judge at %s refused the request (%s)", host, said)
}
