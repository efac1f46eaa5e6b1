package config

import (
	"strings"
	"testing"
)

func TestMistypedSecretsAreRefusedAndNotRepeated(t *testing.T) {
	for entry, want := range map[string]string{
		`{token: $SUPPORT_APP_SECRET, rights: [read]}`:               "tokens[0].token: write an environment variable as ${NAME}",
		`{token: "${SUPPORT_APP_SECRET:?unset}", rights: [read]}`:    "tokens[0].token: write an environment variable as ${NAME}",
		`{token: "${{secrets.SUPPORT_APP_SECRET}}", rights: [read]}`: "tokens[0].token: write an environment variable as ${NAME}",
		`{token: ${SUPPORT_APP_SECRET}, rights: [read]}`:             "quote a variable",
		`{token:SECRET0123456789, rights: [read]}`:                   "put a colon and a plain space after token",
		`{token: *SECRET0123456789, rights: [read]}`:                 "must be quoted",
		`# {token: SECRET0123456789, rights: [read]}`:                "tokens[0]: is empty",
	} {
		_, err := load(t, "tokens:\n  - "+entry+"\n")
		if err == nil || !strings.Contains(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s\n got: %v\nwant: %s", entry, err, want)
		}
	}
}

func TestVariablesAsTheCollectorWritesThem(t *testing.T) {
	t.Setenv("APP_TOKEN", "0123456789abcdef")
	c, err := load(t, `tokens: [{token: "${env:APP_TOKEN}", project: "${env:NOT_SET_ANYWHERE:-shop}", rights: [read]}]`)
	if err != nil || c.Tokens[0].Secret != "0123456789abcdef" || c.Tokens[0].Project != "shop" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestInvisibleMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"limits:\n\tmax_lag: 1m": "not tabs",
		"idle:\u00a01m\ngap: 2h": "no-break space",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got: %v\nwant: %s", text, err, want)
		}
	}
}
