package compare

import "math"

// Sums add up weighted values by conversation, since the turns of one are not
// independent. Add a conversation's values one after another.
type Sums struct {
	n, conversations int
	// w and y are the weight and the weighted value. The products are of whole conversations.
	w, y, ww, wy, yy float64
	// open is the conversation being added.
	open         uint32
	openW, openY float64
}

// Add counts one result: 1 or 0 for a failure rate, or a score for a mean.
func (s *Sums) Add(conversation uint32, weight, value float64) {
	if s.n == 0 || conversation != s.open {
		s.close()
		s.open = conversation
		s.conversations++
	}
	s.n++
	s.openW += weight
	s.openY += weight * value
}

func (s *Sums) close() {
	w, y := s.openW, s.openY
	s.w, s.y, s.ww, s.wy, s.yy = s.w+w, s.y+y, s.ww+w*w, s.wy+w*y, s.yy+y*y
	s.openW, s.openY = 0, 0
}

// Estimate is a weighted mean or failure rate, and how sure it is.
type Estimate struct {
	// N counts the results and Conversations those that they are of. Without any, the rest is 0.
	N, Conversations int
	// Weight is how many results they stand for, once sampling is undone.
	Weight          float64
	Value, Variance float64
	// Effective is how many independent results would make a rate as sure. It is 0 for a mean.
	Effective float64
}

// Mean estimates the mean, with the cluster-robust variance of a ratio.
func (s Sums) Mean() Estimate {
	if s.close(); s.n == 0 {
		return Estimate{}
	}
	e := Estimate{N: s.n, Conversations: s.conversations, Weight: s.w, Value: s.y / s.w}
	if k := float64(s.conversations); k > 1 {
		e.Variance = k / (k - 1) * max(0, s.yy-2*e.Value*s.wy+e.Value*e.Value*s.ww) / (s.w * s.w)
	}
	return e
}

// Rate is Mean for values of 1 and 0. Its variance is never 0.
func (s Sums) Rate() Estimate {
	e := s.Mean()
	if s.close(); s.n == 0 {
		return e
	}
	// Where all results agree, nothing shows that a conversation is worth more than one.
	e.Effective = s.w * s.w / s.ww
	if spread := e.Value * (1 - e.Value); spread > 1e-12 && e.Variance > 0 {
		// Heavy conversations are few, and may by luck hold no failure. Allow for one.
		heavy, usual := s.ww/s.w, s.w/float64(s.conversations)
		e.Effective = min(float64(s.n), spread/(e.Variance+max(0, heavy*heavy-usual*usual)/(s.w*s.w)))
	}
	smoothed := (e.Value*e.Effective + 0.5) / (e.Effective + 1)
	e.Variance = smoothed * (1 - smoothed) / e.Effective
	return e
}

// Interval misses the true value with a chance of alpha. For a rate it is Wilson's.
func (e Estimate) Interval(alpha float64) (low, high float64) {
	z := quantile(alpha)
	if n := e.Effective; n > 0 {
		middle := (e.Value + z*z/(2*n)) / (1 + z*z/n)
		half := z * math.Sqrt(max(0, e.Value*(1-e.Value))/n+z*z/(4*n*n)) / (1 + z*z/n)
		return max(0, middle-half), min(1, middle+half)
	}
	// Student's t, by the first terms of its expansion.
	free := float64(max(e.Conversations-1, 1))
	t := z + (z*z*z+z)/(4*free) + (5*math.Pow(z, 5)+16*z*z*z+3*z)/(96*free*free)
	return e.Value - t*math.Sqrt(e.Variance), e.Value + t*math.Sqrt(e.Variance)
}

// quantile is how many standard deviations noise exceeds, either way, with a chance of alpha.
func quantile(alpha float64) float64 { return math.Sqrt2 * math.Erfcinv(alpha) }

// Difference returns the interval of candidate less base, by Newcombe's method.
func Difference(base, candidate Estimate, alpha float64) (low, high float64) {
	baseLow, baseHigh := base.Interval(alpha)
	candidateLow, candidateHigh := candidate.Interval(alpha)
	d := candidate.Value - base.Value
	return d - math.Hypot(candidate.Value-candidateLow, baseHigh-base.Value), d + math.Hypot(candidateHigh-candidate.Value, base.Value-baseLow)
}

// Strength is how many standard deviations candidate lies above base. For rates
// it is the root of the likelihood ratio, which holds far into the tails.
func Strength(base, candidate Estimate) float64 {
	d := candidate.Value - base.Value
	if base.N == 0 || candidate.N == 0 || d == 0 {
		return 0
	}
	if base.Effective == 0 {
		return d / math.Sqrt(base.Variance+candidate.Variance)
	}
	pooled := (base.Value*base.Effective + candidate.Value*candidate.Effective) / (base.Effective + candidate.Effective)
	deviance := func(e Estimate) float64 {
		return 2 * e.Effective * (surprise(e.Value, pooled) + surprise(1-e.Value, 1-pooled))
	}
	return math.Copysign(math.Sqrt(max(0, deviance(base)+deviance(candidate))), d)
}

func surprise(seen, expected float64) float64 {
	if seen <= 0 || expected <= 0 {
		return 0
	}
	return seen * math.Log(seen/expected)
}
