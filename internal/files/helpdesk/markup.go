package helpdesk

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

var (
	wrapped    = regexp.MustCompile(`(?i)^<(?:p|div|h\d|ul|ol|blockquote)[\s>]`)
	blockTag   = regexp.MustCompile(`^(?:p|div|h\d|li|tr|br|blockquote|pre)$`)
	lineBreaks = regexp.MustCompile(`\s*\n\s*`)
)

// allHTML tells an export of HTML bodies from one in which somebody pasted HTML.
func allHTML(threads []*thread) bool {
	for _, t := range threads {
		for _, m := range t.rows {
			if m.text != attachmentText && !wrapped.MatchString(m.text) {
				return false
			}
		}
	}
	return true
}

// withoutMarkup returns the text that a reader of the HTML saw.
func withoutMarkup(body string) string {
	var text strings.Builder
	tokens, hidden := html.NewTokenizer(strings.NewReader(body)), false
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		switch {
		case token.Type == html.TextToken && !hidden:
			text.WriteString(token.Data)
		case token.Type == html.TextToken, token.Type == html.CommentToken:
		case token.Data == "img":
			text.WriteString("[image]")
		case token.Data == "td":
			text.WriteString(" ")
		case blockTag.MatchString(token.Data):
			text.WriteString("\n")
		}
		hidden = token.Type == html.StartTagToken && (token.Data == "style" || token.Data == "script")
	}
	return strings.TrimSpace(lineBreaks.ReplaceAllString(text.String(), "\n"))
}
