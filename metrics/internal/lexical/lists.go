package lexical

import (
	"embed"
	"io/fs"
	"path"
	"strings"
	"sync"
)

// There is a file for each language; lists/english.txt describes the format.
//
//go:embed lists/*.txt
var listFiles embed.FS

type listEntry struct{ language, pattern string }

var embeddedLists = sync.OnceValue(func() map[string][]listEntry {
	lists := map[string][]listEntry{}
	files, _ := fs.Glob(listFiles, "lists/*.txt") // the pattern is valid
	for _, file := range files {
		content, _ := listFiles.ReadFile(file) // it was just listed
		language, list := strings.TrimSuffix(path.Base(file), ".txt"), ""
		for line := range strings.Lines(string(content)) {
			switch line = strings.TrimSpace(line); {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				list = strings.Trim(line, "[]")
			default:
				for pattern := range strings.SplitSeq(line, ",") {
					lists[list] = append(lists[list], listEntry{language, strings.TrimSpace(pattern)})
				}
			}
		}
	}
	return lists
})

// fileOf names the file that has a language's lists.
func fileOf(language string) string {
	if _, err := fs.Stat(listFiles, "lists/"+language+".txt"); err != nil {
		return others
	}
	return language
}

// expand returns every phrase that a pattern stands for.
func expand(pattern string) []phrase {
	before, rest, hasChoice := strings.Cut(pattern, "(")
	if !hasChoice {
		var words []string
		for run := range strings.SplitSeq(pattern, gap) {
			words = append(append(words, gap), foldedWords(run)...)
		}
		return []phrase{{
			words:  words[1:],
			opens:  strings.HasPrefix(pattern, "^"),
			closes: strings.HasSuffix(pattern, "$"),
		}}
	}
	choices, after, _ := strings.Cut(rest, ")")
	var phrases []phrase
	for choice := range strings.SplitSeq(choices, "|") {
		phrases = append(phrases, expand(before+choice+after)...)
	}
	return phrases
}
