package grouping

import (
	"cmp"
	"slices"
	"sort"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
)

// A tree is one trace with its spans linked. Nothing that walks it recurses,
// since a sender decides how deep it is.
type tree struct {
	// nodes lists parents before their children, and siblings by time.
	nodes []*node
	// evaluations are the spans left out of nodes for being an evaluation's.
	evaluations []*node
	// beyond are the spans left out for being past Options.MaxSpans.
	beyond []*node
}

// remoteParent is the span flag for a parent in another process.
const remoteParent = 0x200

func newTree(trace telemetry.Trace, o Options) *tree {
	logs := logsBySpan(trace.Logs)
	storage := make([]node, len(trace.Spans))
	byTime := make([]*node, len(trace.Spans))
	for i, span := range trace.Spans {
		storage[i] = newNode(step.Span{Span: span, Logs: logs[span.SpanID()]}, o.Keys)
		byTime[i] = &storage[i]
	}
	slices.SortFunc(byTime, compareNodes)

	t := new(tree)
	if o.MaxSpans > 0 && len(byTime) > o.MaxSpans {
		// A parent starts before its children, so the earliest spans hold the roots.
		slices.SortStableFunc(byTime, func(a, b *node) int {
			return cmp.Or(cmp.Compare(a.StartTimestamp(), b.StartTimestamp()), cmp.Compare(b.EndTimestamp(), a.EndTimestamp()))
		})
		byTime, t.beyond = byTime[:o.MaxSpans], byTime[o.MaxSpans:]
		slices.SortFunc(byTime, compareNodes)
	}
	linkParents(byTime)
	breakCycles(byTime)
	adoptOrphans(byTime)
	t.arrange(byTime)
	t.resolveEchoes()
	t.resolveTools()
	t.markSearches()
	t.markToolRuns()
	t.resolveFunctions(o.Keys)
	return t
}

func logsBySpan(logs []telemetry.Log) map[pcommon.SpanID][]telemetry.Log {
	if len(logs) == 0 {
		return nil
	}
	bySpan := map[pcommon.SpanID][]telemetry.Log{}
	for _, log := range logs {
		bySpan[log.SpanID()] = append(bySpan[log.SpanID()], log)
	}
	for _, own := range bySpan {
		slices.SortStableFunc(own, func(a, b telemetry.Log) int {
			return cmp.Or(cmp.Compare(a.Timestamp(), b.Timestamp()), cmp.Compare(a.ObservedTimestamp(), b.ObservedTimestamp()))
		})
	}
	return bySpan
}

func linkParents(nodes []*node) {
	byID := make(map[pcommon.SpanID]*node, len(nodes))
	for _, n := range nodes {
		byID[n.SpanID()] = n
	}
	for _, n := range nodes {
		if id := n.ParentSpanID(); !id.IsEmpty() {
			n.parent = byID[id]
			n.orphan = n.parent == nil && n.Flags()&remoteParent == 0
		}
	}
}

// breakCycles makes the earliest span of each cycle of parents an orphan.
func breakCycles(nodes []*node) {
	walkOf := make(map[*node]int, len(nodes))
	for i, n := range nodes {
		for ; n != nil && walkOf[n] == 0; n = n.parent {
			walkOf[n] = i + 1
		}
		if n == nil || walkOf[n] != i+1 {
			continue
		}
		earliest := n
		for member := n.parent; member != n; member = member.parent {
			if compareNodes(member, earliest) < 0 {
				earliest = member
			}
		}
		earliest.parent, earliest.orphan, earliest.inCycle = nil, true, true
	}
}

// adoptOrphans hangs a span whose parent was lost or filtered out below the top
// span that was running at the time.
func adoptOrphans(nodes []*node) {
	var hosts []*node // by start, each ending later than the one before
	for _, n := range nodes {
		if n.parent == nil && (!n.orphan || n.isMarked() || n.servesRequest()) && n.kind <= step.Function &&
			(len(hosts) == 0 || n.EndTimestamp() > hosts[len(hosts)-1].EndTimestamp()) {
			hosts = append(hosts, n)
		}
	}
	for _, n := range nodes {
		if n.parent != nil || n.ParentSpanID().IsEmpty() {
			continue
		}
		after := sort.Search(len(hosts), func(i int) bool { return hosts[i].StartTimestamp() > n.StartTimestamp() })
		if after == 0 {
			continue
		}
		if host := hosts[after-1]; host.adopts(n) {
			n.parent = host
		}
	}
}

func (n *node) adopts(guest *node) bool {
	switch {
	case n.EndTimestamp() <= guest.StartTimestamp(), n.ParentSpanID() == guest.ParentSpanID():
		return false
	case !guest.orphan || guest.servesRequest():
		// Another service's part of the turn.
		return n.isMarked() && n.ParentSpanID().IsEmpty()
	}
	// Two orphaned roots are overlapping turns of one connection.
	return !guest.isMarked() || !n.orphan
}

// arrange lists the nodes and passes down what each inherits.
func (t *tree) arrange(byTime []*node) {
	children := make(map[*node][]*node, len(byTime))
	for _, n := range slices.Backward(byTime) {
		children[n.parent] = append(children[n.parent], n)
	}
	t.nodes = make([]*node, 0, len(byTime))
	for stack := children[nil]; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], children[n]...)
		n.inherit()
		if n.kind == step.Evaluation {
			t.evaluations = append(t.evaluations, n)
			continue
		}
		t.nodes = append(t.nodes, n)
		n.subtree = t.nodes[len(t.nodes)-1:]
	}
	for _, n := range slices.Backward(t.nodes) {
		if p := n.parent; p != nil {
			p.subtree = p.subtree[:len(p.subtree)+len(n.subtree)]
		}
	}
}

func (n *node) inherit() {
	n.facts = n.own
	if p := n.parent; p != nil {
		n.facts, n.depth, n.orphan, n.request, n.tool = n.own.under(p.facts), p.depth+1, p.orphan, p.request, p.tool
		switch p.kind {
		case step.Tool:
			n.tool = p
		case step.Evaluation:
			n.kind = step.Evaluation
		default:
		}
	}
	if n.servesRequest() && !n.inOneShot() {
		n.request = n
	}
}
