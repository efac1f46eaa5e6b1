package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/access"
)

// Message is the body that a webhook is sent, and what the API and the page show of an alert.
type Message struct {
	// ID is the alert's, so its two messages share it.
	ID      string `json:"id"`
	Status  string `json:"status"`
	Rule    string `json:"rule"`
	Kind    Kind   `json:"kind,omitempty"`
	Text    string `json:"text"`
	URL     string `json:"url"`
	Project string `json:"project,omitempty"`
	App     string `json:"app,omitempty"`
	Judge   string `json:"judge,omitempty"`

	Metric           string   `json:"metric,omitempty"`
	BaseVersion      string   `json:"base_version,omitempty"`
	CandidateVersion string   `json:"candidate_version,omitempty"`
	Base             *float64 `json:"base,omitempty"`
	Candidate        *float64 `json:"candidate,omitempty"`
	BaseN            int      `json:"base_n,omitempty"`
	CandidateN       int      `json:"candidate_n,omitempty"`
	// Segment is empty, but there, if no part of the traffic stands out.
	Segment  map[string]string `json:"segment,omitzero"`
	Examples []Example         `json:"examples,omitempty"`

	Since      time.Time  `json:"since,omitzero"`
	FiredAt    time.Time  `json:"fired_at"`
	ResolvedAt *time.Time `json:"resolved_at,omitempty"`
	Outcome    string     `json:"outcome,omitempty"`
}

// Example is a conversation that failed. It has text only if the rule asks for it.
type Example struct {
	URL    string `json:"url"`
	Input  string `json:"input,omitempty"`
	Output string `json:"output,omitempty"`
}

// Message describes an alert as it stands, with links that begin with publicURL.
func (a Alert) Message(publicURL string) Message {
	m := Message{
		ID: a.ID, Status: a.Status(), Rule: a.Rule, Kind: a.Kind, Project: a.Project, App: a.Subject, URL: link(publicURL+"/status", a.Project),
		Since: a.Since.UTC(), FiredAt: a.FiredAt.UTC(), Outcome: a.Outcome, Text: fmt.Sprintf("Alert %s: %s", a.Rule, a.Trouble()),
	}
	if a.Kind.isShared() {
		m.App, m.Judge = "", a.Subject
	}
	if a.ResolvedAt != nil {
		m.ResolvedAt, m.Text = new(a.ResolvedAt.UTC()), fmt.Sprintf("Resolved %s: %s", a.Rule, a.Ending())
	}
	if c := a.Change; c != nil {
		m.URL, m.Metric, m.BaseVersion, m.CandidateVersion = link(publicURL+a.ComparisonPath(), a.Project), c.Metric, c.BaseVersion, c.CandidateVersion
		m.Base, m.Candidate, m.BaseN, m.CandidateN, m.Segment = &c.Base, &c.Candidate, c.BaseN, c.CandidateN, c.Segment
	}
	return m
}

// link opens in its project for a person who has several.
func link(address, project string) string {
	if project == "" || project == access.DefaultProject {
		return address
	}
	return access.InProject(address, project)
}

// app names the app, and its project unless that is the default one.
func (a Alert) app() string {
	name := clip(a.Subject, longestName)
	if a.Subject == dimension.None {
		name = "the app without a name"
	}
	if a.Project != access.DefaultProject {
		name += " (project " + a.Project + ")"
	}
	return name
}

// Trouble says what fired.
func (a Alert) Trouble() string {
	since, c := a.Since.UTC().Format("2 Jan 2006, 15:04 UTC"), a.Change
	switch a.Kind {
	case JudgeDown:
		return fmt.Sprintf("Judge %s has failed every evaluation since %s, so its metrics have no new scores.", a.Subject, since)
	case BudgetSpent:
		return fmt.Sprintf("Judge %s has spent its daily budget. Its evaluations wait or are skipped until the budget is raised, or until midnight UTC.", a.Subject)
	case TrafficStopped:
		return fmt.Sprintf("Traffic has stopped: no turn of %s has arrived since %s.", a.app(), since)
	}
	text := fmt.Sprintf("In %s, the failure rate of %s ", a.app(), c.Metric)
	switch by := fmt.Sprintf("%+.1f points, over %d conversations", 100*(c.Candidate-c.Base), c.CandidateN); a.Kind {
	case OverLimit:
		text += fmt.Sprintf("has been %s since %s, above its limit of %s (%s).", percent(c.Candidate), since, percent(c.Base), by)
	case NewVersion:
		text += fmt.Sprintf("rose from %s in version %s to %s in version %s (%s).",
			percent(c.Base), clip(c.BaseVersion, longestName), percent(c.Candidate), clip(c.CandidateVersion, longestName), by)
	default:
		text += fmt.Sprintf("rose from %s to %s since %s (%s).", percent(c.Base), percent(c.Candidate), since, by)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(c.Segment)) {
		pair := name + "=" + clip(c.Segment[name], longestName)
		if topic := cmp.Or(a.GivenTopic, a.FoundTopic); name == dimension.Topic && topic != "" {
			pair += " (" + clip(topic, longestName) + ")"
		}
		pairs = append(pairs, pair)
	}
	if len(pairs) > 0 {
		text += fmt.Sprintf(" It is worst for %s: from %s to %s.", strings.Join(pairs, " and "), percent(c.SegmentBase), percent(c.SegmentCandidate))
	}
	if c.ByMix != "" {
		text += fmt.Sprintf(" The mix of the traffic explains it: its share by %s has changed.", c.ByMix)
	} else if len(pairs) == 0 && !c.SegmentErased {
		text += " No one segment stands out."
	}
	return text
}

// Ending says how an alert resolved.
func (a Alert) Ending() string {
	switch c := a.Change; {
	case a.Outcome == ruleRemoved:
		return "The rule has left the config."
	case a.Outcome == lapsed && c == nil:
		return fmt.Sprintf("%s is no longer watched.", clip(a.Subject, longestName))
	case a.Kind == JudgeDown:
		return fmt.Sprintf("Judge %s answers again.", a.Subject)
	case a.Kind == BudgetSpent:
		return fmt.Sprintf("Judge %s has budget again.", a.Subject)
	case a.Kind == TrafficStopped:
		return fmt.Sprintf("Turns of %s arrive again.", a.app())
	case a.Outcome == lapsed:
		return fmt.Sprintf("In %s, %s has not recovered in a week. Its present failure rate is the new baseline.", a.app(), c.Metric)
	case a.Outcome == metricChanged:
		return fmt.Sprintf("%s has a new version, whose scores in %s cannot be compared with those that fired.", c.Metric, a.app())
	case a.Outcome == withdrawn:
		return fmt.Sprintf("Version %s of %s, in which %s was worse, no longer serves traffic.", clip(c.CandidateVersion, longestName), a.app(), c.Metric)
	case c.RateAfter == nil:
		return "The rule now watches something else."
	default:
		return fmt.Sprintf("In %s, the failure rate of %s is back to %s, from %s.", a.app(), c.Metric, percent(*c.RateAfter), percent(c.Candidate))
	}
}

func percent(rate float64) string {
	if rate > 0 && rate < 0.001 {
		return fmt.Sprintf("%.2g%%", 100*rate)
	}
	return fmt.Sprintf("%.1f%%", 100*rate)
}

const longestName, longestQuote = 60, 200

// clip keeps a sender's text short, on one line, and from turning the rest around.
func clip(text string, most int) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control) }), " ")
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
