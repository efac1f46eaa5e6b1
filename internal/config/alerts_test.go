package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAlertsAreCheckedAgainstTheRestOfTheConfig(t *testing.T) {
	for rule, want := range map[string]string{
		`metric: non_answer, filter: "app=a, language=de"`: "",
		`metric: non_answer, filter: {app: a}`:             "",
		`metric: non_answer, filter: "tenant=a"`:           `line 3: alerts[0].filter: "tenant" is not a filter`,
		`metric: non_answer, project: other`:               "line 3: alerts[0].project: no token has this project",
		`metric: non_answr`:                                "line 3: alerts[0].metric: no metric named",
		`metric: turn_count`:                               "line 3: alerts[0].metric: turn_count has no threshold",
		`metric: length`:                                   "line 3: alerts[0].metric: length has no threshold",
		`metric: brief`:                                    "",
	} {
		path := filepath.Join(t.TempDir(), "config.yaml")
		text := "metrics: [{type: non_answer}, {type: turn_count}, {type: expression, name: length, scope: turn, expr: len(output), direction: lower_is_better}, " +
			"{type: expression, name: brief, scope: turn, expr: len(output) < 600, threshold: 0.5}]\nalerts:\n  - {name: r, webhook: \"https://example.com\", " + rule + "}\n"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := Load(path)
		if err == nil {
			err = c.Validate()
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", rule, want, err)
		}
	}
}
