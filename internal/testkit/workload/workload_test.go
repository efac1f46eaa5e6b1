package workload

import (
	"reflect"
	"slices"
	"testing"
)

func TestStandardIsSeededAndAsDescribed(t *testing.T) {
	spec := Standard(1, 50)
	requests := slices.Collect(spec.Requests(256))
	if !reflect.DeepEqual(requests, slices.Collect(spec.Requests(256))) {
		t.Error("one spec gave two workloads")
	}
	if spec.Seed++; reflect.DeepEqual(requests, slices.Collect(spec.Requests(256))) {
		t.Error("two seeds gave one workload")
	}
	var spans, bytes, ends int
	for _, r := range requests {
		spans, bytes, ends = spans+r.Spans, bytes+len(r.Body), ends+len(r.Ends)
	}
	if spans != 50*8*4 || ends != 50 || bytes/spans < 1650 || bytes/spans > 1750 {
		t.Errorf("%d spans of %d bytes each, with %d end signals", spans, bytes/spans, ends)
	}
}
