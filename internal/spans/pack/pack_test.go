package pack

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(random *rand.Rand, n int) []byte {
	text := make([]byte, n)
	for i := range text {
		text[i] = byte('a' + random.IntN(26))
	}
	return text
}

// table stands for the database.
type table struct {
	Memory
	rows  map[ID]row
	bytes int
}

type row struct {
	scope  string
	uses   []ID
	stored []byte
}

func newTable() *table { return &table{rows: map[ID]row{}} }

func (d *table) put(scope string, key int64, content []byte) *Body {
	batch := d.Begin()
	packed := batch.Pack(scope, key, content)
	for _, text := range append(batch.Texts, Text{Body: packed}) {
		d.rows[text.ID] = row{scope, text.Uses, text.Bytes()}
		d.bytes += len(d.rows[text.ID].stored)
	}
	batch.End(true)
	return packed
}

// shelf reads as another process would, and counts the queries that it took.
func (d *table) shelf(ids ...ID) (s *Shelf, queries int) {
	s = NewShelf(new(Memory))
	_ = s.Fill(ids, func(lacking []ID) error {
		queries++
		for _, id := range lacking {
			if r, ok := d.rows[id]; ok {
				s.Put(id, r.uses, r.stored)
			}
		}
		return nil
	})
	return s, queries
}

func (d *table) expect(t *testing.T, id ID, want []byte) {
	t.Helper()
	s, queries := d.shelf(id)
	if got, err := s.Content(id); err != nil || !bytes.Equal(got, want) || queries > 4 {
		t.Fatalf("body %d came back as %d bytes of %d, in %d queries: %v", id, len(got), len(want), queries, err)
	}
}

func (d *table) remove(gone map[ID]bool) {
	ids := slices.Collect(maps.Keys(d.rows))
	s, _ := d.shelf(ids...)
	for _, id := range ids {
		if gone[id] {
			delete(d.rows, id)
		} else if stored := s.Without(id, gone); stored != nil {
			d.rows[id] = row{d.rows[id].scope, d.rows[id].uses, stored}
		}
	}
}

func sourcesOf(b *Body) (ids []ID) {
	for step := range b.steps {
		if id := b.sourceOf(step); id != b.ID && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func TestBodiesComeBackWholeAndKeepTheRulesOfErasure(t *testing.T) {
	random, s := rand.New(rand.NewPCG(7, 7)), newTable()
	parts := [][]byte{nil, bytes.Repeat([]byte("x"), 5000), bytes.Repeat([]byte("ab"), 900)}
	for range 40 {
		parts = append(parts, noise(random, random.IntN(3000)))
	}
	var bodies []*Body
	var contents [][]byte
	for range 700 {
		var content []byte
		for range random.IntN(8) {
			part := parts[random.IntN(len(parts))]
			content = append(append(content, part[random.IntN(2)*len(part)/3:]...), noise(random, random.IntN(20))...)
		}
		scope := fmt.Sprint(random.IntN(2))
		body := s.put(scope, random.Int64N(2)*random.Int64N(9), content)
		s.expect(t, body.ID, content)
		for _, id := range sourcesOf(body) {
			if s.rows[id].scope != scope {
				t.Fatal("a body copies from another scope")
			}
			if shared := slices.Contains(body.Uses, id); shared && !bytes.Contains(content, s.formOf(id).literals) || !shared && ChainEnd(id) != ChainEnd(body.ID) {
				t.Fatal("a body uses part of a shared text, or another chain")
			}
		}
		bodies, contents = append(bodies, body), append(contents, content)
	}

	// The second removal meets bodies that the first has rewritten.
	for round := range 2 {
		gone := map[ID]bool{}
		for i := round; i < len(bodies); i += 3 {
			gone[bodies[i].ID] = true
		}
		s.remove(gone)
		for i, body := range bodies {
			if i%3 > round {
				s.expect(t, body.ID, contents[i])
			}
		}
	}
}

func TestABodyPackedDuringARemovalStillReads(t *testing.T) {
	random, s := rand.New(rand.NewPCG(4, 4)), newTable()
	first, second := noise(random, 900), noise(random, 900)
	a := s.put("p", 1, first)
	s.put("p", 1, slices.Concat(first, second))
	// Another process removes the first, and this one learns only that it is gone.
	s.remove(map[ID]bool{a.ID: true})
	s.Forget(a.ID)
	s.expect(t, s.put("p", 1, slices.Concat(second, first)).ID, slices.Concat(second, first))
}

func TestShortRepeatsAreLeftToTheDictionary(t *testing.T) {
	random, s := rand.New(rand.NewPCG(5, 5)), newTable()
	pieces := slices.Collect(slices.Chunk(noise(random, 2000), 20))
	first := s.put("p", 1, slices.Concat(pieces...))
	slices.Reverse(pieces)
	if second := s.put("p", 1, slices.Concat(pieces...)); 3*len(second.Bytes()) > len(first.Bytes()) {
		t.Errorf("the same pieces took %d bytes, and then %d", len(first.Bytes()), len(second.Bytes()))
	}
}

func TestAHistoryAndAPromptAreStoredAboutOnce(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 1)), newTable()
	prompt, distinct := noise(random, 8000), 8000
	for conversation := range int64(50) {
		sent := slices.Clone(prompt)
		for range 10 {
			sent, distinct = append(sent, noise(random, 500)...), distinct+500
			s.put("p", conversation, sent)
		}
	}
	if s.bytes > distinct {
		t.Errorf("%d bytes are stored for %d distinct ones", s.bytes, distinct)
	}
}

