package helpdesk

import (
	"cmp"
	"slices"
)

// calendar is what a whole table shows about its times.
type calendar struct {
	// refuted marks a reading of dates that some row rules out.
	refuted [readings]bool
	// trend is that of all conversations together.
	trend [readings]trend
}

// trend counts the steps forward and back in time from one row to the next.
type trend struct{ forward, back int }

func compare(a, b *message, reading int) int {
	return cmp.Or(cmp.Compare(a.at.value[reading], b.at.value[reading]), cmp.Compare(a.position, b.position))
}

func (t trend) plus(rows []message, reading int) trend {
	for i := 1; i < len(rows); i++ {
		switch compare(&rows[i-1], &rows[i], reading) {
		case -1:
			t.forward++
		case 1:
			t.back++
		}
	}
	return t
}

// clear allows for a few messages that were delivered late.
func (t trend) clear() bool { return max(t.forward, t.back) >= 3*min(t.forward, t.back) }

func calendarOf(threads []*thread) (c calendar) {
	for _, t := range threads {
		for reading := range readings {
			c.refuted[reading] = c.refuted[reading] || firstImpossible(t.rows, reading) >= 0
			c.trend[reading] = c.trend[reading].plus(t.rows, reading)
		}
	}
	if c.refuted[dayFirst] && c.refuted[monthFirst] {
		c.refuted = [readings]bool{} // The table mixes both, so each conversation has only its own dates to go by.
	}
	return c
}

func firstImpossible(rows []message, reading int) int {
	return slices.IndexFunc(rows, func(m message) bool { return m.at.impossible[reading] })
}

// sort puts a conversation in order. Dates with two readings are a fault only if the order depends on them.
func (c calendar) sort(rows []message) *lineError {
	const fix = "write times as 2026-01-31 09:30:00"
	if i := slices.IndexFunc(rows, func(m message) bool { return m.at.form != rows[0].at.form }); i >= 0 {
		return faultAt(rows[i].line, "the time %q cannot be compared with %q: %s", rows[i].at.text, rows[0].at.text, fix)
	}
	var sorted []message
	for reading := range readings {
		if c.refuted[reading] || firstImpossible(rows, reading) >= 0 {
			continue
		}
		other, fault := c.sorted(rows, reading)
		if fault != nil {
			return fault
		}
		for i := range sorted {
			if m := other[i]; m.line != sorted[i].line {
				return faultAt(m.line, "the order of the messages depends on whether %q has the day or the month first: %s", m.at.text, fix)
			}
		}
		sorted = other
	}
	if sorted == nil {
		a, b := rows[firstImpossible(rows, monthFirst)], rows[firstImpossible(rows, dayFirst)]
		return faultAt(max(a.line, b.line), "%q has the day first, and %q the month: %s", a.at.text, b.at.text, fix)
	}
	if first, last := sorted[0], sorted[len(sorted)-1]; first.at.form == clockOnly && last.at.value[0]-first.at.value[0] > 12*3600 {
		return faultAt(first.line, "%q may be before %q or on the next day: %s", first.at.text, last.at.text, fix)
	}
	copy(rows, sorted)
	return nil
}

// sorted keeps rows of the same time in the file's order, or in its reverse if the newest come first.
func (c calendar) sorted(rows []message, reading int) ([]message, *lineError) {
	way := trend{}.plus(rows, reading)
	if way == (trend{}) {
		way = c.trend[reading]
	}
	sorted := slices.Clone(rows)
	if way.back > way.forward {
		slices.Reverse(sorted)
	}
	slices.SortStableFunc(sorted, func(a, b message) int { return compare(&a, &b, reading) })
	for i := 1; i < len(sorted) && !way.clear(); i++ {
		if a, b := &sorted[i-1], &sorted[i]; compare(a, b, reading) == 0 && a.role != "" && b.role != "" {
			return nil, faultAt(b.line, "line %d has the same time, %q, and the rows are in no one order: sort them by time, or add a position column", a.line, b.at.text)
		}
	}
	return sorted, nil
}
