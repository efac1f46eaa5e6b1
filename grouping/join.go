package grouping

import (
	"slices"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/aside"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
)

// join merges the drafts that are parts of one turn.
func join(drafts []*draft) {
	slices.SortFunc(drafts, func(a, b *draft) int { return compareNodes(a.root, b.root) })
	latest := map[string]*draft{}
	keysOf := make([]linkKeys, len(drafts))
	for i, d := range drafts {
		keysOf[i] = *d.keys()
	}
	dropTwins(drafts, keysOf, false)
	for i, d := range drafts {
		if d.into != nil {
			continue
		}
		keys, turn := keysOf[i], d
		for _, key := range slices.Concat(keys.seeks, keys.topics) {
			earlier := latest[key]
			if earlier == nil {
				continue
			}
			if slices.Contains(keys.seeks, key) && earlier.isContinuedBy(d) {
				turn = earlier.continueWith(d)
				break
			}
			if last := earlier.last(); last != nil && d.last() != nil && areTwins(last.node, d.last().node) {
				turn = earlier
				earlier.takeTwin(d)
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
	dropTwins(drafts, keysOf, true)
	adoptDelegates(drafts, keysOf)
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
	case next.awaitsStream():
		return false
	case !d.isBare() && !d.awaitsStream() && earlier != nil, !next.isBare():
		return earlier != nil && later != nil && (d.tagsOnly(later) || next.tagsOnly(earlier))
	case earlier == nil:
		return true
	case later == nil:
		// A search after the reply belongs to the next turn, unless the reply was its query.
		return next.root.startsBefore(d.end) || d.waitsForTool() || earlier.suspect ||
			next.root.kind == step.Model && next.root.asCall().aside == aside.Upkeep
	}
	isOther := later.voice() != earlier.voice() || later.system == "" && later.question.Text != earlier.question.Text && !sameTemplate(earlier, later)
	return isOther && !later.recalls(earlier) && (d.lead.thin || next.lead.thin || earlier.asksForTool && !later.hasHistory)
}

// tagsOnly says whether the draft gives a tag to the message that another call answers.
func (d *draft) tagsOnly(answer *call) bool {
	c := d.last()
	return d.lead.thin && !d.lead.isDeclared() && !c.hasHistory && c.reply.Text != "" && !c.speaks() &&
		answer.speaks() && c.voice() != answer.voice() && c.question.Text == answer.question.Text
}

func (d *draft) continueWith(next *draft) *draft {
	d.absorb(next)
	d.lead, d.closer = next.lead, next.closer
	return d
}

func (d *draft) combineWith(next *draft) *draft {
	runsAsTool := d.waitsForTool()
	d.absorb(next)
	switch {
	case next.lead == nil || d.opener != nil && (d.lead != next.lead || runsAsTool):
	case d.opener != nil && d.opener.streams:
		d.closer = next.closer
	default:
		d.root, d.closer, d.opener, d.abandoned = next.root, next.closer, next.opener, next.abandoned
	}
	return d
}

func (d *draft) absorb(next *draft) {
	next.into = d
	for _, u := range next.units {
		d.add(u)
	}
	if next.end.After(d.end) {
		d.end = next.end
	}
	d.extras = append(append(d.extras, next.root), next.extras...)
	d.elsewhere = append(d.elsewhere, next.elsewhere...)
	d.facts, d.truncated = d.facts.fill(next.facts), d.truncated || next.truncated
}
