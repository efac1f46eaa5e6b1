package rollup

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// A rollup is a format byte and four lists, each after its length: pairs,
// measures, sets of pairs, and subjects with their results. Numbers are varints.
const format = 1

// The flags of a subject.
const (
	isTurn = 1 << iota
	opens
	alone
	failed
	hasCost
	// sameConversation saves repeating the hash.
	sameConversation
)

// The flags of a result, above its outcome. Most scores are 0 or 1, and most weights 1.
const (
	scoredZero = 8 << iota
	scoredOne
	scoredOther
	weighted
)

func flag(applies bool, bit byte) byte {
	if applies {
		return bit
	}
	return 0
}

type writer []byte

func (w *writer) number(n int64)  { *w = binary.AppendUvarint(*w, uint64(n)) }
func (w *writer) float(f float64) { *w = binary.LittleEndian.AppendUint64(*w, math.Float64bits(f)) }
func (w *writer) texts(all []string) {
	w.number(int64(len(all)))
	for _, text := range all {
		w.number(int64(len(text)))
		*w = append(*w, text...)
	}
}

// encode writes subjects of the period that begins at start, with only the names that they use.
func (t *Traffic) encode(start int64, subjects []Subject) []byte {
	var pairs, measures, sets []string
	pairPlaces, setPlaces, measurePlaces := map[string]int32{}, map[string]int32{}, map[int32]int{}
	var body, set writer
	for i, s := range subjects {
		same := i > 0 && subjects[i-1].Conversation == s.Conversation
		body = append(body, flag(s.IsTurn, isTurn)|flag(s.Opens, opens)|flag(s.Alone, alone)|flag(s.Failed, failed)|flag(s.Cost != 0, hasCost)|flag(same, sameConversation))
		if !same {
			body = binary.LittleEndian.AppendUint32(body, s.Conversation)
		}
		set = set[:0]
		for _, pair := range s.Pairs {
			set.number(int64(intern(pairPlaces, &pairs, t.Pairs[pair])))
		}
		body.number(s.At - start)
		body.number(int64(intern(setPlaces, &sets, string(set))))
		if s.IsTurn {
			body.number(s.Millis)
			body.number(s.Tokens)
		}
		if s.Cost != 0 {
			body.float(s.Cost)
		}
		body.number(int64(len(s.Results)))
		for _, r := range s.Results {
			if _, ok := measurePlaces[r.Measure]; !ok {
				m := t.Measures[r.Measure]
				measurePlaces[r.Measure] = len(measures)
				measures = append(measures, strings.Join([]string{m.Metric, m.Version, m.Name, string(m.Scope), string(m.Direction)}, "\x00"))
			}
			body.number(int64(measurePlaces[r.Measure]))
			body.result(r)
		}
	}
	w := writer{format}
	w.texts(pairs)
	w.texts(measures)
	w.texts(sets)
	w.number(int64(len(subjects)))
	return append(w, body...)
}

func (w *writer) result(r Result) {
	other := r.Scored && r.Score != 0 && r.Score != 1
	*w = append(*w, byte(r.Outcome)|flag(r.Scored && r.Score == 0, scoredZero)|flag(r.Score == 1, scoredOne)|flag(other, scoredOther)|flag(r.Weight != 1, weighted))
	if other {
		w.float(r.Score)
	}
	if r.Weight != 1 {
		w.float(r.Weight)
	}
}

// reader panics past the end of its data.
type reader struct {
	data []byte
	at   int
}

func (r *reader) take(n int) []byte {
	r.at += n
	return r.data[r.at-n : r.at : len(r.data)]
}

// number reads a varint. Unlike binary.Uvarint with its checks, it is inlined.
func (r *reader) number() (n int) {
	for shift := 0; ; shift += 7 {
		b := r.data[r.at]
		r.at++
		if n |= int(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
}

func (r *reader) left() int { return len(r.data) - r.at }

func (r *reader) float() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8))) }

// decoder adds rollups to some traffic. A nil choice takes all.
type decoder struct {
	*Traffic
	wantsMeasure func(Measure) bool
	wantsPairs   func([]int32) bool
	wantsSubject func(Subject) bool

	// known has the place of each measure as it is written, or -1 if it is not wanted.
	known map[string]int32
	// Subjects take their lists from the ends of these, which saves an allocation each.
	results []Result
	pairs   []int32
	// These are what the numbers in the present rollup stand for.
	ownPairs, ownMeasures []int32
	ownSets               [][]int32
}

