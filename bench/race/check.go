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

// An equivalence says how the outputs of a job may differ, beyond the order of rows and columns.
type equivalence struct {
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
	// approximations are the numbers that have a tolerance, sorted by place.
	approximations []approximation
}

type approximation struct {
	// place is the hash of the number's column and the rest of its row.
	place uint64
	value float64
}

func mix(a, b uint64) uint64 {
	x := (a ^ b*0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}

func digestOf(path string, allowed equivalence) (*digest, error) {
	d := new(digest)
	var salts []uint64
	var inexact []bool
	err := readCells(path, func(names []string) {
		d.columns = slices.Sorted(slices.Values(names))
		for _, name := range names {
			salts, inexact = append(salts, xxh3.HashString(name)), append(inexact, allowed.tolerance > 0 && !slices.Contains(allowed.keys, name))
		}
	}, func(cells []cell) {
		first, row := len(d.approximations), uint64(0)
		for i, c := range cells {
			if c.isNumber && inexact[i] {
				d.approximations = append(d.approximations, approximation{salts[i], c.number})
			} else if c != null {
				row += mix(salts[i], c.hash)
			}
		}
		for i := first; i < len(d.approximations); i++ {
			d.approximations[i].place = mix(d.approximations[i].place, row)
		}
		d.rows, d.exact = d.rows+1, d.exact+mix(1, row)
	})
	slices.SortFunc(d.approximations, func(a, b approximation) int { return cmp.Compare(a.place, b.place) })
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
	left := d.approximations
	for _, f := range other.approximations {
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

// A checker compares the outputs of every candidate of a workload with those of the first.
type checker struct {
	workload
	result *result
	first  []*digest
	label  string
}

func (c *checker) check(r run, dir string) {
	digests := make([]*digest, len(c.outputs))
	for i, name := range c.outputs {
		var err error
		digests[i], err = digestOf(filepath.Join(dir, name), c.equivalence)
		if err == nil && c.first != nil {
			err = c.first[i].compare(digests[i], c.tolerance, c.polarsZeros && r.Label == polars)
		}
		if err != nil {
			fault := fmt.Sprintf("%s of %s against %s: %v", name, r.Label, cmp.Or(c.label, "itself"), err)
			c.result.Faults = slices.Compact(append(c.result.Faults, fault))
			return
		}
	}
	if c.first != nil {
		c.result.Compared++
		return
	}
	c.first, c.label = digests, r.Label
	for _, d := range digests {
		c.result.Rows += d.rows
	}
}
