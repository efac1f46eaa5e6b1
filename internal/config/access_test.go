package config

import (
	"slices"
	"strings"
	"testing"
)

func TestMistakesOfAProxysToken(t *testing.T) {
	const grants = "grants: [{group: g, rights: [read]}]"
	for entry, want := range map[string]string{
		"rights: [read], proxy: {" + grants + "}": "tokens[0].proxy: a proxy's token has no project or rights",
		"proxy: true": "tokens[0].proxy: must be keys with values",
		"proxy: {}":   "tokens[0].proxy: needs grants",
		"proxy: {user_header: 'X User', " + grants + "}":            "proxy.user_header: must name a header",
		"proxy: {groups_header: authorization, " + grants + "}":     "proxy.groups_header: must name a header",
		"proxy: {sign_out_url: sign_out, " + grants + "}":           "proxy.sign_out_url: must be a path",
		"proxy: {grants: [{rights: [read]}]}":                       "grants[0]: needs either a group or a user",
		"proxy: {grants: [{group: g, user: u, rights: [read]}]}":    "grants[0]: needs either a group or a user",
		"proxy: {grants: [{group: 'a, b', rights: [read]}]}":        "grants[0].group: cannot hold a comma",
		"proxy: {grants: [{user: '*', rights: [read]}]}":            "grants[0].user: names one user",
		"proxy: {grants: [{group: g}]}":                             "grants[0].rights: must be one or more",
		"proxy: {grants: [{group: g, rights: [monitor]}]}":          "grants[0].rights: must be one or more",
		"proxy: {grants: [{group: g, project: /, rights: [read]}]}": "grants[0].project: must be 1 to 64",
	} {
		c, err := load(t, "tokens: [{token: secret-0123456789, "+entry+"}]")
		if err == nil {
			err = c.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", entry, err, want)
		}
	}
}

func TestGrantsNameProjects(t *testing.T) {
	c, err := load(t, "tokens: [{token: secret-0123456789, proxy: {grants: [{group: g, project: shop, rights: [read]}]}}]")
	if err != nil || !slices.Equal(c.Projects(), []string{"shop"}) {
		t.Errorf("got %+v, %v", c, err)
	}
}
