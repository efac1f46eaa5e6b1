package grouping

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
)

// A client library or a gateway may record a call in a trace of its own. The
// two drafts are then twins, and only the one that says more is a turn.

// twinKeys name the draft's last call by its response's id.
func (d *draft) twinKeys() []string {
	last := d.last()
	id := evidence.ResponseID(last.Span)
	if id == "" {
		return nil
	}
	// Some servers give all responses one id, so a key is good only for a moment.
	from, to := last.start().Add(-clockSkew), last.start().Add(clockSkew)
	var keys []string
	// A twin without content is bare, as the call that it echoes must then be.
	if d.isBare() {
		keys = momentKeys(from, to, "response", id)
	}
	if !last.read().Empty() {
		keys = append(keys, momentKeys(from, to, "response", id, last.question.Text)...)
	}
	return keys
}

// dropTwins absorbs the poorer of each pair of twins. Until the rounds of a
// turn have been joined, only drafts with as many calls can be compared.
func dropTwins(drafts []*draft, keysOf []linkKeys, joined bool) {
	const reach = 8
	type holder struct {
		*draft
		call *call
	}
	holders := map[string][]holder{}
	for i, part := range drafts {
		for _, key := range keysOf[i].twins {
			for _, other := range slices.Backward(holders[key][max(0, len(holders[key])-reach):]) {
				a, b := other.whole(), part.whole()
				if a == b || !areTwins(other.call.node, keysOf[i].last.node) || !joined && a.calls() != b.calls() {
					continue
				}
				if b.richness() > a.richness() {
					a, b = b, a
				}
				a.takeTwin(b)
				break
			}
			holders[key] = append(holders[key], holder{part, keysOf[i].last})
		}
	}
}

func (d *draft) takeTwin(twin *draft) {
	twin.into, twin.echoes = d, true
	d.facts, d.elsewhere = d.facts.fill(twin.facts), append(d.elsewhere, twin.root.ref())
}

func areTwins(a, b *node) bool {
	if compareNodes(b, a) < 0 {
		a, b = b, a
	}
	return a.TraceID() != b.TraceID() && a.isTwinOf(b)
}

func (d *draft) calls() (count int) {
	for _, u := range d.units {
		count += len(u.calls)
	}
	return count
}

// richness rates how much of its turn a draft shows.
func (d *draft) richness() (score int) {
	for _, has := range []bool{!d.lead.input.Blank() || d.last() != nil && !d.last().read().Empty(), d.lead.marked(), d.facts.conversation() != ""} {
		if score *= 2; has {
			score++
		}
	}
	return score
}
