package pages

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// timeline cuts a range into equal steps, which start at round times of its zone.
type timeline struct {
	from, to time.Time
	step     time.Duration
	zone     *time.Location
	// start is where the first step would start if it were whole, in Unix seconds.
	start int64
}

const mostSteps = 48

func newTimeline(from, to time.Time, zone *time.Location) (t timeline) {
	t = timeline{from: drawable(from), to: drawable(to.Add(time.Second - 1)), zone: zone}
	length := t.to.Sub(t.from)
	if length == 0 {
		t.from = t.to.Add(-time.Hour)
	}
	defer func() { t.start = t.truncate(t.from, t.step).Unix() }()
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

// truncate rounds down by the zone's clock as it stands at the end of the range.
func (t timeline) truncate(at time.Time, to time.Duration) time.Time {
	_, seconds := t.to.In(t.zone).Zone()
	offset := time.Duration(seconds) * time.Second
	return at.Add(offset).Truncate(to).Add(-offset)
}

func (t timeline) origin() time.Time { return time.Unix(t.start, 0).UTC() }

// stepOf returns the step of a time in Unix seconds.
func (t timeline) stepOf(at int64) int { return int((at - t.start) / int64(t.step/time.Second)) }

func (t timeline) steps() int { return t.stepOf(t.to.Unix()-1) + 1 }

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
	end := t.origin().Add(time.Duration(t.steps()) * t.step)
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
	if t.to.Sub(t.from) <= 6*t.step {
		every = t.step
	} else if every < day && t.to.Sub(t.from) > 2*day {
		every = day
	}
	if t.step >= 7*day {
		layout = "Jan"
	}
	var last time.Time
	for at := t.truncate(t.from, every); at.Before(t.to); at = at.Add(every) {
		x, local := t.x(at), at.In(t.zone)
		if x < 3 || x > 97 {
			continue
		}
		if every >= day {
			local = local.Add(2 * time.Hour) // so that a change of the clocks leaves it in its day
		}
		// A tick names the year and the day where they differ from the last one's.
		var words []string
		if every >= day || local.YearDay() != last.YearDay() || last.IsZero() {
			words = append(words, local.Format(layout))
		}
		if local.Year() != last.Year() {
			words = append(words, local.Format("2006"))
		}
		if every < day {
			words = append(words, local.Format("15:04"))
		}
		ticks, last = append(ticks, tick{x, strings.Join(words, " ")}), local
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
}

type line struct {
	Colour int
	Points []point
}

type point struct {
	X, Y       float64
	Label, URL string
	// top and bottom bound its interval, and are equal without one.
	top, bottom float64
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

// Intervals is the path of a stroke through each point.
func (l line) Intervals() string {
	var path strings.Builder
	for _, p := range l.Points {
		if p.top != p.bottom {
			fmt.Fprintf(&path, "M%g %gV%g", p.X, p.top, p.bottom)
		}
	}
	return path.String()
}

type bar struct {
	X, Width, Y, Height float64
	Label, URL          string
}

// scale is a vertical axis. It always holds 0.
type scale struct {
	low, high float64
	percent   bool
}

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

// y is in percent of the height, from the top. What lies outside is at the edge.
func (s scale) y(v float64) float64 { return round(100 * max(0, min((s.high-v)/(s.high-s.low), 1))) }

func (s scale) ticks() (ticks []tick) {
	for _, v := range []float64{s.low, (s.low + s.high) / 2, s.high} {
		label := strconv.FormatFloat(v, 'g', 3, 64)
		if s.percent {
			label = fmt.Sprintf("%.3g%%", 100*v)
		} else if v >= 1e6 && v < 1e9 {
			label = fmt.Sprintf("%.3gM", v/1e6)
		} else if v >= 1e3 && v < 1e6 {
			label = fmt.Sprintf("%.3gk", v/1e3)
		}
		ticks = append(ticks, tick{s.y(v), label})
	}
	return ticks
}
