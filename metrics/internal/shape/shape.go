// Package shape describes a judge's answer once, and derives from that both
// the JSON Schema to send and the check of what comes back. Servers enforce
// schemas only in part, so the check trusts none of it.
package shape

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Shape is what a JSON value must look like.
type Shape interface {
	// Schema returns the JSON Schema. If listed, a range of real numbers becomes
	// a list of steps, since servers that ignore its bounds do enforce a list.
	Schema(listed bool) string
	Check(gjson.Result) error
}

// Text is a string. Its value is the length asked for; a longer one is accepted.
type Text int

func (t Text) Schema(bool) string { return fmt.Sprintf(`{"type":"string","maxLength":%d}`, t) }

func (Text) Check(v gjson.Result) error { return expect(v, v.Type == gjson.String, "text") }

// Word is one of the listed strings, exactly.
type Word []string

func (w Word) Schema(bool) string { return `{"type":"string","enum":` + encode(w) + `}` }

func (w Word) Check(v gjson.Result) error {
	return expect(v, v.Type == gjson.String && slices.Contains(w, v.Str), strings.Join(w, " or "))
}

// Boolean is true or false.
type Boolean struct{}

func (Boolean) Schema(bool) string { return `{"type":"boolean"}` }

func (Boolean) Check(v gjson.Result) error { return expect(v, v.IsBool(), "true or false") }

// Among is one of the listed integers, which ascend.
type Among []int

func (a Among) Schema(bool) string {
	if first, last := a[0], a[len(a)-1]; last-first+1 == len(a) {
		return fmt.Sprintf(`{"type":"integer","minimum":%d,"maximum":%d}`, first, last)
	}
	return `{"type":"integer","enum":` + encode(a) + `}`
}

func (a Among) Check(v gjson.Result) error {
	ok := v.Type == gjson.Number && v.Num == math.Trunc(v.Num) && slices.Contains(a, int(v.Num))
	return expect(v, ok, "one of the numbers shown")
}

// Number lies between Min and Max.
type Number struct {
	Min, Max float64
	Whole    bool
	// Steps is how many equal parts a listed schema cuts a real range into.
	Steps int
}

func (n Number) Schema(listed bool) string {
	if n.Whole {
		return fmt.Sprintf(`{"type":"integer","minimum":%v,"maximum":%v}`, n.Min, n.Max)
	}
	if !listed {
		return fmt.Sprintf(`{"type":"number","minimum":%v,"maximum":%v}`, n.Min, n.Max)
	}
	steps := make([]float64, 0, n.Steps+1)
	for i := range n.Steps {
		steps = append(steps, n.Min+(n.Max-n.Min)*float64(i)/float64(n.Steps))
	}
	return `{"type":"number","enum":` + encode(append(steps, n.Max)) + `}`
}

func (n Number) Check(v gjson.Result) error {
	ok := v.Type == gjson.Number && v.Num >= n.Min && v.Num <= n.Max && (!n.Whole || v.Num == math.Trunc(v.Num))
	return expect(v, ok, n.String())
}

func (n Number) String() string {
	if n.Whole {
		return fmt.Sprintf("a whole number from %v to %v", n.Min, n.Max)
	}
	return fmt.Sprintf("a number from %v to %v", n.Min, n.Max)
}

// List holds from Min to Max values of one shape.
type List struct {
	Of       Shape
	Min, Max int
}

func (l List) Schema(listed bool) string {
	return fmt.Sprintf(`{"type":"array","items":%s,"minItems":%d,"maxItems":%d}`, l.Of.Schema(listed), l.Min, l.Max)
}

func (l List) Check(v gjson.Result) error {
	items := v.Array()
	if !v.IsArray() || len(items) < l.Min || len(items) > l.Max {
		return expect(v, false, fmt.Sprintf("a list of %d to %d items", l.Min, l.Max))
	}
	for i, item := range items {
		if err := l.Of.Check(item); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

// Object has each of its fields once. Models write them in this order, so
// evidence and reasons go before the decision that rests on them.
type Object []Field

// Field is one property of an Object.
type Field struct {
	Name  string
	Shape Shape
}

// With returns o and one more field.
func (o Object) With(name string, s Shape) Object { return append(slices.Clip(o), Field{name, s}) }

func (o Object) Schema(listed bool) string {
	names, properties := make([]string, len(o)), make([]string, len(o))
	for i, f := range o {
		names[i], properties[i] = f.Name, encode(f.Name)+":"+f.Shape.Schema(listed)
	}
	return `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":` + encode(names) + `,"additionalProperties":false}`
}

// Check lets a stray remark pass, but not a stray object: that is a verdict on something not asked about.
func (o Object) Check(v gjson.Result) error {
	if !v.IsObject() {
		return expect(v, false, "an object")
	}
	found := map[string]gjson.Result{}
	for key, value := range v.ForEach {
		if _, repeated := found[key.Str]; repeated {
			return fmt.Errorf("%.40q is repeated", key.Str)
		}
		if value.IsObject() && !slices.ContainsFunc(o, func(f Field) bool { return f.Name == key.Str }) {
			return fmt.Errorf("%.40q was not asked for", key.Str)
		}
		found[key.Str] = value
	}
	for _, f := range o {
		value, ok := found[f.Name]
		if !ok {
			return fmt.Errorf("%s is missing", f.Name)
		}
		if err := f.Shape.Check(value); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return nil
}

func expect(v gjson.Result, ok bool, what string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("must be %s, not %.40s", what, v.Raw)
}

func encode(v any) string {
	data, _ := json.Marshal(v) // only strings and finite numbers come here
	return string(data)
}
