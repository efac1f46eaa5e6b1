package compare

// Totals are Sums of whole conversations, which can be added and taken away in any order.
type Totals struct {
	Results, Conversations int
	// A conversation has a weight w, of which f failed.
	W, F, ww, wf, ff float64
}

// Add counts one conversation.
func (t *Totals) Add(results int, w, f float64) {
	*t = t.Plus(Totals{results, 1, w, f, w * w, w * f, f * f}, 1)
}

// Plus adds o, or for a sign of -1 takes it away.
func (t Totals) Plus(o Totals, sign int) Totals {
	s := float64(sign)
	return Totals{t.Results + sign*o.Results, t.Conversations + sign*o.Conversations, t.W + s*o.W, t.F + s*o.F, t.ww + s*o.ww, t.wf + s*o.wf, t.ff + s*o.ff}
}

// Rate estimates the failure rate.
func (t Totals) Rate() Estimate {
	return Sums{n: t.Results, conversations: t.Conversations, w: t.W, y: min(max(t.F, 0), t.W), ww: t.ww, wy: t.wf, yy: t.ff}.Rate()
}
