package judgetest

import "github.com/tidwall/gjson"

// Agreeable answers any call with a value that its schema allows: true, the
// maximum of a number, the first word or the last number of an enum, and one
// item in an array unless it needs more. Items with a "turn" property are
// numbered in order, one for each value of its enum or range.
func Agreeable(call Call) Answer {
	return JSON(example(gjson.ParseBytes(call.Schema)))
}

func example(schema gjson.Result) any {
	if constant := schema.Get("const"); constant.Exists() {
		return constant.Value()
	}
	if options := schema.Get("enum").Array(); len(options) > 0 {
		if options[0].Type == gjson.Number {
			return options[len(options)-1].Value()
		}
		return options[0].Value()
	}
	if first := schema.Get("anyOf.0"); first.Exists() {
		return example(first)
	}
	kind := schema.Get("type")
	if kind.IsArray() {
		kind = kind.Get("0")
	}
	switch kind.Str {
	case "string":
		return "fine"
	case "boolean":
		return true
	case "null":
		return nil
	case "integer", "number":
		if maximum := schema.Get("maximum"); maximum.Exists() {
			return maximum.Num
		}
		return max(schema.Get("minimum").Num, 1)
	case "array":
		return exampleArray(schema)
	}
	value := object{}
	for name, property := range schema.Get("properties").Map() {
		value[name] = example(property)
	}
	return value
}

func exampleArray(schema gjson.Result) []any {
	item := schema.Get("items")
	turns := turnNumbers(item.Get("properties.turn"))
	count := max(len(turns), 1)
	if least := schema.Get("minItems"); least.Int() > 0 {
		count = int(least.Int())
	}
	if most := schema.Get("maxItems"); most.Exists() {
		count = min(count, int(most.Int()))
	}
	items := make([]any, count)
	for i := range items {
		items[i] = example(item)
		if fields, ok := items[i].(object); ok && fields["turn"] != nil {
			fields["turn"] = i + 1
			if len(turns) > 0 {
				fields["turn"] = turns[i%len(turns)]
			}
		}
	}
	return items
}

func turnNumbers(schema gjson.Result) (numbers []any) {
	for _, option := range schema.Get("enum").Array() {
		numbers = append(numbers, option.Value())
	}
	if maximum := schema.Get("maximum"); numbers == nil && maximum.Exists() {
		for n := max(schema.Get("minimum").Int(), 1); n <= maximum.Int(); n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// Writing is a judge that reports 500 input tokens and that many output tokens.
func Writing(tokens int) func(Call) Answer {
	return func(call Call) Answer {
		answer := Agreeable(call)
		answer.InputTokens, answer.OutputTokens = 500, tokens
		return answer
	}
}
