package redact

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
)

// Pattern is a user's own kind of data.
type Pattern struct {
	name       string
	expression *regexp.Regexp
	// needs is in every match. Most texts lack it, and looking is far quicker than matching.
	needs string
}

var patternName = regexp.MustCompile(`^[A-Za-z]\w*$`)

// NewPattern compiles a pattern. If it has a group named value, only that is replaced.
func NewPattern(name, expression string) (Pattern, error) {
	if !patternName.MatchString(name) {
		return Pattern{}, errors.New("a pattern's name must be letters, digits and underscores, since placeholders show it")
	}
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return Pattern{}, err
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return Pattern{}, err
	}
	if compiled.MatchString("") {
		return Pattern{}, errors.New("must not match empty text")
	}
	return Pattern{name, compiled, longestLiteral(parsed)}, nil
}

func longestLiteral(e *syntax.Regexp) (longest string) {
	switch {
	case e.Op == syntax.OpLiteral && (e.Flags&syntax.FoldCase == 0):
		return string(e.Rune)
	case e.Op == syntax.OpConcat, e.Op == syntax.OpCapture, e.Op == syntax.OpPlus, e.Op == syntax.OpRepeat && e.Min > 0:
		for _, part := range e.Sub {
			if literal := longestLiteral(part); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

func (s *scan) custom() {
	for _, p := range s.patterns {
		if !strings.Contains(s.text, p.needs) {
			continue
		}
		group := max(p.expression.SubexpIndex("value"), 0)
		for _, match := range p.expression.FindAllStringSubmatchIndex(s.text, -1) {
			if start, end := match[2*group], match[2*group+1]; start < end {
				s.replace(start, end, p.name, s.text[start:end])
			}
		}
	}
}
