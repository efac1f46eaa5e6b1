package cluster

import (
	"cmp"
	"slices"
	"sync"
)

const (
	// CentreSize is how many of a mean's largest entries are kept.
	CentreSize = 512
	// A point fits a group if it is this near, as a share of how near its median member is.
	fitShare = 0.35
)

// Centres places points in groups. It is safe for concurrent use.
type Centres struct {
	Means []Vector
	// Floors are how near a point must be to each mean.
	Floors []float32

	indexed sync.Once
	// byDimension lets a short text be placed at the cost of its own words.
	byDimension [][]entry
}

type entry struct {
	group int32
	value float32
}

// NewCentres returns the centres of k groups.
func NewCentres(points []Vector, groups []int, k int) *Centres {
	c := &Centres{Means: make([]Vector, k), Floors: make([]float32, k)}
	total := sums(points, groups, k)
	for g, sum := range total {
		Normalize(sum)
		c.Means[g] = largest(sum)
	}
	nearness := make([][]float32, k)
	for i, g := range groups {
		if g == None {
			continue
		}
		var near float32
		for j, at := range points[i].Index {
			near += points[i].Value[j] * total[g][at]
		}
		nearness[g] = append(nearness[g], near)
	}
	for g, near := range nearness {
		if slices.Sort(near); len(near) > 0 {
			c.Floors[g] = fitShare * near[len(near)/2]
		}
	}
	return c
}

func largest(dense []float32) (v Vector) {
	for at, value := range dense {
		if value != 0 {
			v.Index = append(v.Index, int32(at))
		}
	}
	slices.SortStableFunc(v.Index, func(a, b int32) int { return cmp.Compare(dense[b]*dense[b], dense[a]*dense[a]) })
	v.Index = slices.Clone(v.Index[:min(len(v.Index), CentreSize)])
	for _, at := range v.Index {
		v.Value = append(v.Value, dense[at])
	}
	return v
}

// Nearest returns the nearest group, or None if the point does not fit it, and how near it is.
func (c *Centres) Nearest(p Vector) (group int, near float32) {
	c.indexed.Do(func() {
		c.byDimension = make([][]entry, dimensions(c.Means))
		for g, mean := range c.Means {
			for i, at := range mean.Index {
				c.byDimension[at] = append(c.byDimension[at], entry{int32(g), mean.Value[i]})
			}
		}
	})
	products := make([]float32, len(c.Means))
	for i, at := range p.Index {
		if int(at) < len(c.byDimension) {
			for _, e := range c.byDimension[at] {
				products[e.group] += e.value * p.Value[i]
			}
		}
	}
	group = None
	for g, product := range products {
		if product > near {
			group, near = g, product
		}
	}
	if group != None && near < c.Floors[group] {
		group = None
	}
	return group, near
}
