package dialect

import (
	"os"
	"strings"
	"testing"
)

func TestEveryDialectIsCompleteAndDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/producers.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range All() {
		if d.ContentAdvice == "" || d.IDAdvice == "" || d.Kind == nil || d.Read == nil || d.UsageOnAnySpan && d.Usage == nil {
			t.Errorf("%s lacks advice or a reader", d.Name)
		}
		if !strings.Contains(string(page), "`"+d.Name+"`") {
			t.Errorf("docs/reference/producers.md does not list %s", d.Name)
		}
	}
}
