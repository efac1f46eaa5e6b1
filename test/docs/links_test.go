// Package docs checks the repository's Markdown.
package docs

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var repository = os.DirFS("../..")

func TestLinksResolve(t *testing.T) {
	for _, fault := range brokenLinks(repository, readPages(t, repository)) {
		t.Error(fault)
	}
}

func TestIndexLinksToEveryPage(t *testing.T) {
	const index = "docs/README.md"
	pages := readPages(t, repository)
	linked := map[string]bool{index: true}
	for _, link := range pages[index].links {
		linked[target(index, link)] = true
	}
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !linked[name] {
			t.Errorf("%s does not link to %s", index, name)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"docs/a.md": {Data: []byte("# The `eval.daily` view, now\n## Twice\n## Twice\n```sh\n# comment\n[code](gone)\n```\n")},
		"b.md": {Data: []byte(`[ok](docs/a.md#the-evaldaily-view-now) [ok](docs/a.md#twice-1) [ok](docs) [ok](https://example.com/gone)
[no](docs/a.md#comment) [no](#twice) ![no](gone.png)

| Table |
|---|
| [no](a.md) |`)},
	}
	want := []string{"b.md: #twice: no such heading", "b.md: a.md: no such file", "b.md: docs/a.md#comment: no such heading", "b.md: gone.png: no such file"}
	if got := brokenLinks(files, readPages(t, files)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

type page struct {
	anchors []string
	// Only the relative ones, pictures included.
	links []*url.URL
}

func brokenLinks(files fs.FS, pages map[string]page) (faults []string) {
	for name, p := range pages {
		for _, link := range p.links {
			file := target(name, link)
			if _, err := fs.Stat(files, file); err != nil {
				faults = append(faults, fmt.Sprintf("%s: %s: no such file", name, link))
			} else if to, ok := pages[file]; ok && link.Fragment != "" && !slices.Contains(to.anchors, link.Fragment) {
				faults = append(faults, fmt.Sprintf("%s: %s: no such heading", name, link))
			}
		}
	}
	slices.Sort(faults)
	return faults
}

func target(from string, link *url.URL) string {
	if link.Path == "" {
		return from
	}
	return path.Join(path.Dir(from), link.Path)
}

// These hold what was built or installed, and other people's pages with it.
var notOurs = regexp.MustCompile(`^(bin|dist)$|(^|/)(node_modules|\.[^/]+)$`)

func readPages(t *testing.T, files fs.FS) map[string]page {
	pages := map[string]page{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && notOurs.MatchString(name) {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		source, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		pages[name], err = parse(source)
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("read %d pages: %v", len(pages), err)
	}
	return pages
}

func parse(source []byte) (p page, err error) {
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	err = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			p.addAnchor(plain(node, source))
		case *ast.Link:
			return ast.WalkContinue, p.addLink(node.Destination)
		case *ast.Image:
			return ast.WalkContinue, p.addLink(node.Destination)
		}
		return ast.WalkContinue, nil
	})
	return p, err
}

func (p *page) addLink(destination []byte) error {
	link, err := url.Parse(string(destination))
	if err == nil && !link.IsAbs() {
		p.links = append(p.links, link)
	}
	return err
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading []byte) {
	base := strings.ReplaceAll(string(punctuation.ReplaceAll(bytes.ToLower(heading), nil)), " ", "-")
	anchor := base
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", base, n)
	}
	p.anchors = append(p.anchors, anchor)
}

func plain(node ast.Node, source []byte) (words []byte) {
	if leaf, ok := node.(*ast.Text); ok {
		return leaf.Value(source)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words = append(words, plain(child, source)...)
	}
	return words
}
