package config

import (
	"strings"
	"testing"
)

func TestMistakesInRulesAndBudgets(t *testing.T) {
	const (
		judge  = "judges:\n  default:\n    model: m\n    api_key: k\n"
		priced = judge + "    prices: {input: 1, output: 2}\n"
		others = "\n- type: degeneration\n- type: turn_count\n- type: answer_relevance\n" + judge
	)
	turn := func(key string) string { return "metrics:\n- type: non_answer\n  " + key + others }
	for text, want := range map[string]string{
		turn(`when: ap == "x"`):                  "line 3: metrics[0].when: unknown name ap",
		turn(`when: app ==`):                     "line 3: metrics[0].when: unexpected token",
		turn(`when: app`):                        "line 3: metrics[0].when: expected bool",
		turn(`when:`):                            "line 3: metrics[0].when: must be an expression",
		turn(`when: now().Hour() > 8`):           "line 3: metrics[0].when: unknown name now",
		turn(`when: turn_count > 2`):             "line 3: metrics[0].when: turn_count belongs to conversation scope",
		turn(`when: failed.degneration`):         `line 3: metrics[0].when: no metric is named "degneration"`,
		turn(`when: scores.turn_count > 2`):      "line 3: metrics[0].when: turn_count has conversation scope",
		turn(`when: failed["answer_relevance"]`): "line 3: metrics[0].when: answer_relevance waits on the network",
		turn(`sample: 5`):                        "line 3: metrics[0].sample: must be a probability from 0 to 1",
		turn(`sample: "5"`):                      "line 3: metrics[0].sample: must be a probability from 0 to 1",
		turn(`sample: -0.1`):                     "line 3: metrics[0].sample: must be a probability from 0 to 1",
		turn(`sample: .nan`):                     "line 3: metrics[0].sample: must be a probability from 0 to 1",
		turn(`sample: 5%`):                       "line 3: metrics[0].sample: must be a probability such as 0.05",
		turn(`sample: failed.degeneration`):      "line 3: metrics[0].sample: must be a probability such as 0.05",

		"metrics:\n- type: turn_count\n  when: failed.turn_count": "line 3: metrics[0].when: turn_count has no threshold",

		judge + "    budget:\n      daily_cost: 5":              "line 6: judges.default.budget: daily_cost needs the judge's prices",
		judge + "    prices: {}\n    budget: {daily_cost: 5}":   "line 6: judges.default.budget: daily_cost needs the judge's prices",
		judge + "    budget: {}":                                "line 5: judges.default.budget: limits nothing",
		judge + "    budget: {daily_tokens: -1}":                "line 5: judges.default.budget: daily_tokens cannot be negative",
		judge + "    budget: {daily_tokens: 5M}":                "line 5: judges.default.budget.daily_tokens: must be a whole number",
		judge + "    budget: {requests_per_minute: 0}":          "line 5: judges.default.budget: requests_per_minute must be",
		judge + "    budget: {daily_tokens: 1, defer_for: -1h}": "line 5: judges.default.budget: defer_for cannot be negative",
		priced + "    budget: {daily_cost: .inf}":               "line 6: judges.default.budget: daily_cost must be a finite amount",

		priced + "    budget: {daily_cost: 5}\nmetrics:\n- {type: coherence, model: larger}": "line 8: metrics[0].model: judge default has a daily_cost",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "c.yaml, "+want) {
			t.Errorf("%q\n got: %v\nwant: %s", text, err, want)
		}
	}
}
