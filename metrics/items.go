package metrics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

const (
	// itemsPerCall keeps an answer within the usual output limit, unless batch_turns asks for more.
	itemsPerCall = 25
	// windowsAtOnce keeps one long conversation from taking all of a judge's slots.
	windowsAtOnce = 4
)

// windowParams are the keys of metrics that judge turn by turn.
type windowParams struct {
	WindowSize int `json:"window_size" min:"1" doc:"turns that a verdict should rest on, counting the judged one"`
	BatchTurns int `json:"batch_turns" min:"1" doc:"the most turns judged in one call"`
}

var windowDefaults = windowParams{WindowSize: 10, BatchTurns: 20}

// itemList is many items that each need a decision, asked in as few calls as fit.
// Each item is a required property of the answer, so a server that enforces
// schemas cannot leave one out, repeat it or make one up.
type itemList struct {
	windowParams
	background []string
	turns      []transcript.Turn
	items      []item // in the order of their turns
	// first, if set, gives fields that the judge fills before the items.
	first func(shown []transcript.Turn) shape.Object
}

// item is one thing to be judged.
type item struct {
	key string // its name in the answer
	at  int    // its turn's index in itemList.turns
	// text is set for an item narrower than its turn, and shown under its key if showText is.
	text     string
	showText bool
	decision shape.Object
}

// finding is the judge's answer on one item.
type finding struct {
	item
	gjson.Result
	turn transcript.Turn
}

// window is the part of an itemList that one call covers.
type window struct {
	items []item
	// from is the index of the first turn shown.
	from   int
	answer answer
}

// findings are the answers on an itemList, with one entry for every item.
type findings struct {
	all     []finding
	windows []window
	list    *itemList
}

func (run *judgeRun) askEach(ctx context.Context, list *itemList) (findings, error) {
	planned := list.plan()
	answered := make([][]window, len(planned))
	// A failure stops further calls, but lets those under way report what they cost.
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(min(windowsAtOnce, run.client.Concurrency()))
	for i, w := range planned {
		group.Go(func() (err error) {
			defer recoverInto(&err)
			if err = stopped.Err(); err == nil {
				answered[i], err = run.cover(ctx, list, w)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return findings{}, err
	}
	if run.dry {
		return findings{}, errDry
	}
	found := findings{windows: slices.Concat(answered...), list: list}
	for _, w := range found.windows {
		for _, it := range w.items {
			found.all = append(found.all, finding{it, w.answer.Get(it.key), list.turns[it.at]})
		}
	}
	return found, nil
}

func (list *itemList) plan() []window {
	var windows []window
	for rest := list.items; len(rest) > 0; {
		n := 1
		for n < min(len(rest), max(itemsPerCall, list.BatchTurns)) && rest[n].at-rest[0].at < list.BatchTurns {
			n++
		}
		windows = append(windows, window{items: rest[:n], from: list.lookBack(rest[0])})
		rest = rest[n:]
	}
	return windows
}

// lookBack returns the index of the first turn that should be shown with an item.
func (list *itemList) lookBack(it item) int { return max(0, it.at-(list.WindowSize-1)) }

// cover asks about a window, in parts if it is too much for one call.
func (run *judgeRun) cover(ctx context.Context, list *itemList, w window) ([]window, error) {
	var err error
	w.answer, err = run.ask(ctx, run.question(list, w))
	if err == nil || errors.Is(err, errDry) {
		return []window{w}, nil
	}
	tooLong := errors.Is(err, judge.ErrTooLong)
	earlier := w.items[0].at - w.from
	var parts []window
	switch half := len(w.items) / 2; {
	case tooLong && earlier >= len(w.items):
		parts = []window{{items: w.items, from: w.from + (earlier+1)/2}}
	case half > 0 && (tooLong || errors.Is(err, judge.ErrTruncated)):
		parts = []window{{items: w.items[:half], from: w.from}, {items: w.items[half:], from: max(w.from, list.lookBack(w.items[half]))}}
	case tooLong:
		return nil, fmt.Errorf("turn %d, even alone: %w", list.turns[w.from].Number, err)
	default:
		return nil, err
	}
	var covered []window
	for _, part := range parts {
		windows, err := run.cover(ctx, list, part)
		if err != nil {
			return nil, err
		}
		covered = append(covered, windows...)
	}
	return covered, nil
}

func (run *judgeRun) question(list *itemList, w window) question {
	q := question{background: list.background, turns: list.turns[w.from : w.items[len(w.items)-1].at+1]}
	if list.first != nil {
		q.answer = list.first(q.turns)
	}
	keys := make([]string, len(w.items))
	for i, it := range w.items {
		keys[i] = it.key
		q.answer = q.answer.With(it.key, append(run.evidence(nil), it.decision...))
		if it.showText {
			q.excerpts = append(q.excerpts, transcript.Labelled(it.key, it.text))
		}
	}
	q.task = "Judge each of: " + strings.Join(keys, ", ") + "."
	if len(q.turns) > 1 {
		q.task += " Use only what came before each; hindsight does not count."
	}
	if len(q.turns) > list.WindowSize {
		q.task += fmt.Sprintf(" Look back at most %d turns from each.", list.WindowSize-1)
	}
	return q
}

// result gives a score its verdicts, and says how the conversation was divided, if it was.
func (f findings) result(score float64, summary string, verdicts []Verdict) conversation.Result {
	r := scored(score, explain(summary, verdicts), map[string]any{"verdicts": verdicts})
	if len(f.windows) == 1 && f.windows[0].from == f.list.lookBack(f.windows[0].items[0]) {
		return r
	}
	number := func(index int) int { return f.list.turns[index].Number }
	note(&r, "windows", each(f.windows, func(w window) map[string]int {
		first, last := w.items[0], w.items[len(w.items)-1]
		entry := map[string]int{"shown_from": number(w.from), "judged_from": number(first.at), "judged_to": number(last.at)}
		if wanted := f.list.lookBack(first); wanted < w.from {
			entry["omitted_from"], entry["omitted_to"] = number(wanted), number(w.from-1)
		}
		return entry
	}))
	return r
}

// turnItems makes an item of each turn that include accepts.
func turnItems(turns []transcript.Turn, include func(transcript.Turn) bool, decision shape.Object) []item {
	var items []item
	for i, t := range turns {
		if !t.EvidenceOnly && include(t) {
			items = append(items, item{key: fmt.Sprintf("turn_%d", t.Number), at: i, decision: decision})
		}
	}
	return items
}

// replyItems makes an item of each assistant message with text. Where a turn
// has several, they are shown again under their keys.
func replyItems(turns []transcript.Turn, decision shape.Object) []item {
	var items []item
	for i, t := range turns {
		if t.EvidenceOnly {
			continue
		}
		replies := t.Said(conversation.RoleAssistant)
		for n, text := range replies {
			it := item{key: fmt.Sprintf("turn_%d", t.Number), at: i, decision: decision}
			if len(replies) > 1 {
				it.key, it.text, it.showText = fmt.Sprintf("%s_message_%d", it.key, n+1), text, true
			}
			items = append(items, it)
		}
	}
	return items
}
