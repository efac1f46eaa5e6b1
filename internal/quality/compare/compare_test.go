package compare_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

// week describes one side's chats.
type week struct {
	chats, turns int
	// german is their share, and fails gives a chat's chance of going badly.
	german float64
	fails  func(pairs []string) float64
	// sampled is the chance that a chat which went well is scored.
	sampled float64
	more    []string
}

var usual = week{chats: 2000, turns: 1, german: 0.2, fails: func([]string) float64 { return 0.057 }, sampled: 1}

var choices = [][]string{
	pairsOf("language", "en en fr es"), pairsOf("tool", "refund refund find stock address"),
	pairsOf("tenant", "0 1 2 3 4 5 6 7 8 9 10 11"), pairsOf("model", "0 1"), pairsOf("prompt", "0 1 2"),
}

func pairsOf(name, values string) []string {
	return strings.Fields(strings.ReplaceAll(" "+values, " ", " "+name+"="))
}

func (w week) sample(random *rand.Rand) *compare.Sample {
	s := &compare.Sample{}
	s.Metric, s.Name, s.Direction = "frustration", "frustration", conversation.LowerIsBetter
	var pairs []string
	places := map[string]int32{}
	for chat := range w.chats {
		pairs = pairs[:0]
		for _, values := range choices {
			pairs = append(pairs, values[random.IntN(len(values))])
		}
		if random.Float64() < w.german {
			pairs[0] = "language=de"
		}
		if w.more != nil {
			pairs = append(pairs, w.more[random.IntN(len(w.more))])
		}
		o := compare.Observation{Conversation: uint32(chat), Weight: 1, Scored: true, Graded: true, Pairs: make([]int32, 0, len(pairs))}
		for _, pair := range pairs {
			place, known := places[pair]
			if !known {
				place = int32(len(s.Pairs))
				places[pair], s.Pairs = place, append(s.Pairs, pair)
			}
			o.Pairs = append(o.Pairs, place)
		}
		bad := random.Float64() < w.fails(pairs)
		if !bad {
			if o.Weight = 1 / w.sampled; random.Float64() >= w.sampled {
				continue
			}
		}
		// The turns of a chat that goes badly fail together.
		for range 1 + random.IntN(w.turns) {
			o.Failed, o.Score = bad, 0.2*random.Float64()
			if bad {
				o.Score += 0.7
			}
			s.Observations = append(s.Observations, o)
		}
	}
	return s
}

func compared(seed int, base, candidate week) compare.Comparison {
	random := rand.New(rand.NewPCG(uint64(seed), 18))
	return compare.Samples(base.sample(random), candidate.sample(random), compare.Options{})
}

// often counts the seeds for which a comparison is as wanted.
func often(t *testing.T, what string, base, candidate week, wanted func(compare.Comparison) bool) (count int) {
	t.Helper()
	if testing.Short() {
		t.Skip("simulates 100 weeks")
	}
	for seed := range 100 {
		if wanted(compared(seed, base, candidate)) {
			count++
		}
	}
	t.Logf("%s: %d of 100", what, count)
	return count
}

func failing(rate float64, where ...string) func([]string) float64 {
	return func(pairs []string) float64 {
		if !slices.ContainsFunc(where, func(pair string) bool { return !slices.Contains(pairs, pair) }) {
			return rate
		}
		return 0.057
	}
}

func firstIs(segment ...string) func(compare.Comparison) bool {
	return func(c compare.Comparison) bool {
		return len(c.Segments) > 0 && slices.Equal(c.Segments[0].Segment, segment) && c.Segments[0].Verdict == compare.Worse
	}
}

func TestWeeksWithoutAChangeSeldomGetAVerdict(t *testing.T) {
	long, sampled, small := usual, usual, usual
	long.turns, sampled.sampled, small.chats = 12, 0.1, 150
	for name, w := range map[string]week{"plain": usual, "long chats": long, "sampled": sampled, "small": small} {
		if n := often(t, name, w, w, func(c compare.Comparison) bool {
			return c.Whole.Verdict != compare.Unclear || len(c.Segments) > 0 || c.Mix != nil
		}); n > 8 {
			t.Errorf("%s: %d of 100 weeks got a verdict", name, n)
		}
	}
}

func TestTheSegmentThatBrokeComesFirst(t *testing.T) {
	for _, c := range []struct {
		rate    float64
		segment []string
	}{{0.53, []string{"language=de", "tool=refund"}}, {0.25, []string{"language=de"}}} {
		broken := usual
		broken.fails = failing(c.rate, c.segment...)
		if n := often(t, strings.Join(c.segment, " "), usual, broken, firstIs(c.segment...)); n < 90 {
			t.Errorf("%v came first %d times of 100", c.segment, n)
		}
	}
}

