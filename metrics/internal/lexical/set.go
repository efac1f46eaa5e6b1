package lexical

// Set counts how often each key occurs.
type Set map[Key]int32

// NewSet counts the keys.
func NewSet(keys []Key) Set {
	s := make(Set, len(keys))
	for _, k := range keys {
		s[k]++
	}
	return s
}

// Has reports whether k is in s.
func (s Set) Has(k Key) bool { return s[k] > 0 }

// Shared returns how many distinct keys s and t have in common.
func (s Set) Shared(t Set) int {
	if len(t) < len(s) {
		s, t = t, s
	}
	shared := 0
	for k := range s {
		if t.Has(k) {
			shared++
		}
	}
	return shared
}

// Jaccard returns the share of all their keys that both sets have; 0 if both are empty.
func (s Set) Jaccard(t Set) float64 {
	shared := s.Shared(t)
	if shared == 0 {
		return 0
	}
	return float64(shared) / float64(len(s)+len(t)-shared)
}
