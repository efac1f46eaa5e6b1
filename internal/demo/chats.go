package demo

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

//go:embed chats.yaml
var chatsFile []byte

type library struct {
	SystemPrompt string `yaml:"system_prompt"`
	Items        []string
	English      scripts `yaml:",inline"`
	German       scripts
	// BrokenRefund is what becomes of a German refund in the second release.
	BrokenRefund []script `yaml:"broken_refund"`
}

type scripts struct{ Good, Poor, Refund []script }

type script struct {
	ID, Goal string
	Turns    []turn
	poor     bool
}

type turn struct {
	User, Reply, Error string
	Context            []string
	Tools              []tool
}

type tool struct{ Name, Arguments, Result, Error string }

// chat is one copy of a script, placed in time.
type chat struct {
	script
	user  string
	start time.Time
	fill  func(string) string // replaces the script's placeholders
}

// release is one version of the sample app. Its times are ages.
type release struct {
	version     string
	from, until time.Duration
	chats       int
	// brokenShare of the German refunds fail.
	brokenShare float64
	slowness    float64
}

const day = 24 * time.Hour

// The shares of chats that go badly in any release, that are in German, and that ask for a refund.
const poorShare, germanShare, refundShare = 0.08, 0.25, 0.35

// The second release hides a regression: its refund tool fails, for German users only.
// Its chats stop early enough that the longest still ends in the past.
var releases = []release{
	{version: "1.4.0", from: 7 * day, until: 3 * day, chats: 400, slowness: 1},
	{version: "1.5.0", from: 3 * day, until: time.Hour, chats: 350, brokenShare: 0.9, slowness: 1.1},
}

var samples = func() (l library) {
	if err := yaml.Load(chatsFile, &l, yaml.WithKnownFields()); err != nil {
		panic(fmt.Sprintf("chats.yaml: %v", err))
	}
	for _, poor := range [][]script{l.English.Poor, l.German.Poor, l.BrokenRefund} {
		for i := range poor {
			poor[i].poor = true
		}
	}
	return l
}()

// Showcase lists the conversation ids of a few chats that each show one thing.
func Showcase() []string {
	var ids []string
	for _, s := range showcase() {
		ids = append(ids, s.ID)
	}
	return ids
}

func showcase() []script {
	return slices.DeleteFunc(slices.Concat(samples.English.Good, samples.English.Poor), func(s script) bool { return s.ID == "" })
}

// schedule spreads a release's chats over its time, and the poor ones evenly
// among them, so that no day of so small a sample looks like a regression by chance.
func (r release) schedule(random *rand.Rand, now time.Time) []chat {
	chats := make([]chat, r.chats)
	slot := (r.from - r.until) / time.Duration(r.chats)
	for i := range chats {
		s := r.choose(random, int(float64(i+1)*poorShare) > int(float64(i)*poorShare))
		s.ID = fmt.Sprintf("chat-%010x", random.Int64N(1<<40))
		age := r.from - time.Duration((float64(i)+random.Float64())*float64(slot))
		chats[i] = newChat(s, random, now.Add(-age))
	}
	return chats
}

func (r release) choose(random *rand.Rand, poor bool) script {
	language, german := samples.English, random.Float64() < germanShare
	if german {
		language = samples.German
	}
	switch refund := random.Float64() < refundShare; {
	case poor:
		return pick(random, language.Poor)
	case refund && german && random.Float64() < r.brokenShare:
		return pick(random, samples.BrokenRefund)
	case refund:
		return pick(random, language.Refund)
	}
	return pick(random, language.Good)
}

func newChat(s script, random *rand.Rand, start time.Time) chat {
	return chat{
		script: s,
		user:   fmt.Sprintf("customer-%d", 1000+random.IntN(400)),
		start:  start,
		fill: strings.NewReplacer(
			"{order}", strconv.Itoa(40000+random.IntN(20000)),
			"{item}", pick(random, samples.Items),
			"{price}", strconv.Itoa(25+random.IntN(200)),
			"{day}", pick(random, []string{"Tuesday", "Wednesday", "Thursday", "Friday"}),
		).Replace,
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
