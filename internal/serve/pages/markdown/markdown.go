// Package markdown renders a reply as its user saw it, without letting it load or run anything.
package markdown

import (
	"bytes"
	"html/template"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Nesting and tables can cost the square of a text's length, so a text past these limits stays plain.
const (
	mostBytes   = 64 << 10
	mostMarks   = 4000
	mostNesting = 40
	mostCells   = 50_000
)

// The parsers are CommonMark's less those of HTML, which thus stays text.
var converter = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewEmphasisParser(), 500)),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.Strikethrough),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

var sanitiser = func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements(strings.Fields("p br hr h3 h4 h5 h6 em strong del code pre blockquote ul ol li table thead tbody tr th td")...)
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("th", "td")
	p.AllowAttrs("href").OnElements("a")
	return p.AllowURLSchemes("http", "https", "mailto").RequireNoReferrerOnLinks(true).RequireNoFollowOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)
}()

// Render returns nothing for a text that is only paragraphs, or too intricate.
func Render(reply string) template.HTML {
	if tooIntricate(reply) {
		return ""
	}
	source := []byte(reply)
	document := converter.Parser().Parse(text.NewReader(source))
	var rendered bytes.Buffer
	if !adapt(document) || converter.Renderer().Render(&rendered, source, document) != nil {
		return ""
	}
	return template.HTML(sanitiser.SanitizeBytes(rendered.Bytes()))
}

func tooIntricate(reply string) bool {
	if len(reply) > mostBytes || strings.Count(reply, "[")+strings.Count(reply, "*")+strings.Count(reply, "_")+strings.Count(reply, "~") > mostMarks {
		return true
	}
	lines := strings.Count(reply, "\n") + 1
	for line := range strings.Lines(reply) {
		opening := line[:len(line)-len(strings.TrimLeft(line, ">-+*.)0123456789 \t"))]
		if strings.Count(line, "|")*lines > mostCells || strings.Count(opening, ">")+len(strings.Fields(opening)) > mostNesting {
			return true
		}
	}
	return false
}

// adapt puts headings below the page's own and makes links of images. It says whether there is any markup.
func adapt(document ast.Node) (marked bool) {
	var images []*ast.Image
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := node.(type) {
		case *ast.Document, *ast.Paragraph, *ast.Text:
			return ast.WalkContinue, nil
		case *ast.Heading:
			if entering {
				n.Level = min(n.Level+2, 6)
			}
		case *ast.Image:
			if entering {
				images = append(images, n)
			}
		}
		marked = true
		return ast.WalkContinue, nil
	})
	for _, image := range images {
		link := ast.NewLink()
		link.Destination = image.Destination
		link.AppendChild(link, ast.NewString([]byte("[image: ")))
		for image.HasChildren() {
			link.AppendChild(link, image.FirstChild())
		}
		link.AppendChild(link, ast.NewString([]byte("]")))
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
	return marked
}
