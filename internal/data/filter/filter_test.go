package filter_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
)

func TestAnAddressIsReadAndWrittenAlike(t *testing.T) {
	const query = "app=shop&from=2026-03-01&metric=m&q=late+parcel&show=failed&sort=worst&user=u1&version=2"
	values, _ := url.ParseQuery(query)
	f, err := filter.FromValues(values)
	if err != nil || f.Text != "late parcel" || f.Values().Encode() != query {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for query, want := range map[string]string{
		"show=bad": "show is", "sort=best": "sort is", "range=1y": "range is", "from=May": "from:",
		"from=2026-02-01&to=2026-01-01": "before", "app=%00": "NUL", "q=" + strings.Repeat("a", 501): "longer",
	} {
		values, _ := url.ParseQuery(query)
		if _, err := filter.FromValues(values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %q", query, err, want)
		}
	}
}

func TestARangeIsWholeHoursAndBeatsItsBounds(t *testing.T) {
	from, to, err := filter.Filter{Range: "24h", To: "2020-01-01"}.Bounds(time.Date(2026, 3, 14, 9, 30, 0, 0, time.UTC))
	if err != nil || !from.Equal(time.Date(2026, 3, 13, 10, 0, 0, 0, time.UTC)) || !to.Equal(filter.Latest) {
		t.Errorf("got %v to %v, %v", from, to, err)
	}
}

func TestAPhraseIsFoundAsAReaderWouldFindIt(t *testing.T) {
	for _, c := range []struct {
		phrase, text string
		found        bool
	}{
		{"can't pay", "I CAN’T\n pay", true}, {"can’t", "can't", true}, {"οδος", "ΟΔΟΣ", true}, {"ΟΔΟΣ", "οδός", true},
		{"café au", "cafe\u0301\u00a0au", true}, {"STRASSE", "Straße", true}, {"straße", "strasse", true}, {"e-mail", "e‑mail", true},
		{"привет", "ПРИВЕТ", true}, {"退款", "我要退款", true}, {`50% (a.b) [x] \d`, `50% (a.b) [x] \d`, true},
		{"a.b", "axb", false}, {"can pay", "canpay", false},
	} {
		if got := regexp.MustCompile(filter.Pattern(c.phrase)).MatchString(c.text); got != c.found {
			t.Errorf("%q in %q: got %v", c.phrase, c.text, got)
		}
	}
}

func TestALineIsReadHoweverItIsJoined(t *testing.T) {
	const want = `from=7d, q="a, b=""c""", tenant=Acme Inc, version=2.4`
	for _, line := range []string{want, `app_version=2.4 tenant=Acme Inc since=7d q="a, b=""c"""`, `q="a, b=""c"""&from=7d&version = 2.4,tenant=Acme Inc,`} {
		if f, err := filter.Parse(line); err != nil || f.String() != want || f.Dimensions["tenant"] != "Acme Inc" || len(f.Dimensions) != 1 {
			t.Errorf("%s: got %s, %v", line, f, err)
		}
	}
	for line, want := range map[string]string{"2.4": "not a filter", "version=": "no value", "app=a,app=b": "twice", "from=May": "not a time", "range=7d,to=3d": "not both"} {
		if _, err := filter.Parse(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
