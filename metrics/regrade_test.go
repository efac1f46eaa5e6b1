package metrics

import (
	"encoding/json"
	"regexp"
	"strconv"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/testkit/judgetest"
)

var ratings = regexp.MustCompile(`"(score|rating|plan|selection)":(\d+)`)

// middling rates at about six tenths of each scale.
func middling(call judgetest.Call) judgetest.Answer {
	return judgetest.Answer{Content: ratings.ReplaceAllStringFunc(judgetest.Agreeable(call).Content, func(field string) string {
		parts := ratings.FindStringSubmatch(field)
		top, _ := strconv.Atoi(parts[2])
		return `"` + parts[1] + `":` + map[int]string{1: "0.6", 3: "2", 10: "6"}[top]
	})}
}

func TestARegradedResultIsTheOneThatTheJudgeWouldGive(t *testing.T) {
	asStored := func(r conversation.Result) (stored conversation.Result, text string) {
		r.JudgeUsage = conversation.Usage{}
		data, _ := json.Marshal(r)
		_ = json.Unmarshal(data, &stored)
		data, _ = json.Marshal(stored)
		return stored, string(data)
	}
	try := func(t *testing.T, s spec, low, high float64) {
		env, server := fakeJudge(t, middling)
		for _, change := range [][2]float64{{low, high}, {high, low}} {
			before, after := mustBuild(t, with(s, spec{"threshold": change[0]}), env), mustBuild(t, with(s, spec{"threshold": change[1]}), env).(*built)
			b := fitted(before, shopChat())
			stored, _ := asStored(onlyResult(t, before, b))
			_, want := asStored(onlyResult(t, after, b))
			calls := len(server.Calls())
			if _, got := asStored(onlyResult(t, after.Regrading([]conversation.Result{stored}), b)); got != want || len(server.Calls()) != calls {
				t.Errorf("got  %s\nwant %s", got, want)
			}
			other := mustBuild(t, with(s, spec{"threshold": change[0], "instructions": "Be strict."}), env)
			if v := after.VersionAt(stored.Threshold); v != before.Info().Version || v == other.Info().Version || stored.Status != conversation.StatusOK {
				t.Errorf("%s is not the earlier version, of %+v", v, stored)
			}
		}
	}
	overJudged(t, func(t *testing.T, s spec) { try(t, s, 0.3, 0.9) })
	try(t, spec{"type": "custom_judge", "min_score": 0, "max_score": 10, "threshold_operator": ">"}, 5, 6)
	try(t, spec{"type": "goal_completion", "scoring": "holistic", "strict": true}, 0, 0.5)
}