func TestASmallSegmentIsFoundWhereTheWholeIsUnclear(t *testing.T) {
	broken := usual
	broken.fails = failing(0.8, "language=de", "tenant=3")
	if n := often(t, "small segment", usual, broken, firstIs("language=de", "tenant=3")); n < 85 {
		t.Errorf("it came first %d times of 100", n)
	}
}

func TestAChangeEverywhereNamesNoSegment(t *testing.T) {
	worse := usual
	worse.fails = failing(0.12)
	n := often(t, "everywhere", usual, worse, func(c compare.Comparison) bool {
		return c.Whole.Verdict == compare.Worse && c.Cause() == compare.ByQuality && len(c.Segments) == 0
	})
	if n < 85 {
		t.Errorf("only %d of 100 said so", n)
	}
}

func TestAValueThatIsNewIsHeldAgainstTheWhole(t *testing.T) {
	base, candidate := usual, usual
	base.more, candidate.more, candidate.fails = []string{"region=a"}, []string{"region=a", "region=a", "region=b"}, failing(0.2, "region=b")
	if c := compared(1, base, candidate); !firstIs("region=b")(c) || !c.Segments[0].New || c.Cause() == compare.ByMix {
		t.Errorf("got %+v", c)
	}
}

func TestAChangeOfMixIsNotOneOfQuality(t *testing.T) {
	base := usual
	base.fails = failing(0.3, "language=de")
	shifted := base
	shifted.german = 0.5
	if n := often(t, "mix", base, shifted, func(c compare.Comparison) bool { return c.Cause() == compare.ByMix && c.Mix.Pair == "language=de" }); n < 88 {
		t.Errorf("only %d of 100 said so", n)
	}
	// Simpson's paradox: every part is worse, and the whole better.
	worse := base
	worse.fails = func(pairs []string) float64 { return base.fails(pairs) + 0.06 }
	shifted.german = 0.7
	if c := compared(1, shifted, worse); c.Whole.Verdict != compare.Better || c.Mix == nil || c.Mix.Verdict != compare.Worse || c.Cause() != compare.ByMix {
		t.Errorf("got %+v, %+v", c.Whole, c.Mix)
	}
}

func TestTheIntervalCoversTheTruthUnderSamplingAndLongChats(t *testing.T) {
	base := usual
	base.turns, base.sampled = 8, 0.2
	candidate := base
	candidate.fails = failing(0.095)
	var width float64
	n := often(t, "covered", base, candidate, func(c compare.Comparison) bool {
		width += (c.Whole.High - c.Whole.Low) / 100
		return c.Whole.Low < 0.038 && 0.038 < c.Whole.High
	})
	if n < 92 || width > 0.06 {
		t.Errorf("covered %d times of 100, with a mean width of %.3f", n, width)
	}
}

// 56 of 70 against 48 of 80 is the usual worked example of the method.
func TestDifferenceIsNewcombes(t *testing.T) {
	low, high := compare.Difference(compare.Estimate{Value: 48.0 / 80, Effective: 80}, compare.Estimate{Value: 56.0 / 70, Effective: 70}, 0.05)
	if math.Abs(low-0.0524) > 1e-4 || math.Abs(high-0.3339) > 1e-4 {
		t.Errorf("got %.4f to %.4f", low, high)
	}
}

func TestMeansAreComparedWhereNothingFails(t *testing.T) {
	side := func(n int, score float64) compare.Side {
		var tally compare.Tally
		for i := range n {
			tally.Add(&compare.Observation{Conversation: uint32(i), Weight: 1, Scored: true, Score: score})
		}
		return tally.Side()
	}
	for _, c := range []struct {
		base, candidate compare.Side
		direction       conversation.Direction
		want            compare.Verdict
	}{
		{side(30, 0.1), side(30, 0.3), conversation.HigherIsBetter, compare.Better},
		{side(30, 0.1), side(30, 0.3), conversation.LowerIsBetter, compare.Worse},
		{side(30, 0.1), side(30, 0.3), "", compare.Unclear},
		{side(30, 0.1), side(2, 0.3), conversation.LowerIsBetter, compare.Unclear},
		{side(30, 0.1), side(777, 0.1), conversation.LowerIsBetter, compare.Unclear},
	} {
		if got := compare.Test(c.base, c.candidate, c.direction, compare.WholeAlpha); got.Verdict != c.want || !got.ByMean {
			t.Errorf("got %+v, want %s", got, c.want)
		}
	}
}
