package apptest

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// APIAnswer is a response whose JSON is checked by gjson paths.
type APIAnswer struct {
	Status int
	Body   string
	t      testing.TB
}

// CallAPI sends a request to a path under /api/v1.
func (s *Server) CallAPI(method, path, body string) APIAnswer {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.Web+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		s.t.Error(err)
		return APIAnswer{t: s.t}
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Error(err)
		return APIAnswer{t: s.t}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return APIAnswer{response.StatusCode, string(text), s.t}
}

// GetAPI reads a path under /api/v1.
func (s *Server) GetAPI(path string) APIAnswer {
	s.t.Helper()
	return s.CallAPI(http.MethodGet, path, "")
}

// Has checks for a success with this value at path.
func (a APIAnswer) Has(path, want string) APIAnswer {
	a.t.Helper()
	if got := gjson.Get(a.Body, path).String(); a.Status != http.StatusOK || got != want {
		a.t.Errorf("%s = %s, want %s, in %d %s", path, got, want, a.Status, a.Body)
	}
	return a
}

// Refused checks for this status, and an error message that holds the phrase.
func (a APIAnswer) Refused(status int, phrase string) {
	a.t.Helper()
	if a.Status != status || !strings.Contains(gjson.Get(a.Body, "error.message").Str, phrase) {
		a.t.Errorf("got %d %.300s, want %d and %q", a.Status, a.Body, status, phrase)
	}
}

// AwaitSeries waits until a scrape has a line that matches each pattern, and returns it.
func (s *Server) AwaitSeries(patterns ...string) (page string) {
	s.t.Helper()
	Eventually(s.t, func() error {
		_, page = s.Get("/metrics")
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(page) {
				return fmt.Errorf("no %s in\n%s", pattern, page)
			}
		}
		return nil
	})
	return page
}
