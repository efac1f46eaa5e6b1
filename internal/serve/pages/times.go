package pages

import (
	"cmp"
	"fmt"
	"time"
	_ "time/tzdata" // the image has no zones of its own
)

const inputLayout = "2006-01-02T15:04"

func zoneOf(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, badAddress("tz is %.40q, and must be a time zone such as Europe/Berlin.", name)
	}
	return zone, nil
}

// inZone adds the zone's offset to a time that has none.
func inZone(text string, zone *time.Location) string {
	for _, layout := range []string{inputLayout + ":05", inputLayout, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t.UTC().Format(time.RFC3339)
		}
	}
	return text
}

// offerTimes fills the controls of the time. The script adds the reader's own zone to the menu.
func (t *traffic) offerTimes(zone string) {
	times := menu{Name: "range", Label: "Time"}
	for _, p := range periods {
		times.Options = append(times.Options, option{p.value, p.label, p.value == t.Chosen.Range})
	}
	times.Options = append(times.Options, option{"custom", "Between dates", t.Chosen.Custom()})
	t.Times = []menu{times, openMenu("tz", "Time zone", "UTC", nil, zone)}
	if zone != "" {
		t.query.Set("tz", zone)
	}
	t.FromInput, t.ToInput = t.input(t.From), t.input(t.To)
}

func (t *traffic) input(at time.Time) string {
	switch {
	case at.Equal(earliest), at.Equal(latest):
		return ""
	case at.Second() != 0:
		return at.In(t.zone).Format(inputLayout + ":05")
	}
	return at.In(t.zone).Format(inputLayout)
}

// ZoneName names the zone of the page's times.
func (t traffic) ZoneName() string { return cmp.Or(t.query.Get("tz"), "UTC") }

func describeRange(from, to time.Time, zone *time.Location) string {
	const layout = "2 Jan 2006 15:04"
	from, to = from.In(zone), to.In(zone)
	if from.Format(time.DateOnly) == to.Format(time.DateOnly) {
		return fmt.Sprintf("%s–%s", from.Format(layout), to.Format("15:04 MST"))
	}
	return fmt.Sprintf("%s – %s", from.Format(layout), to.Format(layout+" MST"))
}
