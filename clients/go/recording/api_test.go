package recording_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/clients/go/recording"
)

// gateway stands for a proxy in front of the server, and returns its URL.
func gateway(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func expectError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}

func TestOptionsBeatTheEnvironment(t *testing.T) {
	url := gateway(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error": {"message": "%s [%s]"}}`, r.URL.Path, r.Header.Get("Authorization"))
	})
	t.Setenv("EVALUATOR_URL", url+"/env/")
	t.Setenv("EVALUATOR_TOKEN", "from-env\n")
	_, err := must(recording.Resume("c", recording.Options{})).Results(t.Context(), time.Minute)
	expectError(t, err, "401: /env/api/v1/conversations/-/scores [Bearer from-env]")
	_, err = must(recording.Resume("c", recording.Options{URL: url, Token: "own"})).Results(t.Context(), time.Minute)
	expectError(t, err, "401: /api/v1/conversations/-/scores [Bearer own]")
}

func TestAsksAgainWhileUnavailableOrIncomplete(t *testing.T) {
	var requests atomic.Int32
	url := gateway(t, func(w http.ResponseWriter, _ *http.Request) {
		if n := requests.Add(1); n == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			fmt.Fprintf(w, `{"complete": %t, "scores": [{"turn": %d}]}`, n == 3, n)
		}
	})
	expect(t, must(must(recording.Resume("c", recording.Options{URL: url})).Results(t.Context(), time.Minute)), []recording.Score{{Turn: 3}})
}

func TestMistakesAreNamed(t *testing.T) {
	url := gateway(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	_, err := must(recording.Resume("c", recording.Options{URL: url})).Results(t.Context(), time.Minute)
	expectError(t, err, "not an answer of the API")
	for _, prefix := range []string{"", "http://user:secret@"} {
		_, err = must(recording.Resume("c", recording.Options{URL: prefix + strings.TrimPrefix(url, "http://")})).Results(t.Context(), time.Minute)
		expectError(t, err, "http://host:port")
	}
	_, err = must(recording.New("c", recording.Options{URL: url})).Results(t.Context(), time.Minute)
	expectError(t, err, "has not ended")
}

func TestCancelEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := gateway(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if _, err := must(recording.Resume("c", recording.Options{URL: url})).Results(ctx, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
