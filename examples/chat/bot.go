package main

import "regexp"

// rules stand in for a model. The first that matches gives the reply.
var rules = []struct {
	pattern *regexp.Regexp
	reply   string
}{
	{regexp.MustCompile(`(?i)\b(return|refund)`), "You can return an order within 30 days for a full refund."},
	{regexp.MustCompile(`(?i)\border #?(\d+)`), "Order $1 has shipped and should arrive within two days."},
	{regexp.MustCompile(`(?i)\b(order|delivery|parcel)\b`), `I can look that up. Write "order" and its number.`},
	{regexp.MustCompile(`(?i)\b(thanks|thank you|bye)\b`), "You're welcome. Goodbye!"},
	{regexp.MustCompile(`(?i)\b(hello|hi|hey)\b`), "Hello! Ask me about an order or a return."},
}

func answer(message string) string {
	for _, rule := range rules {
		if match := rule.pattern.FindStringSubmatchIndex(message); match != nil {
			return string(rule.pattern.ExpandString(nil, rule.reply, message, match))
		}
	}
	return "I'm sorry, I can't help with that."
}
