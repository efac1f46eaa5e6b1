package pages

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

// unknown stands where there is no number, which is not the same as 0.
const unknown = "–"

func number(v *float64) string {
	switch {
	case v == nil:
		return unknown
	case math.Abs(*v) >= 1e9:
		return strconv.FormatFloat(*v, 'g', 2, 64)
	case *v != 0 && math.Abs(*v) < 0.005:
		return strconv.FormatFloat(*v, 'g', 1, 64)
	case math.Abs(*v) >= 100:
		return count(int64(math.Round(*v)))
	}
	return strconv.FormatFloat(*v, 'f', 2, 64)
}

// numberBeside gives a score enough digits to show on which side of its threshold it is.
func numberBeside(score, threshold *float64) string {
	text := number(score)
	if score == nil || threshold == nil {
		return text
	}
	for digits := 3; ; digits++ {
		shown, _ := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
		if cmp.Compare(shown, *threshold) == cmp.Compare(*score, *threshold) {
			return text
		}
		if text = strconv.FormatFloat(*score, 'f', digits, 64); digits > 17 {
			return strconv.FormatFloat(*score, 'g', -1, 64)
		}
	}
}

// exactly is number without any rounding.
func exactly(v *float64) string { return numberBeside(v, v) }

// count groups thousands.
func count[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// quantity shortens a large amount.
func quantity(v float64) string {
	switch {
	case v == 0:
		return unknown
	case math.Abs(v) >= 1e12:
		return fmt.Sprintf("%.2g", v)
	case v >= 1e6:
		return fmt.Sprintf("%.1fM", v/1e6)
	case v >= 1e5:
		return fmt.Sprintf("%.0fk", v/1e3)
	}
	return count(int64(v))
}

func plural(n int, noun string) string {
	return count(n) + " " + table.Noun(n, noun)
}

// percent never rounds to all or none what is neither.
func percent(share *float64) string {
	switch {
	case share == nil:
		return unknown
	case *share > 0 && *share < 0.001:
		return "<0.1%"
	case *share < 1 && *share > 0.999:
		return ">99.9%"
	case *share > 0 && *share < 0.01, *share < 1 && *share > 0.99:
		return fmt.Sprintf("%.1f%%", 100**share)
	}
	return fmt.Sprintf("%.0f%%", 100**share)
}

// rate is percent with a decimal, for a figure that is compared.
func rate(share *float64) string {
	if share == nil {
		return unknown
	}
	return compare.Percent(*share)
}

func money(dollars *float64) string {
	switch {
	case dollars == nil:
		return unknown
	case *dollars > 0 && *dollars < 0.0001:
		return "<$0.0001"
	case *dollars > 0 && *dollars < 0.1:
		return fmt.Sprintf("$%.4f", *dollars)
	}
	return "$" + number(dollars)
}

func seconds(s float64) string {
	switch {
	case s < 1:
		return fmt.Sprintf("%.0f ms", max(s, 0)*1000)
	case s < 100:
		return fmt.Sprintf("%.1f s", s)
	case s < 100*60:
		return fmt.Sprintf("%.0f min", s/60)
	case s < 48*3600:
		return fmt.Sprintf("%.0f h", s/3600)
	}
	return fmt.Sprintf("%.0f days", s/86400)
}

// latency is unknown for a turn that took no time, as an imported one does.
func latency(s float64) string {
	if s < 0.0005 {
		return unknown
	}
	return seconds(s)
}

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

func age(t time.Time) string {
	switch since := time.Since(t); {
	case since < -time.Minute || since > 7*day:
		return t.UTC().Format("2 Jan 2006")
	case since < time.Minute:
		return "just now"
	case since < 100*time.Second:
		return "1 min ago"
	default:
		return seconds(since.Seconds()) + " ago"
	}
}

// short is enough of a hash to tell it from others.
func short(hash string) string { return hash[:min(len(hash), 8)] }

// ratio is nil where there is nothing to divide by.
func ratio(part, whole float64) *float64 {
	if whole <= 0 {
		return nil
	}
	return new(part / whole)
}

// readable returns the text of a JSON string, and other JSON indented.
func readable(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	// Indenting deep nesting takes room that grows with the square of the depth.
	const mostBrackets = 1000
	var indented bytes.Buffer
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) > mostBrackets || json.Indent(&indented, value, "", "  ") != nil {
		return string(value)
	}
	return indented.String()
}

// readableValue is readable for a decoded value.
func readableValue(value any) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return fmt.Sprint(value)
	}
	return readable(bytes.TrimSpace(encoded.Bytes()))
}

var flagMeanings = map[conversation.Flag]string{
	conversation.FlagRootMissing:  "The root span had not arrived, so this turn was formed from the spans below it.",
	conversation.FlagTruncated:    "A limit cut this turn's content, so part of it was not scored. If that left no input or no reply, metrics that need it skip this turn.",
	conversation.FlagNoContent:    "The spans hold no messages, so text metrics skip this turn. Switch on content capture in the instrumentation.",
	conversation.FlagGuessed:      "The input may not be what a user typed. Metrics that need it skip this turn. A span with input.value around each turn settles it.",
	conversation.FlagGuessedReply: "The reply may not be what the user saw, but a framework's own data. Metrics that need it skip this turn. A span with output.value around each turn settles it.",
	conversation.FlagNoReply:      "The turn did not fail, yet no reply was found: it is unfinished, the reply was lost, or the transcript ends here. Metrics that need a reply skip this turn.",
	conversation.FlagRepaired:     "NUL characters or invalid UTF-8 were replaced with \uFFFD.",
	"expired":                     "The text of this turn has passed its retention and was removed.",
}

func explainFlag(flag conversation.Flag) string { return flagMeanings[flag] }

var closings = map[string]string{
	"end": "by its end signal", "api": "through the API", "limit": "at the limit of a batch", "idle": "after a silence",
}

func explainClosing(cause string) string { return closings[cause] }
