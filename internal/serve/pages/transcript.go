package pages

import (
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dialogue"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/markdown"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const (
	// A transcript keeps turnsAtEachEnd in view, and folds the rest if they are at least fewestFolded.
	turnsAtEachEnd = 2
	fewestFolded   = 2

	// A page shares textPerPage bytes among its turns, and cuts each text at its turn's share.
	textPerPage  = 1 << 20
	shortestText = 2000
)

// transcript is turns as a chat.
type transcript struct {
	Head, Folded, Tail []turnView
	// Unfolded says that the page was opened for something in the fold.
	Unfolded bool
	// FoldedFailures counts the folded turns where something failed.
	FoldedFailures int
}

type turnView struct {
	pagedb.PlacedTurn
	Greeting, Question, Reply, Failure passage
	// Attachments name the kinds of file that came with the question.
	Attachments []string
	// Extras are what happened between the two, and what the model was given.
	Extras []extra
	Pills  []pill
	Labels []givenLabel
	// Faults are the failed results, whose reasons are shown.
	Faults []pill
	Totals pagedb.ThreadTotals
	URL    string
	// Wanted marks the turn that a link asked for, or that a verdict quotes.
	Wanted bool
}

// extra opens in place.
type extra struct {
	Kind, Name string
	Failed     bool
	Parts      []part
}

type part struct {
	Label string
	Text  passage
	Code  bool
}

func (e extra) Marked() bool {
	return slices.ContainsFunc(e.Parts, func(p part) bool { return p.Text.Marked() })
}

// emphasis is what a page adds to the turns.
type emphasis struct {
	scores  []pagedb.ScoreBrief
	awaited []pagedb.Awaited
	// quotes are by the turn's index.
	quotes map[int][]quote
	sought phrase
	turnID string
	// past says that the turns stand where they once stood.
	past bool
}

func newTranscript(turns []pagedb.PlacedTurn, with emphasis) transcript {
	pills := pillsOf(with.scores, with.awaited)
	limit := max(shortestText, textPerPage/max(len(turns), 1))
	views := make([]turnView, len(turns))
	for i, turn := range turns {
		newPrompt := i == 0 || turn.SystemPrompt != turns[i-1].SystemPrompt
		views[i] = newTurnView(turn, newPrompt, limit, with.quotes[i], with.sought)
		if with.past {
			views[i].URL += "&position=" + strconv.Itoa(turn.Position)
		}
		views[i].Pills, views[i].Wanted = pills[turn.ID], turn.ID == with.turnID || len(with.quotes[i]) > 0
		views[i].Faults = slices.DeleteFunc(slices.Clone(pills[turn.ID]), func(p pill) bool { return p.State != "failed" || p.Hint == "" })
	}
	if len(views) < 2*turnsAtEachEnd+fewestFolded {
		return transcript{Head: views}
	}
	tail := len(views) - turnsAtEachEnd
	t := transcript{Head: views[:turnsAtEachEnd], Folded: views[turnsAtEachEnd:tail], Tail: views[tail:]}
	for _, v := range t.Folded {
		t.Unfolded = t.Unfolded || v.Wanted || v.Question.Marked() || v.Reply.Marked()
		if v.Error != "" || slices.ContainsFunc(v.Pills, func(p pill) bool { return p.State == "failed" }) {
			t.FoldedFailures++
		}
	}
	return t
}

// newTurnView shows the system prompt only where it is new or quoted.
func newTurnView(turn pagedb.PlacedTurn, newPrompt bool, limit int, quotes []quote, sought phrase) turnView {
	bySource := placeQuotes(turn, quotes)
	said := func(s string, by source) passage {
		return newPassage(s, limit, append(sought.in(s), bySource[by]...)...)
	}
	text := func(s string) passage { return newPassage(s, limit, bySource[fromExtras]...) }
	greeting, reply := dialogue.Split(turn.Output, turn.Messages)
	v := turnView{
		PlacedTurn: turn, Greeting: said(greeting, fromReply), Question: said(turn.Input, fromUser), Reply: said(reply, fromReply), Failure: said(turn.Error, fromReply),
		Totals: totalsOf(turn), URL: address("/turns/"+turn.ID, nil, "revision", strconv.Itoa(turn.Revision)),
	}
	kinds, _ := turn.Metadata["attachments"].([]any)
	for _, kind := range kinds {
		if name, ok := kind.(string); ok {
			v.Attachments = append(v.Attachments, fmt.Sprintf("%.80s", name))
		}
	}
	if prompt := text(turn.SystemPrompt); turn.SystemPrompt != "" && (newPrompt || prompt.Marked()) {
		v.Extras = append(v.Extras, extra{Kind: "System prompt", Parts: []part{{Text: prompt}}})
	}
	if len(turn.Context) > 0 {
		context := extra{Kind: "Context", Name: plural(len(turn.Context), "passage")}
		for i, retrieved := range turn.Context {
			context.Parts = append(context.Parts, part{Label: fmt.Sprint("Passage ", i+1), Text: text(retrieved)})
		}
		v.Extras = append(v.Extras, context)
	}
	for _, call := range turn.ToolCalls {
		v.Extras = append(v.Extras, toolExtra(call, text))
	}
	if len(turn.Metadata) > 0 {
		v.Extras = append(v.Extras, extra{Kind: "Metadata", Parts: []part{{Text: text(readableValue(turn.Metadata)), Code: true}}})
	}
	return v
}

// placeQuotes gives each quote to one part of the turn, since people repeat each other's words.
func placeQuotes(turn pagedb.PlacedTurn, quotes []quote) (bySource [3][]quote) {
	for _, q := range quotes {
		inExtras := func(text string) bool { return strings.Contains(text, q.text) }
		holds := [3]bool{
			fromReply: strings.Contains(turn.Output, q.text) || strings.Contains(turn.Error, q.text),
			fromUser:  strings.Contains(turn.Input, q.text),
			fromExtras: slices.ContainsFunc(turn.Context, inExtras) ||
				slices.ContainsFunc(turn.ToolCalls, func(call conversation.ToolCall) bool {
					return inExtras(readable(call.Result)) || inExtras(string(call.Result))
				}),
		}
		from := fromExtras
		if holds[q.from] {
			from = q.from
		} else if first := slices.Index(holds[:], true); first >= 0 {
			from = source(first)
		}
		bySource[from] = append(bySource[from], q)
	}
	return bySource
}

// Markdown is empty for a text that has none, or whose highlights only the plain text can show.
func (p passage) Markdown() template.HTML {
	if p.Marked() || p.Cut > 0 {
		return ""
	}
	return markdown.Render(p.plain())
}

func toolExtra(call conversation.ToolCall, text func(string) passage) extra {
	e := extra{Kind: "Tool", Name: call.Name, Failed: call.Error != ""}
	for _, p := range [][3]string{
		{"Arguments", readable(call.Arguments), string(call.Arguments)},
		{"Result", readable(call.Result), string(call.Result)},
		{"Error", call.Error, call.Error},
	} {
		if p[1] == "" {
			continue
		}
		shown := text(p[1])
		// A judge quotes JSON as it was stored, without the indenting.
		if stored := text(p[2]); stored.Marked() && !shown.Marked() {
			shown = stored
		}
		e.Parts = append(e.Parts, part{p[0], shown, true})
	}
	return e
}

func totalsOf(turns ...pagedb.PlacedTurn) pagedb.ThreadTotals {
	totals := pagedb.ThreadTotals{Turns: len(turns)}
	var usage conversation.Usage
	for _, t := range turns {
		totals.Seconds += t.EndedAt.Sub(t.StartedAt).Seconds()
		totals.Tokens += float64(t.Usage.InputTokens) + float64(t.Usage.OutputTokens)
		usage = usage.Plus(t.Usage)
	}
	totals.Cost = usage.Cost
	return totals
}

func subjectsOf(turns []pagedb.PlacedTurn) []record.SubjectRef {
	subjects := make([]record.SubjectRef, len(turns))
	for i, t := range turns {
		subjects[i] = record.SubjectRef{ID: t.ID, Revision: t.Revision}
	}
	return subjects
}
