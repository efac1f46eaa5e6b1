package redact

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func redactor(t testing.TB, patterns ...string) *Redactor {
	t.Helper()
	settings := Settings{Kinds: Kinds, Key: []byte("key")}
	for _, expression := range patterns {
		p, err := NewPattern("own", expression)
		if err != nil {
			t.Fatal(err)
		}
		settings.Patterns = append(settings.Patterns, p)
	}
	return New(settings)
}

var tag = regexp.MustCompile(`\[([A-Z]+)_[a-z]{10}\]`)

// Keys are put together here, so that secret scanners pass this file by.
var random = strings.Repeat("aB3x", 9)

func TestFinds(t *testing.T) {
	r := redactor(t, `\bEMP-\d{5}\b`, `policy (?P<value>\d+)`)
	for text, want := range map[string]string{
		"Write to ann.lee+shop@mail.example.co.uk.":        "Write to EMAIL.",
		"<o'neil@example.org>, 'josé@münchen.example'":     "<EMAIL>, 'EMAIL'",
		"我的邮箱是li@example.cn谢谢":                             "我的邮箱是EMAIL谢谢",
		"GET /users?mail=ann%40example.org&page=2":         "GET /users?mail=EMAIL&page=2",
		"4155550132@sms.example.org":                       "EMAIL",
		`{'content': 'Hi\nann@example.org\n415-555-0132'}`: `{'content': 'Hi\nEMAIL\nPHONE'}`,
		"[urgent] ann@example.org":                         "[urgent] EMAIL",

		"+1 (415) 555-0132, (415) 555-0132 or 415.555.0132": "PHONE, PHONE or PHONE",
		"+14155550132 and +44 20 7946 0958.":                "PHONE and PHONE.",
		"020 7946 0958 / 06 12 34 56 78 / 1-800-555-0199":   "PHONE / PHONE / PHONE",
		"Call me on 4155550132, or phone: 555-0132":         "Call me on PHONE, or phone: PHONE",
		"(415-555-0132) 415-555-0132 415-555-0133":          "(PHONE) PHONE PHONE",
		"[415-555-0132]": "[PHONE]",

		"4111111111111111, 4111-1111-1111-1111, 3782 822463 10005": "CARD, CARD, CARD",
		"card 5555 5555 5555 4444 12/29 123":                       "card CARD 12/29 123",
		"2 4111 1111 1111 1111":                                    "2 CARD",

		"key sk-proj-" + random + ".":                                                      "key SECRET.",
		"ghp_" + random + " AKIA" + "IOSFODNN7EXAMPLE":                                     "SECRET SECRET",
		"Authorization: Bearer " + random:                                                  "Authorization: Bearer SECRET",
		"eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.c2ln-_x ok":                             "SECRET ok",
		"postgres://app:s3cr3t@db.example.org/x?password=pw12&a=b":                         "postgres://app:SECRET@db.example.org/x?password=SECRET&a=b",
		`use {"api_key": "two words"} and Password: Hunter2!`:                              `use {"api_key": "SECRET"} and Password: SECRET`,
		"a -----BEGIN RSA PRIVATE" + " KEY-----\nMIIB+/=\n-----END RSA PRIVATE KEY----- b": "a SECRET b",
		"-----BEGIN PRIVATE" + " KEY-----\nMIIB":                                           "SECRET",

		"My password is Hunter2! The password is 'two words'.":                                                "My password is SECRET The password is 'SECRET'.",
		"**Password:** Hunter2! **API key**: abcDEF12":                                                        "**Password:** SECRET **API key**: SECRET",
		"authorization: bearer aB3x, Authorization: Token aB3x":                                               "authorization: bearer SECRET, Authorization: Token SECRET",
		"GET /users/ann@example.org.json?From=%2B14155550132":                                                 "GET /users/EMAIL.json?From=PHONE",
		"Visa #4111111111111111. My number is: 4155550132":                                                    "Visa #CARD. My number is: PHONE",
		`{"tel":"4155550132","contact_number":4155550132}`:                                                    `{"tel":"PHONE","contact_number":"PHONE"}`,
		`Got {"a":"\u662fli@example.cn jos\u00e9@example.org \u66204111111111111111"} and '\xa0415-555-0132'`: `Got {"a":"\u662fEMAIL EMAIL \u6620CARD"} and '\xa0PHONE'`,

		"EMP-12345 has policy 778": "OWN has policy OWN",

		`{"to":"ann\u0040example.org","n":"\ud83d\ude00\nann@example.org"}`: `{"to":"EMAIL","n":"\ud83d\ude00\nEMAIL"}`,
		`{"card": 4111111111111111, "phone": 4155550132, "n": 4155550132}`:  `{"card": "CARD", "phone": "PHONE", "n": 4155550132}`,
		`{"paid": "4111111111111111", "orderId": "4111111111111111"}`:       `{"paid": "CARD", "orderId": "4111111111111111"}`,
		`{"args":"{\"card\":4111111111111111,\"password\":\"a\\\"b\"}"}`:    `{"args":"{\"card\":\"CARD\",\"password\":\"SECRET\"}"}`,
		`{"ann@example.org":{"phones":["4155550132"]}}`:                     `{"EMAIL":{"phones":["PHONE"]}}`,
		`[{"content":"{\"a\":\"x\\nann@example.org and th`:                  `[{"content":"{\"a\":\"x\\nEMAIL and th`,
		`["ann@example.org\u00`: `["EMAIL\u00`,
	} {
		if got := tag.ReplaceAllString(r.Text(text), "$1"); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
	}
}

