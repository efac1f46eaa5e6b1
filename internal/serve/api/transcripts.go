package api

import (
	"cmp"
	"io"
	"net/http"
	"strconv"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/files/transcripts"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
)

// download is an answer of JSON Lines, which is sent as it is read.
type download func(io.Writer) error

func (s *server) exportTranscripts(r *request) (any, error) {
	f, err := filter.FromValues(r.query, s.Dimensions...)
	r.require(err == nil, "%v", err)
	limit, err := strconv.Atoi(cmp.Or(r.query.Get("limit"), "0"))
	r.require(err == nil && (limit > 0 || r.query.Get("limit") == ""), "limit must be a whole number from 1")
	if r.err != nil {
		return nil, r.err
	}
	return download(func(w io.Writer) error {
		_, err := transcripts.Write(r.Context(), inner.Of(s.Store), transcripts.Request{Project: r.project, Filter: f, Limit: limit}, w)
		return err
	}), nil
}

// send returns an error only while that can still be the answer.
func (d download) send(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("Content-Disposition", `attachment; filename="transcripts.jsonl"`)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	body := &begun{Writer: w}
	err := d(body)
	if err != nil && body.yes {
		// A broken connection tells the caller that the file is not whole.
		panic(http.ErrAbortHandler)
	} else if err != nil {
		w.Header().Del("Content-Disposition")
	}
	return err
}

type begun struct {
	io.Writer
	yes bool
}

func (b *begun) Write(p []byte) (int, error) {
	b.yes = true
	return b.Writer.Write(p)
}
