package pages

import (
	"fmt"
	"testing"
)

func TestPassage(t *testing.T) {
	for _, c := range []struct {
		got  passage
		want string
	}{
		{newPassage("one two three", 99, quote{"one two", "passed", 0}, quote{"two th", "failed", 0}), "{[{one  passed} {two failed} { th failed} {ree }] 0}"},
		{newPassage("one", 99, quote{"absent", "failed", 0}, quote{"", "failed", 0}), "{[{one }] 0}"},
		{newPassage("日本語", 4), "{[{日 }] 2}"},
		{newPassage("a late quote here", 2, quote{"quote", "failed", 0}), "{[{a late  } {quote failed}] 5}"},
		{newPassage("Ärger (1+1)", 99, newPhrase("äRGER (1+").in("Ärger (1+1)")...), "{[{Ärger (1+ found} {1) }] 0}"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAScoreNeverRoundsOntoItsThreshold(t *testing.T) {
	for pair, want := range map[[2]float64]string{
		{0.796, 0.8}: "0.796", {0.79996, 0.8}: "0.79996", {0.8, 0.8}: "0.80", {0.804, 0.8}: "0.804", {0.5, 0.8}: "0.50", {0.795, 0.795}: "0.795", {999.6, 1000}: "999.600",
	} {
		if got := numberBeside(&pair[0], &pair[1]); got != want {
			t.Errorf("%v is %s, want %s", pair, got, want)
		}
	}
}

func TestPercentHidesNoFailure(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 1e-5: "<0.1%", 0.004: "0.4%", 0.5: "50%", 0.996: "99.6%", 0.99999: ">99.9%", 1: "100%"} {
		if got := percent(&share); got != want {
			t.Errorf("%v is %s, want %s", share, got, want)
		}
	}
}
