package grouping

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/prompt"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// A turn without a root can run through several traces: a tool round, a retry
// or a helper call is then a trace of its own. Drafts find each other by keys,
// each made from one draft alone. Since they are joined only through an equal
// key, the traces that share keys can be grouped without the rest.

// linkPeriod is the span of time that a key is good for. An open turn offers
// keys for two periods, so it waits at least this long to be resumed.
const linkPeriod = 5 * time.Minute

type linkKeys struct {
	// An open turn offers keys, and its continuation seeks them.
	offers, seeks []string
	// topics are shared by the calls that work on one message.
	topics []string
	// twins are shared by the records of one call, the draft's last.
	twins []string
	last  *call
	// tasksGiven and tasksTaken connect a turn with the agents that its tools run.
	tasksGiven, tasksTaken []string
}

func (k *linkKeys) all() []string {
	return slices.Concat(k.offers, k.seeks, k.topics, k.twins, k.tasksGiven, k.tasksTaken)
}

// keys are those of the draft as it was before it was joined with any other.
func (d *draft) keys() *linkKeys {
	if d.links == nil {
		d.links = new(d.linkKeys())
	}
	return d.links
}

func (d *draft) linkKeys() linkKeys {
	var keys linkKeys
	who := cmp.Or(d.facts.conversation(), d.facts.user())
	isBare := d.isBare()
	if last := d.last(); last != nil {
		keys.twins, keys.last = d.twinKeys(), last
		keys.tasksGiven, keys.tasksTaken = d.taskKeys(who)
		if first := d.firstCall(); isBare || len(first.rounds) > 0 && !d.units[0].input.Resumes {
			keys.seeks = placeKeys(who, first, first.rounds, first.start())
			if first.question.Role == "" && len(first.rounds) > 0 {
				keys.seeks = resultKeys(who, first.rounds, first.start())
			}
		}
		if d.waitsForTool() || isBare && last.isOpen() {
			known := slices.Concat(last.response.Messages, last.rounds)
			keys.offers = slices.Concat(placeKeys(who, last, known, last.end()), placeKeys(who, last, known, last.end().Add(linkPeriod)))
			keys.offers = append(keys.offers, resultKeys(who, last.response.Messages, last.end(), last.end().Add(linkPeriod))...)
		}
	}
	if (isBare || d.awaitsStream()) && who != "" {
		keys.topics = d.topics(who)
	} else if last := d.last(); last != nil && who != "" && !last.hasHistory && last.question.Text != "" {
		// A chat's first message is often sent a second time, to be named.
		keys.topics = topicKeys(who, []string{last.question.Text}, d.root.start(), d.root.end().Add(longestStepPause))
	}
	return keys
}

// isBare says whether the draft is a span with nothing above it.
func (d *draft) isBare() bool {
	return d.root.parent == nil && (d.root.kind == step.Model || d.root.kind == step.Retriever) && d.root.request == nil
}

// awaitsStream says whether the draft is a root that ended before its work began.
func (d *draft) awaitsStream() bool { return d.lead != nil && d.lead.streams && d.lead.answer == nil }

func (d *draft) firstCall() *call {
	if calls := d.units[0].calls; len(calls) > 0 {
		return calls[0]
	}
	return d.last()
}

// placeKeys names the place in a conversation at which c stands: by its history,
// and by its latest tool call, since a history may be trimmed between rounds.
// Strangers have equal histories, so without an id only the tool call counts.
func placeKeys(who string, c *call, rounds []message.Message, at time.Time) []string {
	var keys []string
	if who != "" {
		parts := []string{"history", who, c.question.Text}
		for _, m := range c.history {
			if m.Role != conversation.RoleSystem {
				parts = append(parts, m.Text)
			}
		}
		keys = append(keys, linkKey(at, parts...))
	}
	const mostCalls = 8
	var ids []string
	for _, m := range rounds {
		if len(m.Calls) > 0 && m.Calls[0].ID != "" {
			ids = append(ids, m.Calls[0].ID)
		} else if len(m.Results) > 0 && m.Results[0].ID != "" && len(ids) == 0 { // the call was not sent again
			ids = append(ids, m.Results[0].ID)
		}
	}
	if len(ids) > mostCalls {
		ids = append(ids[:1], ids[len(ids)-mostCalls:]...)
	}
	for _, id := range ids {
		keys = append(keys, linkKey(at, "tool", who, c.question.Text, id))
	}
	return keys
}

// resultKeys names the tool calls or results in some messages. Where a provider
// keeps the history, their ids are all that two rounds have in common.
func resultKeys(who string, messages []message.Message, moments ...time.Time) []string {
	const mostKeys = 8
	var keys []string
	for _, m := range messages {
		for _, c := range slices.Concat(m.Calls, m.Results) {
			for _, at := range moments {
				if who != "" && c.ID != "" && len(keys) < mostKeys {
					keys = append(keys, linkKey(at, "result", who, c.ID))
				}
			}
		}
	}
	return keys
}

// topics returns keys for the message that a bare span works on, and for what it
// passes on: a rewritten question, or the task for an agent that a tool runs.
func (d *draft) topics(who string) []string {
	var texts []string
	moments := []time.Time{d.root.start()}
	switch {
	case d.root.kind == step.Retriever:
		texts = []string{d.root.read().Query}
	case d.awaitsStream():
		texts = []string{d.lead.input.Text}
	default:
		c := d.root.asCall()
		texts = append(c.tasks(), c.question.Text, prompt.Quoted(c.question.Text))
		if c.aside == aside.Preparation || c.suspect {
			texts = append(texts, strings.TrimSpace(c.reply.Text))
		}
		if c.suspect {
			texts = append(texts, prompt.Material(c.question.Text))
		}
	}
	if d.lead == nil || d.lead.thin || d.waitsForTool() || d.awaitsStream() {
		moments = append(moments, d.root.end().Add(longestStepPause), d.root.start().Add(-longestStepPause))
	}
	return topicKeys(who, texts, moments...)
}

func topicKeys(who string, texts []string, moments ...time.Time) []string {
	var keys []string
	for _, text := range texts {
		for _, at := range moments {
			if key := linkKey(at, "topic", who, text); text != "" && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// momentKeys are keys that are good for a few seconds only, from one time to another.
func momentKeys(from, to time.Time, parts ...string) []string {
	const moment = 4 * time.Second
	var keys []string
	for at := from.Truncate(moment); !at.After(to); at = at.Add(moment) {
		keys = append(keys, linkKey(at, append(parts, at.Format(time.TimeOnly))...))
	}
	return keys
}

func linkKey(at time.Time, parts ...string) string {
	hash := sha256.New()
	buffer := binary.AppendVarint(nil, at.Unix()/int64(linkPeriod.Seconds()))
	for _, part := range parts {
		buffer = append(binary.AppendUvarint(buffer, uint64(len(part))), part...)
		hash.Write(buffer)
		buffer = buffer[:0]
	}
	return hex.EncodeToString(hash.Sum(buffer)[:16])
}
