package pack

import (
	"bytes"
	"errors"
	"fmt"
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

// shelf stands for the database.
type shelf struct {
	Memory
	literals map[ID][]byte
	scopes   map[ID]string
	bytes    int
}

func newShelf() *shelf { return &shelf{literals: map[ID][]byte{}, scopes: map[ID]string{}} }

func (s *shelf) put(t *testing.T, scope string, key int64, content []byte) *Body {
	t.Helper()
	batch := s.Begin()
	packed := batch.Pack(scope, key, content)
	for _, text := range append(batch.Texts, Text{packed, scope}) {
		stored := text.Bytes()
		read, err := Parse(text.ID, text.Uses, stored)
		if err != nil {
			t.Fatal(err)
		}
		s.literals[text.ID], s.scopes[text.ID], s.bytes, packed = read.Literals, scope, s.bytes+len(stored), read
	}
	batch.Stored()
	return packed
}

func (s *shelf) expect(t *testing.T, body *Body, want []byte) {
	t.Helper()
	if got, err := body.Content(s.literals); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("body %d came back as %d bytes of %d: %v", body.ID, len(got), len(want), err)
	}
}

func TestBodiesComeBackWholeAndKeepTheRulesOfErasure(t *testing.T) {
	random, s := rand.New(rand.NewPCG(7, 7)), newShelf()
	parts := [][]byte{nil, bytes.Repeat([]byte("x"), 5000), bytes.Repeat([]byte("ab"), 900)}
	for range 40 {
		parts = append(parts, noise(random, random.IntN(1500)))
	}
	var bodies []*Body
	var contents [][]byte
	for range 1500 {
		var content []byte
		for range random.IntN(8) {
			part := parts[random.IntN(len(parts))]
			content = append(append(content, part[random.IntN(2)*len(part)/3:]...), noise(random, random.IntN(20))...)
		}
		scope := fmt.Sprint(random.IntN(2))
		body := s.put(t, scope, random.Int64N(2)*random.Int64N(9), content)
		s.expect(t, body, content)
		for _, id := range body.Sources() {
			if s.scopes[id] != scope {
				t.Fatal("a body copies from another scope")
			}
			if shared := slices.Contains(body.Uses, id); shared && !bytes.Contains(content, s.literals[id]) || !shared && ChainEnd(id) != ChainEnd(body.ID) {
				t.Fatal("a body uses part of a shared text, or another chain")
			}
		}
		bodies, contents = append(bodies, body), append(contents, content)
	}

	gone := map[ID][]byte{}
	for i := 0; i < len(bodies); i += 3 {
		gone[bodies[i].ID] = bodies[i].Literals
		delete(s.literals, bodies[i].ID)
	}
	for i, body := range bodies {
		if i%3 != 0 {
			body.TakeIn(gone)
			s.literals[body.ID] = body.Literals
			s.expect(t, body, contents[i])
		}
	}
}

func TestAHistoryAndAPromptAreStoredAboutOnce(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 1)), newShelf()
	prompt, distinct := noise(random, 8000), 8000
	for conversation := range int64(50) {
		sent := slices.Clone(prompt)
		for range 10 {
			sent, distinct = append(sent, noise(random, 500)...), distinct+500
			s.put(t, "p", conversation, sent)
		}
	}
	if s.bytes > distinct {
		t.Errorf("%d bytes are stored for %d distinct ones", s.bytes, distinct)
	}
}

func TestNothingIsCopiedFromWhatWasNotStoredOrIsForgotten(t *testing.T) {
	s, content := newShelf(), noise(rand.New(rand.NewPCG(2, 2)), 3000)
	s.Begin().Pack("p", 1, content)
	first := s.put(t, "p", 1, content)
	second := s.put(t, "p", 1, content)
	s.Forget(first.ID)
	if third := s.put(t, "p", 1, content); len(first.Sources()) > 0 || len(second.Sources()) != 1 || len(third.Sources()) > 0 {
		t.Errorf("sources: %v, %v, %v", first.Sources(), second.Sources(), third.Sources())
	}
	s.literals[first.ID] = bytes.ToUpper(content)
	if _, err := second.Content(s.literals); !errors.Is(err, ErrDamaged) {
		t.Errorf("a wrong source gave %v", err)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	random, s := rand.New(rand.NewPCG(3, 3)), newShelf()
	for key := range int64(2 * memoryBytes / 100_000) {
		s.Begin().Pack("p", key, noise(random, 100_000))
	}
	content := noise(random, maxLiterals+1000)
	s.expect(t, s.put(t, "p", 1, content), content)
	if s.Memory.bytes > memoryBytes || len(s.chains) > len(s.sources) || len(s.byID) != len(s.sources) {
		t.Errorf("%d bytes, %d chains and %d ids for %d sources", s.Memory.bytes, len(s.chains), len(s.byID), len(s.sources))
	}
}
