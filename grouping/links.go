package grouping

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/chore"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/message"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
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
}

func (d *draft) linkKeys() linkKeys {
	var keys linkKeys
	who := cmp.Or(d.labels.conversation(), d.labels.values[labelUser])
	isBare := d.isBare()
	if last := d.last(); last != nil {
		if first := d.firstCall(); isBare || len(first.rounds) > 0 {
			keys.seeks = placeKeys(who, first, first.rounds, first.start())
		}
		if d.waitsForTool() || isBare && last.isOpen() {
			known := slices.Concat(last.response.Messages, last.rounds)
			keys.offers = slices.Concat(placeKeys(who, last, known, last.end()), placeKeys(who, last, known, last.end().Add(linkPeriod)))
		}
	}
	if isBare && who != "" {
		keys.topics = d.topics(who)
	}
	return keys
}

// isBare says whether the draft is a span with nothing above it.
func (d *draft) isBare() bool {
	return d.root.parent == nil && (d.root.kind == step.Model || d.root.kind == step.Retriever) && d.root.request == nil
}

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

// topics returns keys for the message that a bare span works on, and for what it
// passes on: a rewritten question, or the task for an agent that a tool runs.
func (d *draft) topics(who string) []string {
	var texts []string
	moments := []time.Time{d.root.start()}
	if d.root.kind == step.Retriever {
		texts = []string{d.root.read().Query}
	} else {
		c := d.root.asCall()
		texts = append(c.tasks(), c.question.Text, quotedMessage(c.question.Text))
		if c.chore == chore.Preparation {
			texts = append(texts, strings.TrimSpace(c.reply.Text))
		}
	}
	if d.lead == nil || d.lead.thin || d.waitsForTool() {
		moments = append(moments, d.root.end().Add(longestStepPause), d.root.start().Add(-longestStepPause))
	}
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

// tasks returns the first few sentences that a call passes to tools.
func (c *call) tasks() []string {
	const most = 4
	var tasks []string
	for _, m := range c.response.Messages {
		for _, asked := range m.Calls {
			for _, argument := range asked.Arguments.Opened().Items {
				if text := argument.Str(); strings.Contains(text, " ") && len(tasks) < most {
					tasks = append(tasks, text)
				}
			}
		}
	}
	return tasks
}

// quotedMessage returns the last user message that a prompt quotes on a
// labelled line, or "".
func quotedMessage(prompt string) string {
	var quoted string
	for line := range strings.Lines(prompt) {
		name, text, _ := strings.Cut(line, ": ")
		name = name[strings.LastIndexAny(name, " -")+1:]
		if slices.ContainsFunc(userLabels, func(label string) bool { return strings.EqualFold(name, label) }) {
			quoted = strings.TrimSpace(text)
		}
	}
	return quoted
}

var userLabels = []string{"user", "human", "customer", "question", "message", "input", "query"}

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

// join merges the drafts that are parts of one turn, and returns each trace's keys.
func join(drafts []*draft) map[pcommon.TraceID][]string {
	slices.SortFunc(drafts, func(a, b *draft) int { return compareNodes(a.root, b.root) })
	var links map[pcommon.TraceID][]string
	var latest map[string]*draft
	for _, d := range drafts {
		keys := d.linkKeys()
		all := slices.Concat(keys.offers, keys.seeks, keys.topics)
		if len(all) == 0 {
			continue
		}
		if links == nil {
			links, latest = map[pcommon.TraceID][]string{}, map[string]*draft{}
		}
		links[d.root.TraceID()] = append(links[d.root.TraceID()], all...)

		turn := d
		for _, key := range slices.Concat(keys.seeks, keys.topics) {
			earlier := latest[key]
			if earlier == nil {
				continue
			}
			if slices.Contains(keys.seeks, key) && earlier.isContinuedBy(d) {
				turn = earlier.continueWith(d)
				break
			}
			if slices.Contains(keys.topics, key) && earlier.worksWith(d) {
				turn = earlier.combineWith(d)
				break
			}
		}
		for _, key := range slices.Concat(keys.offers, keys.topics) {
			latest[key] = turn
		}
	}
	for id, keys := range links {
		slices.Sort(keys)
		links[id] = slices.Compact(keys)
	}
	return links
}

func (d *draft) isContinuedBy(next *draft) bool {
	first, last := next.firstCall(), d.last()
	return last != nil && (d.isResumedBy(next.units[0]) || first.resumes(last) || next.isBare() && first.retries(last))
}

// worksWith says whether next and d are a turn and its helper, in either order.
func (d *draft) worksWith(next *draft) bool {
	if next.root.start().Sub(d.end) > longestStepPause {
		return false
	}
	earlier, later := d.last(), next.last()
	switch {
	case earlier == nil:
		return true
	case later == nil:
		// A search after the reply belongs to the next turn.
		return next.root.start().Before(d.end) || d.waitsForTool() || next.root.kind == step.Model && next.root.asCall().chore == chore.Upkeep
	}
	isOther := later.voice() != earlier.voice() || later.system == "" && later.question.Text != earlier.question.Text && !sameTemplate(earlier, later)
	return isOther && !later.follows(earlier) && (d.lead.thin || next.lead.thin || earlier.asksForTool && !later.hasHistory)
}

func (d *draft) continueWith(next *draft) *draft {
	d.absorb(next)
	d.lead, d.closer = next.lead, next.closer
	return d
}

func (d *draft) combineWith(next *draft) *draft {
	runsAsTool := d.waitsForTool()
	d.absorb(next)
	if next.lead != nil && (d.opener == nil || d.lead == next.lead && !runsAsTool) {
		d.root, d.closer, d.opener, d.abandoned = next.root, next.closer, next.opener, next.abandoned
	}
	return d
}

func (d *draft) absorb(next *draft) {
	next.absorbed = true
	for _, u := range next.units {
		d.add(u)
	}
	if next.end.After(d.end) {
		d.end = next.end
	}
	d.extras = append(append(d.extras, next.root), next.extras...)
	d.labels, d.truncated = d.labels.fill(next.labels), d.truncated || next.truncated
}
