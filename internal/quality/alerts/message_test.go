package alerts

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
)

func TestUsersTextStaysTextInSlack(t *testing.T) {
	const hostile = "<!channel> *bold* <https://example.com|your bank> & @here\n\u202e"
	for _, text := range []string{hostile, strings.Repeat("<&>", 5000)} {
		named := filter.Filter{App: text, Version: text}
		a := Alert{Rule: "r", Kind: NewVersion, Project: "default", Subject: text, Change: &Change{
			Metric: "m", BaseVersion: text, CandidateVersion: text, BaseFilter: &named, CandidateFilter: named, Segment: map[string]string{"tool": text},
		}}
		m := a.Message("https://evals.example.com")
		m.Examples = []Example{{URL: "https://evals.example.com/conversations/c", Input: clip(text, longestQuote)}}
		encoded, _ := json.Marshal(m.forSlack())
		body := gjson.ParseBytes(encoded)
		for _, plain := range append(body.Get(`blocks.#(text.type=="plain_text")#.text.text`).Array(), body.Get("text")) {
			if strings.ContainsAny(plain.Str, "<>\u202e") || !strings.Contains(plain.Str, "&lt;") || len(plain.Str) > longestSection {
				t.Errorf("not escaped, or too long: %q", plain.Str)
			}
		}
		links := body.Get("blocks.#.elements.0.text").Array()
		for _, link := range links {
			if !strings.HasPrefix(link.Str, "<https://evals.example.com/") || strings.Count(link.Str, "<")+strings.Count(link.Str, "|")+strings.Count(link.Str, ">") != 3 {
				t.Errorf("not one link of ours: %q", link.Str)
			}
		}
		if len(links) == 0 || body.Get("mrkdwn").Raw != "false" {
			t.Errorf("got %s", encoded)
		}
	}
}

func TestARuleWithAMistakeNamesItsKey(t *testing.T) {
	for want, change := range map[string]func(*Rule){
		"name":        func(r *Rule) { r.Name = "judge_down" },
		"metric":      func(r *Rule) { r.Metric = "" },
		"builtin":     func(r *Rule) { r.Metric, r.Builtin = "", "other" },
		"limit":       func(r *Rule) { r.Limit = new(10.0) },
		"min_change":  func(r *Rule) { r.MinChange = -1 },
		"after":       func(r *Rule) { r.After = 1 },
		"filter.from": func(r *Rule) { r.Filter.From = "7d" },
		"webhook":     func(r *Rule) { r.Webhook = "" },
		"slack":       func(r *Rule) { r.Slack = "hooks.example.com/s3cr3t" },
	} {
		rule := Rule{Name: "r", Metric: "m", Webhook: "https://example.com/s3cr3t\n"}
		if _, err := rule.Validate(); err != nil {
			t.Fatal(err)
		}
		change(&rule)
		if key, err := rule.Validate(); key != want || err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("want a fault in %s, got %s: %v", want, key, err)
		}
	}
}

func TestALinkNamesItsProject(t *testing.T) {
	for project, want := range map[string]string{"default": "/status", "shop": "/status?project=shop"} {
		if got := (Alert{Kind: TrafficStopped, Project: project}).Message("").URL; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := link("/conversations/?id=a%2Fb#turn", "shop"); got != "/conversations/?id=a%2Fb&project=shop#turn" {
		t.Error(got)
	}
}
