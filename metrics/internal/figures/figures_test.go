package figures

import (
	"strings"
	"testing"
)

func TestUnsupported(t *testing.T) {
	for name, c := range map[string]struct{ source, reply, want string }{
		"same amount":        {`{"total":1299.5}`, "That is 1.299,50 € or $1,299.50 or 1 299,50 €.", ""},
		"other amount":       {`{"total":42.1}`, "You owe $52.10 now.", "52.10"},
		"ten times as much":  {`{"limit":500}`, "Your limit is 5000.", "5000"},
		"cents":              {`{"amount":2499}`, "I refunded €24.99.", ""},
		"rounded":            {`{"celsius":121.46}`, "About 121 degrees, or 121.5.", ""},
		"percentage":         {`{"rate":0.15}`, "You get 15% off.", ""},
		"sum":                {`[19.99, 5.5, 3]`, "In all $28.49.", ""},
		"discount":           {`{"price":180,"off":25}`, "It comes to $135.", ""},
		"same date":          {`"2031-03-14T15:30:00Z"`, "On March 14th, 14. März, 14.03.2031, 3/14 or 3月14日, at 3:30 pm.", ""},
		"other day":          {`"2031-03-14"`, "It arrives on 17 March.", "17 March"},
		"other month":        {`"2031-03-14"`, "Llega el 14 de mayo.", "14"},
		"other day in kanji": {`"2031-03-14"`, "３月１８日に届きます。", "１８"},
		"other ISO date":     {`"2031-03-14"`, "Due 2031-03-19.", "19"},
		"other time":         {`{"departs":"14:05"}`, "It leaves at 16:40.", "16:40"},
		"unix time":          {`{"renews":1931212800}`, "It renews on March 14.", ""},
		"small, in place":    {`Returns are free for 14 days.`, "You have 30 days.", "30"},
		"small, besides":     {`{"refund":120.5}`, "120.50 will reach you in 5 days.", ""},
		"estimate":           {`{"items":7}`, "Allow 3-5 days, or 8 to 10 abroad. We are open 24/7.", ""},
		"steps":              {`{"items":7}`, "1. Open it.\n2. Read it.\n3. Close it.", ""},
		"card":               {`"4000123412349876"`, "The card ending in 9876.", ""},
		"escape":             {`"\u20ac\u00a0350"`, "It is €350.", ""},
		"invented code":      {`{"ok":true}`, "Your reference is RF-88213.", "88213"},
	} {
		var e Evidence
		e.AddSource(c.source)
		if got := e.Unsupported(c.reply); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: found %q, want %q", name, got, c.want)
		}
	}
}

func FuzzUnsupported(f *testing.F) {
	f.Add(`\u12 1,2.3`, "３-５ 1."+strings.Repeat("9", 400)+" \xff7")
	f.Fuzz(func(t *testing.T, source, reply string) {
		var e Evidence
		e.AddSource(source)
		if got := e.Unsupported(reply); !strings.Contains(reply, got) {
			t.Errorf("%q is not in the reply", got)
		}
	})
}