func TestLeaves(t *testing.T) {
	r := redactor(t)
	for _, text := range []string{
		"2026-03-01T09:30:00.123456789+02:00", "2026-03-01 09:30:00", "01-03-2026 09:30", "01.03.2026 10", "call on 2026-03-01",
		"1767225600 1767225600123 1767225600123456 1767225600123456789",
		"order 4111111111111111", "Order #415-555-0132", "order 112-4567890-1234567", "ORD-415-555-0132", "4111111111111112", "Tracking 1Z999AA10123456784",
		"41111111-1111-1111-8111-111111111111", "550e8400-e29b-41d4-a716-446655440000", "01234567-1234-4123-8123-123456789012",
		"0.4111111111111111", "-122.4194155 +37.7749295", "192.168.100.200", "v1.22.3", "$1,234,567.89", "1 000 000 000", "ISBN 0-306-40615-2", "1+23456789",
		"react@18.2.0 logo@2x.png @ann user@localhost a @ b.com", "sk-learn-compatible-estimators", "task-" + random,
		"The password is case-sensitive, my password is WRONG! A password is 8-12 letters. password is", `\u12 \x`, "logo@2x.min.js 1%2B23456789",
		"Forgot your password: click here", "the Bearer of bad news", "https://example.org:8080/a@b",
		`{"total_tokens":4155550132,"token":"the","span_id":"4111111111111111","embedding":[0.0123456789,-4.111111111111111e-3]}`,
		`{"properties":{"password":{"type":"string"}},"required":["password"],"api_key":null}`,
	} {
		if got := r.Text(text); got != text {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
}

func TestPlaceholdersFollowTheValueAndTheKey(t *testing.T) {
	r := redactor(t)
	for _, same := range [][2]string{
		{"Ann@Example.org", "ann@example.org"}, {"+1 415 555 0132", "(415) 555-0132"}, {"4111 1111 1111 1111", "4111111111111111"},
		{"+33 6 12 34 56 78", "06 12 34 56 78"}, {"+44 (0)20 7946 0958", "0044 20 7946 0958"}, {"+353 87 123 4567", "087 123 4567"}, {"1-415-555-0132", "%2B14155550132"},
	} {
		if a, b := r.Text(same[0]), r.Text(same[1]); a != b || r.Text(a) != a {
			t.Errorf("%q gave %s and %s", same, a, b)
		}
	}
	for _, apart := range [][2]string{{"+12125550132", "+13125550132"}, {"+919876543210", "+918876543210"}} {
		if r.Text(apart[0]) == r.Text(apart[1]) {
			t.Errorf("%q have one placeholder", apart)
		}
	}
	ann := r.Text("ann@example.org")
	if ann == r.Text("bob@example.org") || ann == New(Settings{Kinds: Kinds, Key: []byte("other")}).Text("ann@example.org") {
		t.Errorf("%s depends on neither the address nor the key", ann)
	}
	if got := New(Settings{Kinds: []string{Card}}).Text("ann@example.org"); got != "ann@example.org" {
		t.Errorf("a kind that is off gave %s", got)
	}
}

func TestJSONStaysValidAndLosesItsData(t *testing.T) {
	r := redactor(t, `\d{3}`, `q.{0,6}`)
	pieces := []string{"ann@example.org", "password=", `"`, `\`, "\n", "é😀", "q", "{", "[", "<", ":", "4111111111111111"}
	rng := rand.New(rand.NewPCG(1, 2))
	var value func(depth int) any
	value = func(depth int) any {
		switch kind := rng.IntN(5); {
		case kind == 0:
			return rng.Int64N(1e6) - 5e5
		case kind == 1 || depth == 0:
			return pieces[rng.IntN(len(pieces))] + " " + pieces[rng.IntN(len(pieces))] + " " + pieces[rng.IntN(len(pieces))]
		case kind == 2:
			return map[string]any{"a": value(depth - 1), "secret": value(depth - 1)}
		default:
			nested, _ := json.Marshal([]any{"nested", value(depth - 1), value(depth - 1)})
			return string(nested)
		}
	}
	var check func(v any)
	check = func(v any) {
		switch v := v.(type) {
		case string:
			if strings.HasPrefix(v, `["nested"`) {
				var items []any
				if err := json.Unmarshal([]byte(v), &items); err != nil {
					t.Fatalf("%v in %s", err, v)
				}
				for _, item := range items {
					check(item)
				}
			}
		case map[string]any:
			check(v["a"])
		}
	}
	for range 3000 {
		encoded, _ := json.Marshal([]any{"nested", value(4)})
		got := r.Text(string(encoded))
		if check(got); strings.Contains(got, "ann@") || strings.Contains(got, "4111") {
			t.Fatalf("%s\nbecame %s", encoded, got)
		}
		r.Text(string(encoded[:rng.IntN(len(encoded))]))
	}
}

func BenchmarkText(b *testing.B) {
	prose := strings.Repeat("Thanks for waiting. Your order 88213 left our depot on 3 March and should arrive within 2-4 days.\nAnything else? ", 8)
	messages, _ := json.Marshal([]map[string]any{{"role": "user", "content": prose}, {"role": "assistant", "content": prose, "tokens": 212}})
	for _, c := range []struct {
		name, text string
		patterns   []string
	}{
		{"prose", prose, nil}, {"json", string(messages), nil}, {"found", prose + "ann@example.org, +1 415 555 0132", nil},
		{"pattern with a literal", prose, []string{`\bEMP-\d{5}\b`}}, {"pattern without", prose, []string{`\b[A-Z]{2}\d{6}\b`}},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := redactor(b, c.patterns...)
			b.SetBytes(int64(len(c.text)))
			b.ReportAllocs()
			for b.Loop() {
				r.Text(c.text)
			}
		})
	}
}
