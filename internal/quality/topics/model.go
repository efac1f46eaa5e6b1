// Package topics finds what an app's users come for, and gives each conversation its topic.
//
// A [Model] is fitted on a sample, by the words that users said or by their
// embeddings. It always knows each topic's words too, so that a conversation
// gets a topic as it closes, with no call to anything.
package topics

import (
	"slices"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics/cluster"
)

const (
	// Other is the topic of what fits none.
	Other = "other"
	// Needed is how many conversations it takes to find topics.
	Needed     = 30
	sampleSize = 4000
)

// Model places the conversations of one app. It holds no text, and is safe for concurrent use.
type Model struct {
	// Numbers identify the topics, in the order of the centres.
	Numbers []int
	// Count is the number of topics that was asked for, or 0.
	Count int
	// Sampled is how many conversations it was fitted on.
	Sampled int

	Vocabulary vocabulary
	ByWords    *cluster.Centres

	// Embedder names the model of the embeddings. Without one, the rest is nil.
	Embedder  string
	Origin    origin
	ByMeaning *cluster.Centres
}

// id is how a topic is known outside. It is no word, so it may outlive the text that the topic came from.
func id(number int) string {
	if number == 0 {
		return Other
	}
	return "t" + strconv.Itoa(number)
}

// place returns the number of a conversation's topic, or 0, and how near to its
// centre the conversation is. It goes by words, unless the conversation has a
// meaning and embedder, which made it, is the model's own.
func (m *Model) place(c *Conversation, embedder string) (number int, near float32) {
	var group int
	if len(c.Meaning) > 0 && embedder != "" && embedder == m.Embedder {
		group, near = m.ByMeaning.Nearest(m.Origin.vector(c.Meaning))
	} else {
		group, near = m.ByWords.Nearest(m.Vocabulary.vector(c.Said))
	}
	if group == cluster.None {
		return 0, near
	}
	return m.Numbers[group], near
}

// differsFrom says whether what an earlier model placed is worth placing again.
func (m *Model) differsFrom(earlier *Model) bool {
	return earlier == nil || earlier.Embedder != m.Embedder || m.outgrows(earlier) ||
		!slices.Equal(slices.Sorted(slices.Values(m.Numbers)), slices.Sorted(slices.Values(earlier.Numbers)))
}

// outgrows says that an earlier model was drawn from so much less that its bounds are not worth keeping.
func (m *Model) outgrows(earlier *Model) bool { return 2*m.Sampled >= 3*earlier.Sampled }

// fitting says how a model is to be fitted.
type fitting struct {
	count    int
	embedder string
	// earlier may be nil. Its topics keep their numbers, and new ones follow lastNumber.
	earlier    *Model
	lastNumber int
	// edited says that a person has come to rely on the earlier topics as they are.
	edited bool
}

// fit finds the topics of a sample, in which everyone has said something.
func (f fitting) fit(sample []Conversation) *Model {
	m := &Model{Count: f.count, Sampled: len(sample), Embedder: f.embedder, Vocabulary: newVocabulary(sample)}
	words := make([]cluster.Vector, len(sample))
	for i := range sample {
		words[i] = m.Vocabulary.vector(sample[i].Said)
	}
	s := cluster.Sample{Points: words, Count: f.count}
	if f.embedder != "" {
		m.Origin, s.Points = newOrigin(sample), make([]cluster.Vector, len(sample))
		for i := range sample {
			s.Points[i] = m.Origin.vector(sample[i].Meaning)
		}
	}
	if f.earlier != nil {
		s.Afresh = f.earlier.Count != f.count || f.earlier.Embedder != f.embedder || !f.edited && m.outgrows(f.earlier)
		for i := range sample {
			number, _ := f.earlier.place(&sample[i], f.embedder)
			s.Earlier, s.Recent = append(s.Earlier, slices.Index(f.earlier.Numbers, number)), append(s.Recent, sample[i].Recent)
		}
	}

	groups, continues := s.Groups()
	for _, earlier := range continues {
		if earlier == cluster.None {
			f.lastNumber++
			m.Numbers = append(m.Numbers, f.lastNumber)
		} else {
			m.Numbers = append(m.Numbers, f.earlier.Numbers[earlier])
		}
	}
	m.ByWords = cluster.NewCentres(words, groups, len(continues))
	if f.embedder != "" {
		m.ByMeaning = cluster.NewCentres(s.Points, groups, len(continues))
	}
	return m
}
