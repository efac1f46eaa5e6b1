// Package retryafter reads the delay that an HTTP server asks for.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// Max caps a delay, so that one wrong header cannot stop work for days.
const Max = time.Hour

// Parse returns the delay in Retry-After (seconds or a date) or in the finer
// Retry-After-Ms of OpenAI and Azure, or zero if there is none.
func Parse(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	var seconds float64
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if s, err := strconv.ParseFloat(value, 64); err == nil {
		seconds = s
	} else if date, err := http.ParseTime(value); err == nil {
		seconds = date.Sub(now).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, Max.Seconds()) * float64(time.Second))
	}
	return 0
}
