package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func load(t testing.TB, text string) (*Config, error) {
	path := filepath.Join(t.TempDir(), "c.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(path)
	if err == nil {
		err = c.Validate()
	}
	return c, err
}

func TestMistakesNameLineAndKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	for text, want := range map[string]string{
		"judges:\n  default: {model: m, api_key: k, prices: {input: 1}}": "line 2: judges.default.prices: needs both input and output",
		"judges:\n  default:\n    budget:\n      daily_tokens:":          "line 4: judges.default.budget.daily_tokens: must be a whole number",
		"retention:\n  spans: 0s":                                        "line 2: retention.spans: must be a time",
		"gap: 1h\nidel: 5m":                                              "line 2: idel: unknown key; the keys here are ",
		"idle: 15":                                                       "line 1: idle: must be a duration",
		"idle: -1m":                                                      "line 1: idle: must be more than 0",
		"workers: 1.7":                                                   "line 1: workers: must be a whole number",
		"roles: [work, cook]":                                            "line 1: roles: must be one or more of",
		"idle: 1m\nidle: 2m":                                             `line 2: mapping key "idle" already defined`,
		"idle: 1m\n\tgap: 2h":                                            "line 2: ",
		"idle: 1m\n---\ngap: 2h":                                         "line 2: a second document",
		"- idle":                                                         "line 1: the config must be keys with values",
		"limits:\n  max_lag: 1m\n  max_depth: 0":                         "line 3: limits: max_depth",
		"attributes:\n  input: question":                                 "line 2: attributes.input: must be a list",
		"metrics:\n  - coherence":                                        "line 2: metrics[0]: must be keys with values",
		"metrics:\n  - type: coherenec":                                  "line 2: metrics[0].type: there is no metric",
		"metrics:\n- type: non_answer\n  treshold: 1":                    "line 3: metrics[0].treshold: ",
		"metrics:\n- type: non_answer\n- type: non_answer":               "line 3: metrics[1].name: an earlier metric is named non_answer",
		"metrics:\n- type: answer_relevance":                             "line 2: metrics[0]",
		"judges:\n  default:\n    model: m":                              "line 2: judges.default: OpenAI needs an API key",
		"judges:\n  default:\n    model: m\n    base_url: nowhere":       "line 4: judges.default: base_url must be",
		"judges:\n  default:\n    api_key: ${NOT_SET_ANYWHERE}":          "line 3: judges.default.api_key: the environment variable NOT_SET_ANYWHERE is not set",
		"judges:\n  other: {model: m, api_key: k}":                       "line 1: judges: no metric would use these",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "c.yaml, "+want) {
			t.Errorf("%q\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"plain":            "idle: 1m\nlimits:\n  max_lag: 2s\n",
		"Windows":          "\ufeffidle: 1m\r\nlimits:\r\n  max_lag: 2s\r\n",
		"JSON":             `{"idle": "1m", "limits": {"max_lag": "2s"}}`,
		"marks, empty key": "---\n# ours\nidle: 1m\njudges:\nlimits: {max_lag: 2s}\n---\n",
	} {
		c, err := load(t, text)
		if err != nil || c.Idle != time.Minute || c.Limits.MaxLag != 2*time.Second || c.Limits.MaxBatchTurns != 500 {
			t.Errorf("%s: got %+v, %v", name, c, err)
		}
	}
	for _, text := range []string{"", "# nothing yet\n", "---\n", "limits:\n"} {
		if c, err := load(t, text); err != nil || c.Idle != 15*time.Minute || c.Limits.MaxBatchTurns != 500 {
			t.Errorf("%q: got %+v, %v", text, c, err)
		}
	}
}

func TestVariablesStayValues(t *testing.T) {
	t.Setenv("KEY", "a: b # c")
	t.Setenv("WORKERS", "7")
	c, err := load(t, `
workers: ${WORKERS}
data_dir: ${NOT_SET_ANYWHERE:-/srv}/$${literal}
judges:
  default: &base
    model: m
    api_key: ${KEY}
  second: {<<: *base, model: n}`)
	if err != nil {
		t.Fatal(err)
	}
	if second := c.Judges["second"]; c.Workers != 7 || c.DataDir != "/srv/${literal}" || second.APIKey != "a: b # c" || second.Model != "n" {
		t.Errorf("got %+v", c)
	}
}

func TestOnlyANamedJudgeStartsPaidCalls(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "key")
	judged := func(c *Config) (names []string) {
		suite, err := c.Suite(nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, metric := range suite.Metrics {
			if metric.Info().Remote {
				names = append(names, metric.Info().Name)
			}
		}
		slices.Sort(names)
		return names
	}
	c := Default()
	if got := judged(c); got != nil {
		t.Errorf("a key alone turned on %v", got)
	}
	c.OverrideJudge(new("m"), nil)
	if got := judged(c); !slices.Equal(got, []string{"answer_relevance", "coherence", "goal_completion", "user_frustration"}) {
		t.Errorf("a judge turned on %v", got)
	}
}

func TestDocumentedConfigIsValidAndComplete(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "key")
	page, err := os.ReadFile("../../docs/reference/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		if _, err := load(t, string(example[1])); err != nil {
			t.Error(err)
		}
	}
	for key := range fieldsOf(reflect.TypeFor[Config]()) {
		if !strings.Contains(string(page), "`"+key+"`") {
			t.Errorf("the page does not mention %s", key)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"idle: 1m", "metrics: [{type: x, a: [1, {b: c}]}]", "a: &a [*a]", "<<: [1]", "judges: {<<: [{x: {}}]}", "web: ${A:-b}", "? [a]\n: b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := source{file: "c.yaml", lines: map[string]int{}}
		if err := s.decode([]byte(text), Default()); err != nil && !strings.Contains(err.Error(), "c.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func TestDurationsMayBeDays(t *testing.T) {
	c, err := load(t, "retry_for: 2d\nretention: {spans: 30d}")
	if err != nil || c.RetryFor != 48*time.Hour || c.Retention.Spans != 720*time.Hour {
		t.Errorf("got %v and %v: %v", c.RetryFor, c.Retention, err)
	}
}
