//go:build figures

package topics

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/judge"
)

// labelled reads a file in $DATA, in which the middle of each id is the subject.
func labelled(t *testing.T, name string) (all []Conversation) {
	for record, err := range input.File(filepath.Join(os.Getenv("DATA"), name+".jsonl")) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, Of(record.Transcript.Batch()))
	}
	rand.New(rand.NewPCG(7, 7)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func subjectOf(c Conversation) string { return strings.Split(c.ID, "-")[1] }

func expectAgreement(t *testing.T, f Finder, name string, least float64) {
	all := labelled(t, name)
	placed := find(t, f, all)
	var subjects []string
	for _, c := range all {
		subjects = append(subjects, subjectOf(c))
	}
	got := adjustedMutualInformation(subjects, placed)
	t.Logf("%s: adjusted mutual information %.3f, with %d topics and other", name, got, len(distinct(placed))-1)
	if got < least {
		t.Errorf("want %.2f", least)
	}
}

func TestFiguresByWords(t *testing.T) {
	expectAgreement(t, Finder{}, "star", 0.82)
	expectAgreement(t, Finder{Count: 77}, "banking77", 0.47)
}

func TestFiguresOfARefit(t *testing.T) {
	for _, name := range []string{"star", "banking77"} {
		all := labelled(t, name)
		old := all[:len(all)*10/11]
		first := fitting{}.fit(old)
		second := fitting{earlier: first, lastNumber: len(first.Numbers)}.fit(slices.Concat(old, recent(all[len(old):])))
		before, kept := numbersOf(first, old), 0.0
		for i, after := range numbersOf(second, old) {
			if after == before[i] {
				kept += 1 / float64(len(old))
			}
		}
		if t.Logf("%s: %.1f%% keep their topic after 10%% more traffic", name, 100*kept); kept < 0.9 {
			t.Error("want 90%")
		}
	}
}

func TestFiguresOfANewSubject(t *testing.T) {
	all, bySubject := labelled(t, "star"), map[string][]Conversation{}
	for _, c := range all {
		bySubject[subjectOf(c)] = append(bySubject[subjectOf(c)], c)
	}
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		old := slices.DeleteFunc(slices.Clone(all), func(c Conversation) bool { return subjectOf(c) == subject })
		size := len(old) * 3 / 97
		if len(bySubject[subject]) < size {
			continue
		}
		added, first := recent(bySubject[subject][:size]), fitting{}.fit(old)
		second := fitting{earlier: first, lastNumber: len(first.Numbers)}.fit(slices.Concat(old, added))
		own, others, best := map[int]int{}, map[int]int{}, -1
		for _, number := range numbersOf(second, added) {
			if own[number]++; number > len(first.Numbers) && own[number] > own[best] {
				best = number
			}
		}
		for _, number := range numbersOf(second, old) {
			others[number]++
		}
		if t.Logf("%s: a new topic has %d of its %d, and %d others", subject, own[best], size, others[best]); 2*own[best] <= size || others[best] >= own[best] {
			t.Error("that is no topic of its own")
		}
	}
}

func TestEmbeddingsOfARealModel(t *testing.T) {
	embedder, err := judge.New(judge.Config{BaseURL: os.Getenv("EMBEDDINGS_URL"), Model: "all-MiniLM-L6-v2", Concurrency: 2})
	if err != nil {
		t.Fatal(err)
	}
	expectAgreement(t, Finder{Count: 77, Embedder: embedder}, "banking77", 0.70)
}
