package gather

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/collector-evaluator/collector-evaluator/internal/data/telemetry"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/spans"
)

// One turn may be larger than memory allows. Nearly all of such a turn is a context
// that each model call sends again, so the calls in the middle are read without it.

const (
	// A page is thinned past thinBytes, and leaves out spans past maxBytes of what remains.
	thinBytes, maxBytes = 3 * pageBytes, 96 << 20
	// Of the values of one name that are largeValue long, the first and the last keptLast stay.
	largeValue, keptLast = 8 << 10, 4
	// Equal values of sharedValue bytes or more share their memory.
	sharedValue = 64
)

// The limits that a part may meet.
const (
	LimitThinned = "thinned"
	LimitCut     = "cut"
)

// page is the spans of a trace that overlap a period, with their log records.
type page struct {
	telemetry.Trace
	bytes int
	limit string
	// harmed is where something was left out that no other span repeats.
	harmed period

	large  map[string][]largeAttribute
	shared map[string]string
}

type largeAttribute struct {
	in   pcommon.Map
	key  string
	text string
	at   time.Time
}

func (r *reader) page(ctx context.Context, until time.Time) (*page, error) {
	pieces := slices.DeleteFunc(slices.Clone(r.pieces), func(p spans.Piece) bool { return !until.IsZero() && !p.Start.Before(until) })
	spansLeft, bytesLeft := weigh(pieces)
	p, thins := &page{large: map[string][]largeAttribute{}, shared: map[string]string{}}, bytesLeft > thinBytes
	if _, err := hex.Decode(p.ID[:], []byte(r.key.TraceID)); err != nil {
		return nil, fmt.Errorf("%w: %w", db.ErrBadData, err)
	}
	err := spans.EachPiece(ctx, r.tx, r.key, pieces, func(i int, read []telemetry.Span) bool {
		// A parent starts before its children, so the first spans hold the root. The last hold the answer.
		slices.SortStableFunc(read, func(a, b telemetry.Span) int {
			return cmp.Or(cmp.Compare(a.StartTimestamp(), b.StartTimestamp()), cmp.Compare(b.EndTimestamp(), a.EndTimestamp()))
		})
		for _, span := range read {
			size, start := pieces[i].Size/len(read), span.StartTimestamp().AsTime()
			spansLeft, bytesLeft = spansLeft-1, bytesLeft-size
			switch {
			case timeline.Later(start, span.EndTimestamp().AsTime()).Before(r.context), !until.IsZero() && !start.Before(until):
			case len(p.Spans) >= r.options.MaxSpans && spansLeft >= r.options.MaxSpans, p.bytes > maxBytes && bytesLeft > pageBytes:
				p.harm(start)
			default:
				if p.Spans, p.bytes = append(p.Spans, span), p.bytes+size; thins {
					p.thin(span, start)
				}
			}
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	p.Spans, p.large, p.shared = spans.Distinct(p.Spans), nil, nil
	cut, err := spans.AddLogs(ctx, r.tx, r.key, &p.Trace, thinBytes)
	for i := 0; cut && i < len(p.Spans); i++ {
		p.harm(p.Spans[i].StartTimestamp().AsTime())
	}
	return p, err
}

func (p *page) harm(at time.Time) {
	if p.limit != LimitCut {
		p.limit, p.harmed = LimitCut, period{at, at}
	}
	p.harmed = period{earlier(p.harmed.from, at), timeline.Later(p.harmed.until, at)}
}

func (p *page) thin(span telemetry.Span, start time.Time) {
	p.thinMap("", span.Attributes(), start)
	for _, event := range span.Events().All() {
		p.thinMap(event.Name(), event.Attributes(), start)
	}
}

var namesResult = regexp.MustCompile(`(?i)output|result|response|completion|choice|document`)

func (p *page) thinMap(prefix string, attributes pcommon.Map, start time.Time) {
	var names []string
	for key, value := range attributes.All() {
		switch text := value.Str(); {
		case len(text) >= largeValue && !namesResult.MatchString(prefix+key):
			p.large[prefix+key], names = append(p.large[prefix+key], largeAttribute{attributes, key, text, start}), append(names, prefix+key)
		case len(text) < sharedValue:
		case p.shared[text] == "":
			p.shared[text] = text
		default:
			value.SetStr(p.shared[text])
			p.bytes -= len(text)
		}
	}
	for _, name := range names {
		all := p.large[name]
		if len(all) <= 1+keptLast {
			continue
		}
		slices.SortStableFunc(all, func(a, b largeAttribute) int { return a.at.Compare(b.at) })
		gone := all[1]
		gone.in.Remove(gone.key)
		if p.bytes, p.limit = p.bytes-len(gone.text), cmp.Or(p.limit, LimitThinned); !isRepeatedBy(gone.text, all[2].text) {
			p.harm(gone.at)
		}
		p.large[name] = slices.Delete(all, 1, 2)
	}
}

// isRepeatedBy says whether a later text has what begins an earlier one, as a growing history does.
func isRepeatedBy(text, later string) bool {
	return strings.Contains(later, text[len(text)/8:len(text)/4])
}
