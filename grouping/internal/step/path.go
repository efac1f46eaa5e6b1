package step

import (
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// LookupPath is Lookup for names that may go on into an attribute's JSON, such
// as app.body.messages.-1.text. A number picks an item, from the end if negative,
// and may also be written as messages[-1].
func LookupPath(attributes pcommon.Map, paths ...string) literal.Value {
	for _, path := range paths {
		if v := Lookup(attributes, path); v.Exists() {
			return v
		}
		path = brackets.Replace(path)
		for dot := strings.LastIndexByte(path, '.'); dot > 0; dot = strings.LastIndexByte(path[:dot], '.') {
			if v := within(Lookup(attributes, path[:dot]), path[dot+1:]); v.Exists() {
				return v
			}
		}
	}
	return literal.Value{}
}

// At returns the value at the first of the paths that leads to one.
func (s Span) At(paths ...string) literal.Value { return LookupPath(s.Attributes(), paths...) }

var brackets = strings.NewReplacer("[", ".", "]", "")

// within follows a path into v. A member's name may itself have dots.
func within(v literal.Value, path string) literal.Value {
	v = v.Constructed()
	for end := len(path); end > 0 && len(v.Items) > 0; end = strings.LastIndexByte(path[:end], '.') {
		next := v.Get(path[:end])
		if i, err := strconv.Atoi(path[:end]); err == nil && v.Kind == literal.Array && -len(v.Items) <= i && i < len(v.Items) {
			next = v.Items[(i+len(v.Items))%len(v.Items)]
		}
		if end < len(path) {
			next = within(next, path[end+1:])
		}
		if next.Exists() {
			return next
		}
	}
	return literal.Value{}
}
