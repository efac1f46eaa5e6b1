package judge

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func TestMistakesAreNamed(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	const local = "http://127.0.0.1:1/v1"
	for says, config := range map[string]Config{
		"set OPENAI_API_KEY":  {Model: "m"},
		"api.anthropic.com":   {Model: "m", BaseURL: "https://api.anthropic.com/v1"},
		"base_url must":       {Model: "m", BaseURL: "localhost:11434"},
		"model is required":   {BaseURL: local},
		"needs base_url":      {Azure: Azure{Deployment: "d"}},
		"cannot be negative":  {Model: "m", BaseURL: local, Concurrency: -1},
		"prices must":         {Model: "m", BaseURL: local, Prices: &Prices{Input: math.NaN()}},
		"control character":   {Model: "m", BaseURL: local, APIKey: "a\nb"},
		"cannot set messages": {Model: "m", BaseURL: local, ExtraBody: map[string]any{"messages": nil}},
	} {
		if err := config.Validate(); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestOpenAIsKeyGoesOnlyToOpenAI(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-env")
	for baseURL, want := range map[string]string{"": "sk-env", defaultBaseURL + "/": "sk-env", "http://127.0.0.1:1/v1": ""} {
		if got := (Config{BaseURL: baseURL}).withDefaults().APIKey; got != want {
			t.Errorf("%q gets %q", baseURL, got)
		}
	}
}

func TestConfigLoadsFromYAML(t *testing.T) {
	var c Config
	err := yaml.Unmarshal([]byte("{model: m, timeout: 90s, azure: {deployment: d, api_version: 2024-10-21}, prices: {input: 1, cached_input: 0}}"), &c)
	if err != nil || c.Timeout.Seconds() != 90 || c.Azure.APIVersion != "2024-10-21" || c.Prices.cachedInput() != 0 {
		t.Errorf("got %+v, %v", c.Azure, err)
	}
}

func TestSecretsNeverShow(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, r.URL, r.Header["Authorization"], r.Header["X-Token"])
	}))
	config := Config{
		Model: "m", APIKey: "SECRET/1", Headers: map[string]string{"X-Token": "Token SECRET2"},
		BaseURL: strings.Replace(server.URL, "://", "://user:SECRET3@", 1) + "/v1?key=SECRET%2b4",
	}
	client, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	echoed := client.Check(t.Context())
	server.Close()
	unreachable := client.Check(t.Context())
	if _, transient := Transient(unreachable); !transient || echoed == nil || !strings.Contains(echoed.Error(), masked) {
		t.Errorf("got %v, then %v", echoed, unreachable)
	}

	var shown strings.Builder
	fmt.Fprintf(&shown, "%v %v %+v %#v %v\n", echoed, unreachable, struct{ Judge Config }{config}, &config, client)
	slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "judge", config)
	_ = json.NewEncoder(&shown).Encode(config)
	_ = yaml.NewEncoder(&shown).Encode(config)
	if strings.Contains(shown.String(), "SECRET") {
		t.Error(shown.String())
	}
}
