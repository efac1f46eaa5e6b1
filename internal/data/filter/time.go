package filter

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Span times are nanoseconds since 1970 in 64 bits, so all lie between these.
var (
	Earliest = time.Date(1677, 1, 1, 0, 0, 0, 0, time.UTC)
	Latest   = time.Date(2600, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Custom says whether From and To apply. A named range sets them aside, since a form sends all three.
func (f Filter) Custom() bool {
	return cmp.Or(f.From, f.To) != "" && cmp.Or(f.Range, "custom") == "custom"
}

// Bounds returns when a turn or batch must have started. to is not included.
func (f Filter) Bounds(now time.Time) (from, to time.Time, err error) {
	from, to = Earliest, Latest
	if !f.Custom() {
		if err := oneOf("range", f.Range, "24h", "7d", "30d", "90d", "all"); err != nil || f.Range == "" || f.Range == "all" {
			return from, to, err
		}
		// Whole hours, as the tallies have, so that the overview and the list agree.
		from, err = ParseTime(f.Range, now.Truncate(time.Hour).Add(time.Hour))
		return from, to, err
	}
	if f.From != "" {
		if from, err = ParseTime(f.From, now); err != nil {
			return from, to, fmt.Errorf("from: %w", err)
		}
	}
	if f.To != "" {
		if to, err = ParseTime(f.To, now); err != nil {
			return from, to, fmt.Errorf("to: %w", err)
		}
	}
	if !from.Before(to) {
		err = errors.New("from must come before to")
	}
	return from, to, err
}

// ParseTime reads a time that is written out, or given as how long before now it was.
func ParseTime(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04", time.DateOnly} {
		// In an address, an unescaped + in an offset arrives as a space.
		if t, err := time.Parse(layout, strings.ReplaceAll(text, " ", "+")); err == nil {
			return t.UTC(), nil
		}
	}
	count, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(count, 10, 16); inDays && err == nil {
		return now.UTC().AddDate(0, 0, -int(days)), nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.UTC().Add(-ago), nil
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time: write 2026-01-31, 2026-01-31T09:00:00Z, 36h or 7d", text)
}