const slab = 4096

var errDamaged = errors.New("a rollup is damaged, or was written by a later release")

func (d *decoder) decode(start int64, data []byte) (err error) {
	defer func() {
		if recover() != nil { // a length that leads outside the data
			err = errDamaged
		}
	}()
	r := reader{data: data}
	if r.take(1)[0] != format {
		return errDamaged
	}
	d.ownPairs, d.ownMeasures = d.readPairs(&r, d.ownPairs[:0]), d.readMeasures(&r, d.ownMeasures[:0])
	d.ownSets = d.readSets(&r, d.ownSets[:0])
	var id uint32
	for range r.number() {
		flags := r.take(1)[0]
		if flags&sameConversation == 0 {
			id = binary.LittleEndian.Uint32(r.take(4))
		}
		s := Subject{Conversation: id, IsTurn: flags&isTurn != 0, Opens: flags&opens != 0, Alone: flags&alone != 0, Failed: flags&failed != 0}
		s.At = start + int64(r.number())
		s.Pairs = d.ownSets[r.number()]
		if s.IsTurn {
			s.Millis, s.Tokens = int64(r.number()), int64(r.number())
		}
		if flags&hasCost != 0 {
			s.Cost = r.float()
		}
		before := d.readResults(&r)
		if s.Results = d.results[before:len(d.results):len(d.results)]; s.Pairs != nil && (d.wantsSubject == nil || d.wantsSubject(s)) {
			d.Subjects = append(d.Subjects, s)
		} else {
			d.results = d.results[:before]
		}
	}
	return nil
}

func (d *decoder) readPairs(r *reader, places []int32) []int32 {
	for range r.number() {
		text := r.take(r.number())
		place, ok := d.pairPlaces[string(text)]
		if !ok {
			place = d.pair(string(text))
		}
		places = append(places, place)
	}
	return places
}

func (d *decoder) readMeasures(r *reader, places []int32) []int32 {
	if d.known == nil {
		d.known = map[string]int32{}
	}
	for range r.number() {
		text := r.take(r.number())
		place, ok := d.known[string(text)]
		if !ok {
			parts := strings.Split(string(text), "\x00")
			m := Measure{parts[0], parts[1], parts[2], conversation.Scope(parts[3]), conversation.Direction(parts[4])}
			if place = -1; d.wantsMeasure == nil || d.wantsMeasure(m) {
				place = d.measure(m)
			}
			d.known[string(text)] = place
		}
		places = append(places, place)
	}
	return places
}

// readSets leaves those nil that are not wanted.
func (d *decoder) readSets(r *reader, sets [][]int32) [][]int32 {
	for range r.number() {
		written := reader{data: r.take(r.number())}
		if cap(d.pairs)-len(d.pairs) < written.left() {
			d.pairs = make([]int32, 0, max(slab, written.left()))
		}
		before := len(d.pairs)
		for written.left() > 0 {
			d.pairs = append(d.pairs, d.ownPairs[written.number()])
		}
		set := d.pairs[before:len(d.pairs):len(d.pairs)]
		if d.wantsPairs != nil && !d.wantsPairs(set) {
			set, d.pairs = nil, d.pairs[:before]
		}
		sets = append(sets, set)
	}
	return sets
}

// readResults returns where they begin in d.results.
func (d *decoder) readResults(r *reader) (before int) {
	count := r.number()
	if cap(d.results)-len(d.results) < count {
		d.results = make([]Result, 0, max(slab, min(count, r.left())))
	}
	before = len(d.results)
	for range count {
		result := Result{Measure: d.ownMeasures[r.number()], Weight: 1}
		flags := r.take(1)[0]
		result.Outcome, result.Scored = Outcome(flags%scoredZero), flags&(scoredZero|scoredOne|scoredOther) != 0
		if flags&scoredOne != 0 {
			result.Score = 1
		} else if flags&scoredOther != 0 {
			result.Score = r.float()
		}
		if flags&weighted != 0 {
			result.Weight = r.float()
		}
		if result.Measure >= 0 {
			d.results = append(d.results, result)
		}
	}
	return before
}
