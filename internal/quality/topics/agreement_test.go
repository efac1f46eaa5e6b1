package topics

import (
	"math"
	"testing"
)

// adjustedMutualInformation is 1 where two labellings agree and about 0 by chance,
// normalised by the arithmetic mean of their entropies (Vinh, Epps and Bailey, 2010).
func adjustedMutualInformation[A, B comparable](a []A, b []B) float64 {
	type pair struct {
		a A
		b B
	}
	rows, columns, cells := map[A]float64{}, map[B]float64{}, map[pair]float64{}
	for i := range a {
		rows[a[i]]++
		columns[b[i]]++
		cells[pair{a[i], b[i]}]++
	}
	n := float64(len(a))
	information := func(cell, row, column float64) float64 { return cell / n * math.Log(n*cell/(row*column)) }
	logFactorial := func(x float64) float64 { value, _ := math.Lgamma(x + 1); return value }
	logChoose := func(n, k float64) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }
	var mutual, expected, entropy float64
	for p, cell := range cells {
		mutual += information(cell, rows[p.a], columns[p.b])
	}
	for _, column := range columns {
		entropy += information(column, column, column) / 2
	}
	for _, row := range rows {
		entropy += information(row, row, row) / 2
		for _, column := range columns {
			for cell := max(1, row+column-n); cell <= min(row, column); cell++ {
				expected += information(cell, row, column) * math.Exp(logChoose(row, cell)+logChoose(n-row, column-cell)-logChoose(n, column))
			}
		}
	}
	return (mutual - expected) / (entropy - expected)
}

func TestAdjustedMutualInformation(t *testing.T) {
	// The value is scikit-learn's.
	got := adjustedMutualInformation([]int{0, 0, 0, 1, 1, 1}, []int{0, 0, 1, 1, 2, 2})
	if math.Abs(got-0.2988) > 1e-4 {
		t.Errorf("got %.4f", got)
	}
}
