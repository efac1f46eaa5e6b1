package topics

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/collector-evaluator/collector-evaluator/internal/data/lexical"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

const (
	// severalUsers must have said a word before it may be in a name, so that no name gives one person away.
	severalUsers = 3
	wordsInName  = 3
	// examplesShown is how many conversations the judge sees of a topic.
	examplesShown = 8
	longestName   = 80
)

// description is what a sample says of one topic.
type description struct {
	number int
	name   string
	// judged says that the judge has had its say, whether or not its name was taken.
	judged bool
	// sources are the conversations that the name rests on.
	sources []string
	// typical are those nearest to the centre, of different users.
	typical []*Conversation
}

// usage is how often a word is used in some conversations.
type usage struct {
	word          string
	stem          lexical.Key
	paired        bool
	conversations int
	// early sums, over those, the weight of the first message that has it.
	early float64
	// sources are of different users, and no more than severalUsers.
	sources []*Conversation
}

// usages counts words as they are spelt, since a stem that many share may have a form that only one wrote.
func usages(conversations []*Conversation) map[string]*usage {
	all := map[string]*usage{}
	for _, c := range conversations {
		seen := map[*usage]bool{}
		for message, line := range strings.Split(c.Said, "\n") {
			for form := range keywords(line) {
				word := strings.ToLower(form.Spelling())
				u := all[word]
				if u == nil {
					u = &usage{word: word, stem: form.Stem, paired: form.Paired}
					all[word] = u
				}
				if !seen[u] {
					seen[u] = true
					u.conversations++
					u.early += float64(weightOf(message))
					u.sources = withOtherUser(u.sources, c, severalUsers)
				}
			}
		}
	}
	maps.DeleteFunc(all, func(_ string, u *usage) bool { return len(u.sources) < severalUsers })
	return all
}

func withOtherUser(list []*Conversation, c *Conversation, most int) []*Conversation {
	if len(list) == most || slices.ContainsFunc(list, func(other *Conversation) bool { return other.User == c.User }) {
		return list
	}
	return append(list, c)
}

// describer names the topics of a model from a sample.
type describer struct {
	sampled int
	common  map[string]*usage
	topics  []description
}

// describe names each topic by its most telling words.
func describe(m *Model, sample []Conversation) *describer {
	all, members, nearness := make([]*Conversation, len(sample)), map[int][]*Conversation{}, map[*Conversation]float32{}
	for i := range sample {
		c := &sample[i]
		number, near := m.place(c, m.Embedder)
		all[i], members[number], nearness[c] = c, append(members[number], c), near
	}
	d := &describer{sampled: len(sample), common: usages(all)}
	for _, number := range m.Numbers {
		topic, own := description{number: number}, members[number]
		var words []string
		for _, u := range d.telling(own) {
			words = append(words, u.word)
			topic.restOn(u.sources)
		}
		topic.name = strings.Join(words, ", ")
		slices.SortStableFunc(own, func(a, b *Conversation) int { return cmp.Compare(nearness[b], nearness[a]) })
		for _, c := range own {
			if !slices.ContainsFunc(topic.typical, func(other *Conversation) bool { return other.Said == c.Said }) {
				topic.typical = withOtherUser(topic.typical, c, examplesShown)
			}
		}
		d.topics = append(d.topics, topic)
	}
	return d
}

func (t *description) restOn(sources []*Conversation) {
	for _, c := range sources {
		if !slices.Contains(t.sources, c.ID) {
			t.sources = append(t.sources, c.ID)
		}
	}
}

// telling returns the words that are most frequent in a topic and rarest outside it.
func (d *describer) telling(members []*Conversation) (words []*usage) {
	const leastBesideFirst = 0.2
	score := func(u *usage) float64 {
		inside := float64(u.conversations) / float64(len(members))
		outside := float64(d.common[u.word].conversations-u.conversations+1) / float64(d.sampled-len(members)+1)
		return u.early * math.Log1p(inside/(outside+0.01))
	}
	ranked := slices.SortedFunc(maps.Values(usages(members)), func(a, b *usage) int {
		// Of words that always come together, the longer tends to say more.
		return cmp.Or(cmp.Compare(score(b), score(a)), len(b.word)-len(a.word), cmp.Compare(a.word, b.word))
	})
	for _, u := range ranked {
		if len(words) == wordsInName || score(u) < leastBesideFirst*score(ranked[0]) {
			break
		}
		repeats := func(other *usage) bool {
			return other.stem == u.stem || u.paired && strings.Contains(other.word, u.word)
		}
		if !slices.ContainsFunc(words, repeats) {
			words = append(words, u.grown(members))
		}
	}
	return words
}

//go:embed naming.txt
var namingPrompt string

const namingSchema = `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"],"additionalProperties":false}`

// askNames has the judge name the topics that it has not seen. Where it cannot, their words still do.
func (f *Finder) askNames(ctx context.Context, d *describer) {
	for i := range d.topics {
		// A topic without a name has too few users to have any.
		if topic := &d.topics[i]; f.Judge != nil && !topic.judged && topic.name != "" {
			err := f.askName(ctx, d, topic)
			if err != nil {
				f.Logger.Warn("the judge did not name a topic, which goes by its words", "error", err)
			}
			if _, transient := judge.Transient(err); transient || ctx.Err() != nil {
				return
			}
			topic.judged = true
		}
	}
}

func (f *Finder) askName(ctx context.Context, d *describer, topic *description) error {
	const bytesShown = 300
	var examples []string
	for _, c := range topic.typical {
		examples = append(examples, strings.ToValidUTF8(c.Said[:min(len(c.Said), bytesShown)], ""))
	}
	// In JSON, which escapes angle brackets too, no user's text can end its place in the prompt.
	evidence, _ := json.Marshal(map[string]any{"telling_words": topic.name, "examples": examples})
	var reply judge.Reply
	err := f.patiently(ctx, func() (err error) {
		reply, err = f.Judge.Ask(ctx, judge.Request{
			System: namingPrompt, Prompt: "<topic>" + string(evidence) + "</topic>", Schema: json.RawMessage(namingSchema), Kind: "topic name",
		})
		return err
	})
	if err != nil {
		return err
	}
	var answer struct{ Name string }
	if err := json.Unmarshal(reply.JSON, &answer); err != nil {
		return fmt.Errorf("%w: its name is not text", judge.ErrMalformed)
	}
	name, err := cleanName(answer.Name)
	if err != nil || name == "" {
		return fmt.Errorf("%w: its name is empty, too long or unprintable", judge.ErrMalformed)
	}
	if d.givesAway(name, examples) {
		return errors.New("its name has a word that too few users said")
	}
	topic.name = name
	topic.restOn(topic.typical)
	return nil
}

// givesAway says whether a name takes a word from the examples that only one or two users said.
func (d *describer) givesAway(name string, examples []string) bool {
	read := func(text string) []lexical.Word { return lexicon().ReadFirst(text, len(text)).Words }
	private := map[lexical.Key]bool{}
	for _, w := range read(strings.Join(examples, "\n")) {
		private[w.Stem] = w.Keyword
	}
	for _, u := range d.common {
		delete(private, u.stem)
	}
	return slices.ContainsFunc(read(name), func(w lexical.Word) bool { return private[w.Stem] })
}

// cleanName returns a name on one line, or says why it cannot be one.
func cleanName(name string) (string, error) {
	name = strings.Join(strings.Fields(name), " ")
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || utf8.RuneCountInString(name) > longestName {
		return "", fmt.Errorf("a name must be printable text of at most %d characters", longestName)
	}
	return name, nil
}
