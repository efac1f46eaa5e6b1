package inspect

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect/inspectdb"
)

// Print writes the report for a terminal.
func (r *Report) Print(w io.Writer) error {
	var out strings.Builder
	atLeast := ""
	if r.Spans >= inspectdb.CountLimit {
		atLeast = "at least "
	}
	fmt.Fprintf(&out, "Project %s received %s%d spans in %d traces.", r.Project, atLeast, r.Spans, r.Traces)
	if r.Sampled {
		fmt.Fprintf(&out, " What follows is about a sample of %d traces.", r.Examined)
	}
	out.WriteString("\n")

	section(&out, r.Sources, "service,producer,spans,no id,no content", func(s Source) []any {
		return []any{s.Service, cmp.Or(s.Producer, "(not about a chat)"), s.Spans, s.WithoutID, s.WithoutContent}
	})
	section(&out, r.NoTurn, "traces,such as,gave no turn because", func(n NoTurn) []any { return []any{n.Traces, n.Example, n.Reason} })
	if r.Examined > 0 {
		fmt.Fprintf(&out, "\nStill to be grouped: %d traces\nTurns: %d, of which %d have no conversation id\nFlagged turns: %s\nConversations: %s\n",
			r.Queued, r.Turns, r.TurnsWithoutID, counts(r.Flags), counts(r.Batches))
	}
	section(&out, r.Results, "metric,status,results,commonest reason", func(m inspectdb.MetricOutcome) []any {
		return []any{m.Metric, m.Status, m.Count, m.Reason}
	})
	section(&out, r.Backlog, "metric,waiting,put off,oldest", func(b jobs.JobBacklog) []any {
		return []any{b.Metric, b.Jobs, b.PutOff, time.Since(b.Oldest).Round(time.Second).String()}
	})
	section(&out, r.Incidents, "incident,subject,count,latest", func(i inspectdb.RecentIncident) []any {
		return []any{string(i.Kind), i.Subject, i.Count, i.Detail}
	})

	section(&out, r.Suggestions, "service,might be,attribute,traces,such as", func(s Suggestion) []any {
		return []any{s.Service, s.Setting, s.Path, s.Traces, s.Example}
	})

	out.WriteString("\n")
	if len(r.Advice) == 0 && r.Sampled {
		out.WriteString("Nothing needs changing, as far as the sample shows.\n")
	} else if len(r.Advice) == 0 {
		out.WriteString("Nothing needs changing.\n")
	}
	for _, advice := range r.Advice {
		fmt.Fprintln(&out, "*", table.Printable(advice))
	}
	if r.Config != "" {
		out.WriteString("\n")
		for line := range strings.Lines(r.Config) {
			fmt.Fprintln(&out, table.Printable(strings.TrimSuffix(line, "\n")))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// section adds a table, if it has rows. Text and numbers in a builder cannot fail.
func section[T any](out *strings.Builder, items []T, columns string, row func(T) []any) {
	if len(items) == 0 {
		return
	}
	out.WriteString("\n")
	rows := table.New(out, "table", strings.Split(columns, ","))
	for _, item := range items {
		_ = rows.Row(row(item)...)
	}
	_ = rows.Flush()
}

func counts(byName map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, fmt.Sprint(byName[name], " ", name))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
