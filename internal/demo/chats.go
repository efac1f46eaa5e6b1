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
	Good, Poor   []script
}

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
	poorShare   float64
	slowness    float64
}

const day = 24 * time.Hour

// The second release is the regression. Its chats stop early enough that the
// longest still ends in the past.
var releases = []release{
	{version: "1.4.0", from: 7 * day, until: 3 * day, chats: 168, poorShare: 0.08, slowness: 1},
	{version: "1.5.0", from: 3 * day, until: time.Hour, chats: 126, poorShare: 0.45, slowness: 1.5},
}

var samples = func() (l library) {
	if err := yaml.Load(chatsFile, &l, yaml.WithKnownFields()); err != nil {
		panic(fmt.Sprintf("chats.yaml: %v", err))
	}
	for i := range l.Poor {
		l.Poor[i].poor = true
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
	return slices.DeleteFunc(slices.Concat(samples.Good, samples.Poor), func(s script) bool { return s.ID == "" })
}

// schedule spreads a release's chats over its time, and the poor ones evenly
// among them, so that no day of so small a sample looks like a regression by chance.
func (r release) schedule(random *rand.Rand, now time.Time) []chat {
	chats := make([]chat, r.chats)
	slot := (r.from - r.until) / time.Duration(r.chats)
	for i := range chats {
		scripts := samples.Good
		if int(float64(i+1)*r.poorShare) > int(float64(i)*r.poorShare) {
			scripts = samples.Poor
		}
		s := pick(random, scripts)
		s.ID = fmt.Sprintf("chat-%010x", random.Int64N(1<<40))
		age := r.from - time.Duration((float64(i)+random.Float64())*float64(slot))
		chats[i] = newChat(s, random, now.Add(-age))
	}
	return chats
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
