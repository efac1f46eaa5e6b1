package grouping

import (
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// An agent that a tool runs often starts a trace of its own. It is known by its
// task, which a model passed to the tool a moment before, and by its reply, which
// is the tool's result.

// taskMoment is how long after a model's call the agent may start.
const taskMoment = 3 * time.Second

// taskKeys returns keys for the tasks that the draft gives to tools, and for the one
// that it may have been given. Strangers open chats with the same words, so a key
// names who is talking, unless the agent was given the tool's arguments as JSON.
func (d *draft) taskKeys(who string) (given, taken []string) {
	const mostKeys = 16
	for _, u := range d.units {
		for _, c := range u.calls {
			asked := c.end()
			if i := slices.IndexFunc(c.subtree, func(n *node) bool { return n.kind == step.Tool }); i >= 0 {
				asked = c.subtree[i].start()
			}
			for _, task := range c.tasks() {
				for _, name := range slices.Compact([]string{"", who}) {
					if len(given) < mostKeys {
						given = append(given, momentKeys(asked.Add(-clockSkew), asked.Add(taskMoment), "task", name, task)...)
					}
				}
			}
		}
	}
	if first := d.firstCall(); !first.hasHistory && len(first.rounds) == 0 {
		task := first.question.Text
		if arguments := literal.Of(task).Opened(); len(arguments.Items) > 0 {
			who, task = "", arguments.Items[0].Str()
		} else if who == "" {
			return given, nil
		}
		if strings.Contains(task, " ") {
			taken = momentKeys(d.root.start(), d.root.start(), "task", who, task)
		}
	}
	return given, taken
}

// adoptDelegates makes each agent that a tool ran a part of the turn that ran it.
func adoptDelegates(drafts []*draft, keysOf []linkKeys) {
	const reach = 8
	givers := map[string][]*draft{}
	for i, d := range drafts {
		for _, key := range keysOf[i].tasksTaken {
			for _, giver := range slices.Backward(givers[key][max(0, len(givers[key])-reach):]) {
				if outer, inner := giver.whole(), d.whole(); outer != inner && outer.wasAnsweredBy(inner) {
					inner.into, outer.extras = outer, append(outer.extras, inner.tops()...)
					outer.elsewhere = append(outer.elsewhere, inner.root.ref())
					break
				}
			}
		}
		for _, key := range keysOf[i].tasksGiven {
			givers[key] = append(givers[key], d)
		}
	}
}

// wasAnsweredBy says whether another assistant's reply is the result of one of d's tools.
func (d *draft) wasAnsweredBy(inner *draft) bool {
	if d.last() == nil || inner.last() == nil {
		return false
	}
	reply, _, _ := strings.Cut(strings.TrimSpace(inner.last().reply.Text), "\n")
	return reply != "" && (inner.last().voice() != d.last().voice() || inner.last().system == "") &&
		slices.ContainsFunc(d.toolUses(d.members()), func(use *toolUse) bool {
			result, _ := message.Data(use.Result)
			return message.Holds(result.String(), reply)
		})
}
