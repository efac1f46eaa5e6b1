package helpdesk

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A date such as 03/04/2026 has two readings.
const (
	dayFirst = iota
	monthFirst
	readings
)

// form is a way to write times. Those of different forms cannot be compared.
type form int

const (
	dated form = iota
	clockOnly
	// counted is a number: of seconds or milliseconds since 1970, or a spreadsheet's of days.
	counted
)

// moment is a message's time. It is only used for order, so it needs no zone or unit.
type moment struct {
	text  string
	form  form
	value [readings]float64
	// impossible marks a reading that gives no date.
	impossible [readings]bool
}

var (
	number = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	clock  = regexp.MustCompile(`(?i)(?:^|T|[\s,]+(?:at )?)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\b\.?)?\s*(?:Z|UTC|GMT|[A-Z]{2,3}T\b)?\s*(?:([+-])(\d\d?):?(\d\d)?)?`)
	// trimming is what a date says beside its numbers and its month.
	trimming    = regexp.MustCompile(`(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(?:st|nd|rd|th)\b|\(.*\)|\bUTC\b|[/.,-]`)
	sureDates   = []string{"2006 1 2", "2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006", "2 Jan 06"}
	unsureDates = [readings][]string{dayFirst: {"2 1 2006", "2 1 06"}, monthFirst: {"1 2 2006", "1 2 06"}}
	// Spreadsheets and browsers put narrow spaces before AM and PM.
	plainSpaces = strings.NewReplacer("\u202f", " ", "\u00a0", " ")
)

// readMoment reads a time, which may have its date in a column of its own.
func readMoment(date, text string) (moment, error) {
	m, ok := parseMoment(text)
	if date != "" && (text == "" || m.form == clockOnly) {
		m, ok = parseMoment(strings.TrimSpace(date + " " + text))
	}
	if !ok {
		return m, fmt.Errorf("the time %.40q cannot be read: write it as 2026-01-31 09:30:00, or remove the column to keep the order of the rows", m.text)
	}
	return m, nil
}

func parseMoment(text string) (m moment, ok bool) {
	m.text = text
	if len(text) > 100 {
		return m, false
	}
	if number.MatchString(text) {
		n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		m.form, m.value = counted, [readings]float64{n, n}
		return m, err == nil
	}
	date, seconds := plainSpaces.Replace(text), 0.0
	if parts := clock.FindStringSubmatch(date); parts != nil {
		if seconds, ok = secondsOf(parts); !ok {
			return m, false
		}
		if date = strings.Replace(date, parts[0], " ", 1); date == " " {
			m.form, m.value = clockOnly, [readings]float64{seconds, seconds}
			return m, true
		}
	}
	date = strings.Join(strings.Fields(trimming.ReplaceAllString(date, "$1 ")), " ")
	for reading := range readings {
		day, ok := parseDate(date, sureDates)
		if !ok {
			day, ok = parseDate(date, unsureDates[reading])
		}
		m.value[reading], m.impossible[reading] = float64(day.Unix())+seconds, !ok
	}
	return m, !m.impossible[dayFirst] || !m.impossible[monthFirst]
}

func parseDate(date string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if day, err := time.Parse(layout, date); err == nil {
			return day, true
		}
	}
	return time.Time{}, false
}

// secondsOf returns the seconds since midnight in UTC, from a match of clock.
func secondsOf(parts []string) (seconds float64, ok bool) {
	n := func(i int) float64 {
		value, _ := strconv.ParseFloat(strings.Replace(parts[i], ",", ".", 1), 64) // 0 if absent
		return value
	}
	hour, offset := n(1), n(6)*3600+n(7)*60
	if half := strings.ToLower(parts[4]); half == "p" && hour < 12 {
		hour += 12
	} else if half == "a" && hour == 12 {
		hour = 0
	}
	if parts[5] == "-" {
		offset = -offset
	}
	return hour*3600 + n(2)*60 + n(3) - offset, hour < 24 && n(2) < 60 && n(3) < 61
}
