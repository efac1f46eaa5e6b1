// Package baseline compares a run of score with an earlier one, conversation by conversation.
package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/sheet"
)

// Result is what a comparison needs of one row that score printed.
type Result struct {
	ConversationID string `json:"conversation_id"`
	Metric         string
	// Turn is 0 for a conversation's result.
	Turn   int
	Status conversation.Status
	Score  *float64
	Passed *bool
	// Direction is known only of the present run.
	Direction conversation.Direction `json:"-"`
}

const howToMake = "a baseline is what score printed with --format json or csv"

// Read returns the rows of an earlier run. A broken one is an error, since what is left out could hide a regression.
func Read(path string) ([]Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := sheet.Decode(file)
	head, _ := sheet.Head(text) // reading on reports it
	var results []Result
	if table := sheet.Find(text, head, func(names []string) bool { return !slices.Contains(columnsOf(names), -1) }); table != nil {
		results, err = readTable(table)
	} else {
		results, err = readJSON(text)
	}
	if err == nil && len(results) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, howToMake)
	}
	return results, nil
}

func (r Result) check() error {
	if r.Metric == "" || !slices.Contains([]conversation.Status{conversation.StatusOK, conversation.StatusSkipped, conversation.StatusError}, r.Status) {
		return errors.New("it has no metric, or no status of ok, skipped or error")
	}
	return nil
}

// readJSON takes objects one after another, or in arrays.
func readJSON(text io.Reader) (results []Result, _ error) {
	for decoder := json.NewDecoder(text); ; {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return results, nil
		}
		if !bytes.HasPrefix(value, []byte("[")) {
			value = slices.Concat([]byte("["), value, []byte("]"))
		}
		// A data frame writes a turn as 1.0.
		var some []struct {
			Result
			Turn float64
		}
		if err != nil || json.Unmarshal(value, &some) != nil {
			return nil, fmt.Errorf("row %d cannot be read", len(results)+1)
		}
		for _, r := range some {
			if err := r.check(); err != nil {
				return nil, fmt.Errorf("row %d: %w", len(results)+1, err)
			}
			r.Result.Turn = int(r.Turn)
			results = append(results, r.Result)
		}
	}
}

func columnsOf(header []string) (places []int) {
	for _, name := range []string{"conversation_id", "metric", "turn", "status", "score", "passed"} {
		places = append(places, slices.IndexFunc(header, func(h string) bool { return strings.EqualFold(strings.TrimSpace(h), name) }))
	}
	return places
}

func readTable(table *sheet.Table) (results []Result, _ error) {
	places := columnsOf(table.Header)
	for row, err := range table.Rows() {
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
		cell := func(i int) string { return strings.TrimSpace(row.Cells[places[i]]) }
		number := func(i int) *float64 {
			if cell(i) == "" {
				return nil
			}
			x, fault := strconv.ParseFloat(strings.Replace(cell(i), ",", ".", 1), 64)
			if fault != nil || math.IsNaN(x) || math.IsInf(x, 0) {
				err = fmt.Errorf("%.30q is not a number", cell(i))
			}
			return &x
		}
		r := Result{ConversationID: cell(0), Metric: cell(1), Status: conversation.Status(strings.ToLower(cell(3))), Score: number(4)}
		// What a spreadsheet would run as a formula was printed behind an apostrophe.
		if id := r.ConversationID; len(id) > 1 && id[0] == '\'' && strings.ContainsAny(id[1:2], "=+-@") {
			r.ConversationID = id[1:]
		}
		if turn := number(2); turn != nil {
			r.Turn = int(*turn)
		}
		if passed, fault := strconv.ParseBool(cell(5)); fault == nil {
			r.Passed = &passed
		} else if cell(5) != "" {
			err = fmt.Errorf("passed is %.30q, not true or false", cell(5))
		}
		if err := cmp.Or(err, r.check()); err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
		results = append(results, r)
	}
	return results, nil
}
