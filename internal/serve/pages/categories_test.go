package pages_test

import (
	"slices"
	"testing"
)

func TestCategoriesAreCountedAndBendNoMean(t *testing.T) {
	t.Parallel()
	s := serve(t, `metrics: [{type: expression, name: kind, scope: turn, expr: '{category: output, score: output == "good" ? 1 : nil}'}]`)
	s.send(reply("a", 1, "good"), reply("b", 1, "<b>odd"), reply("c", 1, "<b>odd"))
	s.db.Rows(`UPDATE evaluator.scores SET sample_probability = 0.5 WHERE conversation_id = 'b'`)
	s.db.Expect(`SELECT scored, coverage, mean, weight FROM eval.daily`, "3|1|1|1")
	s.db.Expect(`SELECT category, scored, share FROM eval.daily_categories ORDER BY 1`, "<b>odd|2|0.75", "good|1|0.25")

	overview := s.get("/").says("1.00 mean", "<b>odd 75% 2", "good 25% 1", "Estimated from a sample")
	points := overview.find(`<a href="([^"]+)"><title>good, [^<]*25%`)
	if len(points) != 1 {
		t.Fatalf("the category has points %v", points)
	}
	if got := threadsOf(s.get(points[0]).says("kind good")); !slices.Equal(got, []string{"a"}) {
		t.Errorf("its point leads to %v", got)
	}
	s.get("/scores/" + s.db.Rows(`SELECT id FROM eval.scores WHERE conversation_id = 'c'`)[0]).says("<b>odd")

	s.db.Rows(`DELETE FROM evaluator.scores WHERE conversation_id = 'a'`)
	s.get("/").says("<b>odd 100% 2").omits("good 0%", "Nothing was scored", "– mean")
}
