package dialect

import (
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/evidence"
	"github.com/collector-evaluator/collector-evaluator/grouping/internal/step"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// readMessageEvents fills what c lacks from events: one for the whole call, or
// in the older conventions one for each message.
func readMessageEvents(c *step.Content, s step.Span) {
	for event := range s.Named("gen_ai.") {
		readMessageAttributes(c, func(keys ...string) literal.Value {
			if v := step.Lookup(event.Attributes, keys...); v.Exists() {
				return v
			}
			return event.Body.Get(keys...)
		})
	}
	each := evidence.MessageEvents(s)
	if c.Cut = c.Cut || each.Cut; !each.Request.Empty() && (c.Request.Empty() || c.Request.Cut) {
		c.Request.List = each.Request.List
	}
	if !each.Response.Empty() && (c.Response.Empty() || c.Response.Cut) {
		c.Response = each.Response
	}
}
