package step

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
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

// ListName returns what precedes the first number in a name such as prompt.0.role.
func ListName(name string) (list string, ok bool) {
	for i := 1; i < len(name); i++ {
		if name[i-1] != '.' {
			continue
		}
		if end := i + len(numberOf(name[i:])); end > i && (end == len(name) || name[end] == '.') {
			return name[:i-1], true
		}
	}
	return "", false
}

// Nested rebuilds the list that was flattened into the attributes under a name.
func (s Span) Nested(list string) literal.Value {
	return nest(slices.DeleteFunc(s.Under(list+".").Items, func(member literal.Value) bool { return numberOf(member.Key) == "" || member.Text == Redacted }), 0)
}

// nest builds a value from members whose keys are paths into it.
func nest(members []literal.Value, depth int) literal.Value {
	const deepest = 8
	if len(members) == 0 {
		return literal.Value{}
	}
	if members[0].Key == "" || depth == deepest {
		return members[0]
	}
	if numberOf(members[0].Key) != "" {
		list := literal.Value{Kind: literal.Array, Items: regroup(members)}
		for i, item := range list.Items {
			list.Items[i] = nest(item.Items, depth+1)
			list.Items[i].Key = ""
		}
		return list
	}
	var names []string
	groups := map[string][]literal.Value{}
	for _, member := range members {
		name, rest, _ := strings.Cut(member.Key, ".")
		if groups[name] == nil {
			names = append(names, name)
		}
		member.Key = rest
		groups[name] = append(groups[name], member)
	}
	object := literal.Value{Kind: literal.Object}
	for _, name := range names {
		member := nest(groups[name], depth+1)
		member.Key = name
		object.Items = append(object.Items, member)
	}
	// Some conventions name each item again, as in messages.0.message.role.
	if len(names) == 1 && depth > 0 && slices.Contains([]string{"message", "message_content", "tool_call", "document"}, names[0]) && object.Items[0].Kind == literal.Object {
		return object.Items[0]
	}
	return object
}
