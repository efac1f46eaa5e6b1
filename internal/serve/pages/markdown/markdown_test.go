package markdown_test

import (
	"strings"
	"testing"

	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/markdown"
)

func TestRender(t *testing.T) {
	for source, want := range map[string]string{
		"Plain words.\n\n<b>More</b>, a_b_c.":   "",
		"# Steps\n3. **Pay**":                   `<h3>Steps</h3><ol start="3"><li><strong>Pay</strong></li></ol>`,
		"*a* <img src=x onerror=alert(1)>":      `<p><em>a</em> &lt;img src=x onerror=alert(1)&gt;</p>`,
		"![map](https://maps.example/a.png)":    `<p><a href="https://maps.example/a.png" rel="nofollow noreferrer noopener" target="_blank">[image: map]</a></p>`,
		"[a](javascript:alert(1)) [b](/labels)": `<p>a b</p>`,
		strings.Repeat(">", 5000) + " deep":     "",
		strings.Repeat("|a", 3000) + "\n" + strings.Repeat("|-", 3000) + strings.Repeat("\nx", 3000): "",
	} {
		if got := strings.ReplaceAll(string(markdown.Render(source)), "\n", ""); got != want {
			t.Errorf("%.60q\n got %.200s\nwant %s", source, got, want)
		}
	}
}
