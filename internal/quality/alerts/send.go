package alerts

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/retryafter"
)

const sendTimeout = 10 * time.Second

var client = &http.Client{
	Timeout: sendTimeout,
	// A redirect would turn the POST into a GET, which seems to succeed.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// send makes one attempt. Its error quotes neither the address nor the answer, which may echo it.
func (r route) send(ctx context.Context, m Message) (retryAfter time.Duration, err error) {
	var payload any = m
	if r.slack {
		payload = m.forSlack()
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(payload); err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(string(r.address)), &body)
	if err != nil {
		return 0, unanswered(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "collector-evaluator")
	request.Header.Set("Idempotency-Key", m.ID+"-"+m.Status)
	response, err := client.Do(request)
	if err != nil {
		return 0, unanswered(err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 != 2 {
		return retryafter.Parse(response.Header, time.Now()), fmt.Errorf("the receiver answered HTTP %d %s", code, http.StatusText(code))
	}
	return 0, nil
}

func unanswered(err error) error {
	if cause, ok := errors.AsType[*url.Error](err); ok && cause.Timeout() {
		return fmt.Errorf("no answer within %s", sendTimeout)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the receiver's host name was not found")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the receiver's certificate is not trusted")
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return cause.Err
	}
	return errors.New("no HTTP answer")
}

// Tried is the outcome of a test at one address.
type Tried struct {
	Rule string `json:"rule"`
	// To is webhook or slack.
	To    string `json:"to"`
	Sent  bool   `json:"sent"`
	Error string `json:"error"`
}

// Test sends a test message to the addresses of the named rule, or of all. It
// stores nothing and does not retry. An empty project means any.
func Test(ctx context.Context, rules []Rule, project, name, publicURL string) (tried []Tried, err error) {
	var known []string
	for _, rule := range rules {
		if !rule.covers(project) || len(rule.routes()) == 0 {
			continue
		}
		if known = append(known, rule.Name); name != "" && name != rule.Name {
			continue
		}
		m := Message{
			ID: uuid.NewString(), Status: trial, Rule: rule.Name, Project: rule.Project, Metric: rule.Metric, FiredAt: time.Now().UTC(),
			Text: fmt.Sprintf("Test of the rule %s, which watches %s. Nothing is wrong.", rule.Name, rule.describe()), URL: link(publicURL+"/alerts", project),
		}
		for _, to := range rule.routes() {
			t := Tried{Rule: rule.Name, To: strings.TrimPrefix(to.name, rule.Name+" "), Sent: true}
			if _, err := to.send(ctx, m); err != nil {
				t.Sent, t.Error = false, err.Error()
			}
			tried = append(tried, t)
		}
	}
	switch {
	case len(known) == 0:
		return nil, errors.New("the config has no alerts with a webhook or slack address")
	case len(tried) == 0:
		return nil, fmt.Errorf("no rule with an address is named %.64q; there are %s", name, strings.Join(known, ", "))
	}
	return tried, nil
}
