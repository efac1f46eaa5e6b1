package pages

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// timeline cuts a range into equal steps of whole hours.
type timeline struct {
	from, to time.Time
	step     time.Duration
}

const mostSteps = 48

func newTimeline(from, to time.Time) timeline {
	t := timeline{from: drawable(from).Truncate(time.Hour), to: drawable(to).Add(time.Hour - 1).Truncate(time.Hour)}
	length := t.to.Sub(t.from)
	if length == 0 {
		t.from = t.to.Add(-time.Hour)
	}
	for _, t.step = range []time.Duration{time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day} {
		if length <= mostSteps*t.step {
			return t
		}
	}
	t.step = (length / mostSteps).Truncate(day) + day
	return t
}

// drawable keeps a range within what a Duration can hold.
func drawable(t time.Time) time.Time {
	const year2200 = 7_258_118_400
	return time.Unix(min(max(t.Unix(), 0), year2200), 0).UTC()
}

// origin is where the first step would start if it were whole, so that steps start at round times.
func (t timeline) origin() time.Time { return t.from.Truncate(t.step) }

// bounds returns the part of the range that the step starting at start covers.
func (t timeline) bounds(start time.Time) (from, to time.Time) {
	from, to = start.UTC(), start.UTC().Add(t.step)
	if from.Before(t.from) {
		from = t.from
	}
	if to.After(t.to) {
		to = t.to
	}
	return from, to
}

// x is in percent of the width.
func (t timeline) x(at time.Time) float64 {
	end := t.to.Add(-1).Truncate(t.step).Add(t.step)
	return round(100 * float64(at.Unix()-t.origin().Unix()) / float64(end.Unix()-t.origin().Unix()))
}

type tick struct {
	At    float64
	Label string
}

func (t timeline) ticks() (ticks []tick) {
	every, layout := 4*t.step, "2 Jan"
	if t.to.Sub(t.from) > 16*t.step {
		every = 8 * t.step
	}
	if every < day {
		layout = "15:04"
	} else if t.step >= 7*day {
		layout = "Jan 2006"
	}
	for at := t.from.Truncate(every); at.Before(t.to); at = at.Add(every) {
		if x := t.x(at); x >= 3 && x <= 97 {
			ticks = append(ticks, tick{x, at.Format(layout)})
		}
	}
	return ticks
}

func round(v float64) float64 { return math.Round(v*100) / 100 }

// chart is drawn in percent of its box, so that it fits any width without scaling its text.
type chart struct {
	Label          string
	XTicks, YTicks []tick
	Lines          []line
	Bars           []bar
	// Failing is the band on the bad side of the threshold.
	Failing *band
}

type band struct{ Edge, Top, Height float64 }

type line struct {
	Colour int
	Points []point
}

type point struct {
	X, Y       float64
	Label, URL string
	Failing    bool
	// afterGap breaks the line, so that it claims nothing for steps without scores.
	afterGap bool
}

func (l line) Path() string {
	var path strings.Builder
	for i, p := range l.Points {
		command := 'L'
		if i == 0 || p.afterGap {
			command = 'M'
		}
		fmt.Fprintf(&path, "%c%g %g", command, p.X, p.Y)
	}
	return path.String()
}

type bar struct {
	X, Width, Y, Height float64
	Label, URL          string
}

// scale is a vertical axis. It always holds 0 and 1.
type scale struct{ low, high float64 }

func (s *scale) include(v float64) {
	if v < s.low {
		s.low = -roundUp(-v)
	} else if v > s.high {
		s.high = roundUp(v)
	}
}

// roundUp returns the next round number whose half is round too.
func roundUp(v float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	for _, factor := range []float64{1, 2, 4, 6, 8} {
		if v <= factor*unit*(1+1e-9) {
			return factor * unit
		}
	}
	return 10 * unit
}

// y is in percent of the height, from the top.
func (s scale) y(v float64) float64 { return round(100 * (s.high - v) / (s.high - s.low)) }

func (s scale) ticks() (ticks []tick) {
	for _, v := range []float64{s.low, (s.low + s.high) / 2, s.high} {
		label := strconv.FormatFloat(v, 'g', 3, 64)
		if v >= 1e6 && v < 1e9 {
			label = fmt.Sprintf("%.3gM", v/1e6)
		} else if v >= 1e3 && v < 1e6 {
			label = fmt.Sprintf("%.3gk", v/1e3)
		}
		ticks = append(ticks, tick{s.y(v), label})
	}
	return ticks
}

func (s scale) failing(threshold float64, direction conversation.Direction) *band {
	edge := s.y(threshold)
	if direction == conversation.LowerIsBetter {
		return &band{edge, 0, edge}
	}
	return &band{edge, edge, round(100 - edge)}
}