func TestNothingIsCopiedFromWhatWasNotStoredOrIsForgotten(t *testing.T) {
	s, content := newTable(), noise(rand.New(rand.NewPCG(2, 2)), 3000)
	failed := s.Begin()
	failed.Pack("p", 1, content)
	failed.End(false)
	first := s.put("p", 1, content)
	second := s.put("p", 1, content)
	s.Forget(first.ID)
	third := s.put("p", 1, content)
	if len(sourcesOf(first)) > 0 || first.context != 0 || len(sourcesOf(second)) != 1 || len(sourcesOf(third)) > 0 || third.context.with(first.ID) == third.context {
		t.Errorf("sources: %v, %v, %v; contexts: %b, %b", sourcesOf(first), sourcesOf(second), sourcesOf(third), first.context, third.context)
	}
	for name, stored := range map[string][]byte{"wrong": Whole(first.ID, slices.Concat(content[1:], content)).Bytes(), "broken": []byte("junk"), "missing": nil} {
		s.rows[first.ID] = row{stored: stored}
		shelf, _ := s.shelf(second.ID)
		if _, err := shelf.Content(second.ID); !errors.Is(err, ErrDamaged) {
			t.Errorf("a %s source gave %v", name, err)
		}
	}
}

// Another process may have removed a body that this one remembers.
func TestARewrittenBodyDependsOnNothingThatIsOnlyInMemory(t *testing.T) {
	random, d := rand.New(rand.NewPCG(7, 7)), newTable()
	common := noise(random, 20) // too short to be copied, so only a dictionary has it
	first := d.put("p", 1, slices.Concat(common, noise(random, 100)))
	long := d.put("p", 1, noise(random, dictionaryBytes))
	d.remove(map[ID]bool{first.ID: true})
	content := slices.Concat(noise(random, 100), common)
	last := d.put("p", 1, content)

	s := NewShelf(&d.Memory)
	s.Put(last.ID, nil, d.rows[last.ID].stored)
	d.rows = map[ID]row{last.ID: {stored: s.Without(last.ID, map[ID]bool{long.ID: true})}}
	d.expect(t, last.ID, content)
}

func TestMemoryIsBounded(t *testing.T) {
	random, s := rand.New(rand.NewPCG(3, 3)), newTable()
	for key := range int64(2 * memoryBytes / 100_000) {
		s.Begin().Pack("p", key, noise(random, 100_000))
	}
	content := noise(random, maxLiterals+1000)
	s.expect(t, s.put("p", 1, content).ID, content)
	if s.Memory.bytes > memoryBytes || len(s.chains) > len(s.sources) || len(s.byID) != len(s.sources) {
		t.Errorf("%d bytes, %d chains and %d ids for %d sources", s.Memory.bytes, len(s.chains), len(s.byID), len(s.sources))
	}
}

func TestOnlyTheLaterOfTwoBatchesWaitsForTheOther(t *testing.T) {
	random, s := rand.New(rand.NewPCG(6, 6)), newTable()
	one, two := noise(random, 3000), noise(random, 3000)
	earlier, later := s.Begin(), s.Begin()
	first := earlier.Pack("p", 1, one)
	later.Pack("p", 1, slices.Concat(one, two))
	earlier.Pack("p", 1, two)
	if !later.Needs[first.ID] || !later.After[earlier.ended] || len(earlier.Needs)+len(earlier.After) > 0 {
		t.Errorf("the earlier needs %v, and the later %v", earlier.Needs, later.Needs)
	}
}

// Users' databases hold such rows.
func TestTheStoredFormStaysReadable(t *testing.T) {
	if checksum([]byte(vocabulary)) != 2928596669 {
		t.Error("the vocabulary has changed")
	}
	d, content := newTable(), "llm.input_messages.0.message.content: "+string(noise(rand.New(rand.NewPCG(8, 8)), 200))
	for id, digits := range map[ID]string{
		512: "008ccc594104310c00d0d94f5ca00337dda6c724edf64ad2c30142401e1ab0b006decfeff7c7e3ef715dd73bced7e73372390bb4b65c65a8" +
			"6aeacf7603b5b6ca7ed5e9add22dbb8c1b9b738105c5e43865bb7bb88271539a14f7808adda653471e114a6cce06c33d5988ec47c0b839b6" +
			"43d0d99b20395a12f09c1d35ce900cbb0c2ab4f2f164faea2f0a662f441752404db56765c44ddcaab85e155420f8d9d2447b0a2f2dff0300",
		513: "01da28b3f105133b0303d8eb0c8ee9899979560a800100",
	} {
		stored, _ := hex.DecodeString(digits)
		d.rows[id] = row{stored: stored}
	}
	d.expect(t, 512, []byte(content))
	d.expect(t, 513, []byte("Again: "+content))
}
