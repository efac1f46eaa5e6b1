package grouping_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A simulatedApp plays random chats, mixing all that can happen in a turn, and
// keeps the spans that one layout would give them.
type simulatedApp struct {
	*rand.Rand
	layout          string
	spans           []fakeSpan
	system, history []string
	now             float64
	// parent and trace are where the next span goes.
	parent, trace int
}

var layouts = []string{"bare", "request", "agent", "socket", "open socket", "socket with message spans", "socket with agents"}

func (a *simulatedApp) add(s fakeSpan) int {
	s.id, s.parent, s.trace = len(a.spans)+2, a.parent, a.trace
	if a.layout == "bare" {
		s.trace = s.id
	}
	// As in JavaScript, a start is rounded down to a millisecond and a duration is not.
	start, duration := math.Floor(a.now*1000)/1000, 0.0001
	if s.attrs["gen_ai.operation.name"] == "chat" {
		duration = 0.002 + a.Float64()/100
	}
	a.spans = append(a.spans, s.at(start, start+duration).with("session.id", "s"))
	a.now += duration + 0.0001
	return len(a.spans) - 1
}

func (a *simulatedApp) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *simulatedApp) oneIn(n int) bool { return a.IntN(n) == 0 }

// ask makes the assistant's next model call, which fails if response is empty.
func (a *simulatedApp) ask(response string) {
	lines := slices.Concat(a.system, a.history)
	if response == "" || a.oneIn(4) {
		a.add(modelSpan(0, append(lines, "")...).failed("503"))
	}
	if response != "" {
		a.add(modelSpan(0, append(lines, response)...))
		a.history = append(a.history, response)
	}
}

// turn returns the turn as it should be rebuilt.
func (a *simulatedApp) turn(number int) string {
	question := a.pick("ok", "ok", "Any tents left?", fmt.Sprintf("Is pitch %d free?", number))
	reply := a.pick("", "Yes", "Anything else?", "We have two left.", fmt.Sprintf("Pitch %d is free. Shall I book it?", number))
	title := func() { a.add(modelSpan(0, titlePrompt, "user: "+question, "assistant: Tent stock")) }
	if a.oneIn(6) {
		title()
	}
	query := question
	if a.oneIn(4) {
		query = "tents in stock"
		a.add(modelSpan(0, slices.Concat([]string{rewritePrompt}, a.history, []string{"user: " + question, "assistant: " + query})...))
	}
	var context []string
	if a.oneIn(3) {
		context = []string{fmt.Sprint("note ", number)}
		a.add(retrieverSpan(0, query, context...))
	}
	a.history = append(a.history, "user: "+question)
	var tools []string
	for round := range a.IntN(2) * a.IntN(3) {
		names := []string{fmt.Sprint("a", number*10+round), fmt.Sprint("b", number*10+round)}[:1+a.IntN(2)]
		a.ask("call: " + strings.Join(names, " "))
		for _, name := range names {
			a.history = append(a.history, "result: "+name)
		}
		for _, name := range slices.Backward(names) {
			if a.oneIn(2) {
				a.add(toolSpan(0, name, "x"))
			} else if a.layout != "bare" && a.oneIn(3) {
				a.add(modelSpan(0, "system: You advise.", "user: Advise me", "assistant: Use some tape."))
			}
		}
		tools = append(tools, names...)
	}
	if reply == "" {
		a.ask("")
	} else {
		a.ask("assistant: " + reply)
	}
	if a.oneIn(6) {
		title()
	}
	return fmt.Sprintf("s: %s > %s %v %v failed=%t", question, reply, tools, context, reply == "")
}

func (a *simulatedApp) chat() (want []string) {
	if !a.oneIn(4) {
		a.system = []string{shopPrompt}
	}
	keepsHistory, socket := !a.oneIn(4), 0
	if strings.Contains(a.layout, "socket") {
		socket = 1
	}
	if strings.HasPrefix(a.layout, "socket") {
		defer func() { a.spans = append(a.spans, socketRequest(1).at(0, a.now)) }()
	}
	for number := range 1 + a.IntN(4) {
		a.now += []float64{0, 20}[a.IntN(2)]
		if !keepsHistory {
			a.history, a.now = nil, a.now+60 // sooner, the same message after a failure is a retry
		}
		if a.parent = socket; socket == 0 {
			a.trace++
		}
		wrapper, wraps := map[string]fakeSpan{
			"request": postRequest(0), "agent": agentSpan(0), "socket with agents": agentSpan(0), "socket with message spans": spanAt(0).named("message"),
		}[a.layout]
		at := 0
		if wraps {
			at = a.add(wrapper)
			a.parent = a.spans[at].id
		}
		if want = append(want, a.turn(number)); wraps {
			a.spans[at].to = a.now
		}
	}
	return want
}

func TestRandomChats(t *testing.T) {
	for _, layout := range layouts {
		t.Run(layout, func(t *testing.T) {
			for seed := range uint64(400) {
				app := simulatedApp{Rand: rand.New(rand.NewPCG(seed, 0)), layout: layout}
				want := app.chat()
				var got []string
				for _, turn := range turnsOfLinkedSets(fakeTraces(app.spans...), spanOptions) {
					var tools []string
					for _, call := range turn.ToolCalls {
						tools = append(tools, call.Name)
					}
					got = append(got, fmt.Sprintf("%s: %s > %s %v %v failed=%t", turn.ConversationID, turn.Input, turn.Output, tools, turn.Context, turn.Error != ""))
				}
				if !slices.Equal(got, want) {
					t.Errorf("seed %d:\ngot  %q\nwant %q", seed, got, want)
				}
			}
		})
	}
}
