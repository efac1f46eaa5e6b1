package step

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/literal"
)

// Under gathers the attributes whose names begin with prefix into an object.
func (s Span) Under(prefix string) literal.Value {
	count := 0
	for key := range s.Attributes().All() {
		if strings.HasPrefix(key, prefix) {
			count++
		}
	}
	if count == 0 {
		return literal.Value{}
	}
	members := make([]literal.Value, 0, count)
	for key, value := range s.Attributes().All() {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			member := literal.From(value)
			member.Key = name
			members = append(members, member)
		}
	}
	return literal.Value{Kind: literal.Object, Items: members}
}

// Numbered regroups the attributes named prefix + "N.rest" into one object for
// each N, with members named rest, in numeric order.
func (s Span) Numbered(prefix string) []literal.Value { return regroup(s.Under(prefix).Items) }

// Numbered is Span.Numbered for the members of an object.
func Numbered(flat literal.Value, prefix string) []literal.Value {
	var members []literal.Value
	for i := range flat.Items {
		if rest, ok := strings.CutPrefix(flat.Items[i].Key, prefix); ok {
			members = append(members, flat.Items[i])
			members[len(members)-1].Key = rest
		}
	}
	return regroup(members)
}

// regroup works in place, since a flattened history is most of a span.
func regroup(members []literal.Value) []literal.Value {
	members = slices.DeleteFunc(members, func(member literal.Value) bool { return numberOf(member.Key) == "" })
	byNumber := func(a, b literal.Value) int {
		x, y := numberOf(a.Key), numberOf(b.Key)
		return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
	}
	if !slices.IsSortedFunc(members, byNumber) {
		slices.SortStableFunc(members, byNumber)
	}
	objects := make([]literal.Value, 0, (len(members)+1)/2)
	for len(members) > 0 {
		number, size := numberOf(members[0].Key), 0
		for ; size < len(members) && numberOf(members[size].Key) == number; size++ {
			members[size].Key = strings.TrimPrefix(members[size].Key[len(number):], ".")
		}
		objects = append(objects, literal.Value{Kind: literal.Object, Items: members[:size:size]})
		members = members[size:]
	}
	return objects
}

// numberOf returns the digits that a name begins with.
func numberOf(name string) string {
	end := 0
	for end < len(name) && '0' <= name[end] && name[end] <= '9' {
		end++
	}
	return name[:end]
}
