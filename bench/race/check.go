package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"
)

// A leeway says how the outputs of a job may differ, beyond the order of rows and columns.
type leeway struct {
	// tolerance, if not zero, is the relative error allowed in numbers outside
	// keys. The keys must then tell the rows apart.
	tolerance float64
	keys      []string
	// polarsZeros is set if Polars may give 0 for a cell that had no rows.
	polarsZeros bool
}

// A digest stands for the rows of a file, in any order.
type digest struct {
	columns []string
	rows    int64
	// exact is the sum of the rows' hashes.
	exact uint64
	// figures are the numbers that have a tolerance, sorted by place.
	figures []figure
}

type figure struct {
	// place is the hash of the number's column and the rest of its row.
	place uint64
	value float64
}

func mix(a, b uint64) uint64 {
	x := (a ^ b*0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}

func digestOf(path string, l leeway) (*digest, error) {
	d := new(digest)
	var salts []uint64
	var inexact []bool
	err := readCells(path, func(names []string) {
		d.columns = slices.Sorted(slices.Values(names))
		for _, name := range names {
			salts, inexact = append(salts, xxh3.HashString(name)), append(inexact, l.tolerance > 0 && !slices.Contains(l.keys, name))
		}
	}, func(cells []cell) {
		first, row := len(d.figures), uint64(0)
		for i, c := range cells {
			if c.isNumber && inexact[i] {
				d.figures = append(d.figures, figure{salts[i], c.number})
			} else if c != null {
				row += mix(salts[i], c.hash)
			}
		}
		for i := first; i < len(d.figures); i++ {
			d.figures[i].place = mix(d.figures[i].place, row)
		}
		d.rows, d.exact = d.rows+1, d.exact+mix(1, row)
	})
	slices.SortFunc(d.figures, func(a, b figure) int { return cmp.Compare(a.place, b.place) })
	return d, err
}

// compare returns how other differs from d. With extraZeros, other may have 0 where d has a null.
func (d *digest) compare(other *digest, tolerance float64, extraZeros bool) error {
	switch {
	case !slices.Equal(d.columns, other.columns):
		return fmt.Errorf("columns %.200s, not %.200s", fmt.Sprint(other.columns), fmt.Sprint(d.columns))
	case d.rows != other.rows:
		return fmt.Errorf("%d rows, not %d", other.rows, d.rows)
	case d.exact != other.exact:
		return errors.New("as many rows, but other values")
	}
	left := d.figures
	for _, f := range other.figures {
		if len(left) == 0 || f.place < left[0].place {
			if extraZeros && f.value == 0 {
				continue
			}
			return fmt.Errorf("%v, not null", f.value)
		}
		if f.place > left[0].place {
			break
		}
		if want := left[0].value; !(math.Abs(f.value-want) <= tolerance*max(math.Abs(want), 1)) {
			return fmt.Errorf("%v, not %v", f.value, want)
		}
		left = left[1:]
	}
	if len(left) > 0 {
		return fmt.Errorf("null, not %v", left[0].value)
	}
	return nil
}

// A referee holds the outputs of every heat of a workload against those of the first.
type referee struct {
	workload
	result *result
	first  []*digest
	label  string
}

func (r *referee) inspect(h run, dir string) {
	digests := make([]*digest, len(r.outputs))
	for i, name := range r.outputs {
		var err error
		digests[i], err = digestOf(filepath.Join(dir, name), r.leeway)
		if err == nil && r.first != nil {
			err = r.first[i].compare(digests[i], r.tolerance, r.polarsZeros && h.Label == polars)
		}
		if err != nil {
			fault := fmt.Sprintf("%s of %s against %s: %v", name, h.Label, cmp.Or(r.label, "itself"), err)
			r.result.Faults = slices.Compact(append(r.result.Faults, fault))
			return
		}
	}
	if r.first != nil {
		r.result.Compared++
		return
	}
	r.first, r.label = digests, h.Label
	for _, d := range digests {
		r.result.Rows += d.rows
	}
}
