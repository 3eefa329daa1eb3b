package parquet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/cespare/xxhash/v2"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/plan/predicate"
)

// With more than mostProbes values to look for, a Bloom filter is not worth its reads.
const mostProbes = 64

// A filter is a predicate on a flat column, and how far the file's word on that column holds.
type filter struct {
	*predicate.Predicate
	leaf *sourceLeaf
	// used is the column's position in scan.used.
	used int
	// trustsBounds covers the bounds of chunks and pages, and trustsSigned those of old writers.
	trustsBounds, trustsSigned bool
	// trustsNoNulls is set if a count of no nulls means that there are none.
	trustsNoNulls bool
	// hashes are those of all values that pass, for Bloom filters, or nil.
	hashes []uint64
}

// planFilters also reads the row groups of the footer again, as a source keeps no statistics.
func (s *scan) planFilters(conditions []plan.Condition) error {
	for _, p := range predicate.Compile(conditions, s.schema.Columns) {
		used := slices.IndexFunc(s.used, func(c usedColumn) bool { return c.position == p.Column })
		if column := s.columns[p.Column]; used >= 0 && len(column.children) == 0 {
			f := &filter{Predicate: p, leaf: s.leaves[column.first], used: used}
			f.judge(metadata.NewAppVersion(s.createdBy))
			s.filters = append(s.filters, f)
		}
	}
	if len(s.filters) == 0 || len(s.groups) == 0 {
		return nil
	}
	s.footer = make([]byte, s.groups[len(s.groups)-1].To)
	return readAt(s.file, s.footer, s.dataEnd)
}

// judge decides which of the writer's statistics to believe.
func (f *filter) judge(writer *metadata.AppVersion) {
	l := f.leaf
	// Before version 6, Arrow's C++ writer counted no nulls in dictionary arrays.
	f.trustsNoNulls = writer.App != "parquet-cpp" && !writer.LessThan(metadata.NewAppVersionExplicit("parquet-cpp-arrow", 6, 0, 0))
	_, isDecimal := l.logical.(schema.DecimalLogicalType)
	if l.rebased || l.int128 != "" || l.physical == pq.Types.Int96 || isDecimal && l.physical == pq.Types.ByteArray {
		return // Values are not ordered, or not spelled, as their bounds and hashes are.
	}
	if f.Among != nil && f.Among.Size <= mostProbes {
		f.hashes = l.bloomHashes(f.Among)
	}
	order := l.logical.SortOrder()
	switch {
	case l.logical.IsNone() && l.isBytes():
		order = schema.SortUNSIGNED
	case l.logical.IsNone():
		order = schema.SortSIGNED
	}
	// Writers differ on whether categories are bounded by their text or by their positions.
	if order == schema.SortUNKNOWN || l.dictionaryType() != nil || !writer.HasCorrectStatistics(l.physical, l.logical, metadata.EncodedStatistics{}, order) {
		return
	}
	f.trustsSigned = order == schema.SortSIGNED && !l.isBytes() &&
		slices.Contains([]string{"parquet-mr", "parquet-cpp", "parquet-cpp-arrow", "parquet-rs", "impala", "duckdb"}, writer.App)
	f.trustsBounds = l.typeOrdered || f.trustsSigned
}

// bloomHashes returns nil if values have several stored forms, or none that is simple.
func (l *sourceLeaf) bloomHashes(values *vec.Vector) []uint64 {
	t := vec.StorageType(values.Type)
	if arrow.IsFloating(t.ID()) || l.physical == pq.Types.Boolean || l.physical == pq.Types.FixedLenByteArray && t.ID() != arrow.FIXED_SIZE_BINARY {
		return nil
	}
	if convert := converterFor(t, &l.leaf); convert != nil {
		data, bad := convert(nil, values)
		if bad >= 0 {
			return nil
		}
		values = &vec.Vector{Type: l.storedType(), Size: values.Size, Data: data}
	}
	hashes := make([]uint64, values.Size)
	for i := range hashes {
		hashes[i] = xxhash.Sum64(values.Bytes(i))
	}
	return hashes
}

// admits reports whether any of rows rows may pass, by their summary.
func (f *filter) admits(s meta.Summary, rows int64, noNaN bool) bool {
	switch {
	case f.Null && f.leaf.def > 0 && (s.Nulls != 0 || !f.trustsNoNulls):
		return true
	case !f.NotNull || s.Nulls == rows:
		return false
	case !f.trustsBounds:
		return true
	}
	bounds := f.leaf.bounds(s)
	// Bounds leave NaN out.
	return bounds == nil || f.Between(bounds) || !noNaN && f.NaN(bounds.Type)
}

// bounds returns the least and greatest value of s, or nil if it has no sound ones.
func (l *sourceLeaf) bounds(s meta.Summary) *vec.Vector {
	t, width := vec.ValueType(l.field.Type), l.width()
	switch {
	case s.Min == nil || s.Max == nil || width > 0 && (len(s.Min) != width || len(s.Max) != width):
		return nil
	case width == 0:
		return vec.Strings(string(s.Min), string(s.Max)).WithType(t) // Cut text need not be UTF-8.
	}
	v := &vec.Vector{Type: l.plainType, Size: 2, Data: mem.Clone(nil, slices.Concat(s.Min, s.Max))}
	if l.toArrow == nil {
		return v
	}
	v, err := l.toArrow(nil, plainValues{Vector: v})
	if err != nil {
		return nil
	}
	return v
}

// inspect returns the details of a row group for each filter, and whether its
// statistics let any row pass.
func (s *scan) inspect(group meta.RowGroup) (details []meta.ChunkDetails, admitted bool, err error) {
	if len(s.filters) == 0 {
		return nil, true, nil
	}
	details = make([]meta.ChunkDetails, len(s.filters))
	ofLeaf := map[int]*meta.ChunkDetails{}
	for i, f := range s.filters {
		ofLeaf[f.leaf.first] = &details[i]
	}
	if err := meta.ReadDetails(s.footer[group.From:group.To], ofLeaf); err != nil {
		return nil, false, s.explain(fmt.Errorf("its statistics cannot be read, as %w", err), 0, "")
	}
	for i, f := range s.filters {
		d := details[i]
		if d.Min == nil && d.Max == nil && f.trustsSigned {
			d.Min, d.Max = d.SignedMin, d.SignedMax
		}
		if !f.admits(d.Summary, group.Rows, d.NoNaN) {
			return nil, false, nil
		}
	}
	return details, true, nil
}

// A span is the rows of a row group from one up to but without another.
type span struct{ from, to int64 }

// A spanSet is spans in order, none of which touches another.
type spanSet []span

func newSpanSet(spans []span) (set spanSet) {
	slices.SortFunc(spans, func(x, y span) int { return cmp.Compare(x.from, y.from) })
	for _, s := range spans {
		if last := len(set) - 1; last >= 0 && s.from <= set[last].to {
			set[last].to = max(set[last].to, s.to)
		} else {
			set = append(set, s)
		}
	}
	return set
}

func (set spanSet) covers(from, to int64) bool {
	i, _ := slices.BinarySearchFunc(set, to, func(s span, to int64) int { return cmp.Compare(s.to, to) })
	return i < len(set) && set[i].from <= from
}

// ruledOut returns the rows of a row group that fail, as far as Bloom filters,
// page indexes and dictionaries tell. What is damaged among those tells nothing.
func (r *pageReader) ruledOut(group meta.RowGroup, details []meta.ChunkDetails) (set spanSet) {
	for i, f := range r.filters {
		if !r.bloomAdmits(f, details[i].BloomFilter) {
			return spanSet{{0, group.Rows}}
		}
		set = append(set, r.failedByIndex(f, group.Rows, details[i])...)
	}
	set = newSpanSet(set)
	for _, f := range r.filters {
		// For a range, the bounds have told what a dictionary would.
		if f.Among != nil && group.Chunks[f.leaf.first].Dictionary && !set.covers(0, group.Rows) {
			set = newSpanSet(append(set, r.failedByDictionary(f, group)))
		}
	}
	return set
}

// peek returns some bytes of the file, which last until the next read, or nil.
func (r *pageReader) peek(e meta.Extent) []byte {
	if e.Start <= 0 || e.Size <= 0 || e.Size > r.dataEnd-e.Start || e.Size > footerLimit(r.env.MemoryLimit)/footerShare {
		return nil
	}
	data, err := r.bytes(e.Start, int(e.Size))
	if err != nil {
		return nil
	}
	return data[:e.Size]
}

func (r *pageReader) bloomAdmits(f *filter, start int64) bool {
	const longestHeader = 32
	if f.hashes == nil {
		return true
	}
	header, blocks := meta.ReadBloomHeader(r.peek(meta.Extent{Start: start, Size: longestHeader}))
	return blocks == 0 || slices.ContainsFunc(f.hashes, func(hash uint64) bool {
		block := r.peek(meta.Extent{Start: start + int64(header+meta.BloomBlock(hash, blocks)*meta.BloomBlockBytes), Size: meta.BloomBlockBytes})
		return block == nil || meta.BloomBlockHas(block, hash)
	})
}

func (r *pageReader) failedByIndex(f *filter, rows int64, d meta.ChunkDetails) (failed []span) {
	if d.ColumnIndex.Start == 0 {
		return nil
	}
	starts := meta.ReadOffsetIndex(r.peek(d.OffsetIndex), rows)
	if len(starts) <= 2 {
		return nil
	}
	for i, page := range meta.ReadColumnIndex(r.peek(d.ColumnIndex), len(starts)-1) {
		if !f.admits(page, starts[i+1]-starts[i], d.NoNaN) {
			failed = append(failed, span{starts[i], starts[i+1]})
		}
	}
	return failed
}

// failedByDictionary returns the pages in front that use the dictionary, if none
// of its values passes. Their headers say which they are; footers need not.
func (r *pageReader) failedByDictionary(f *filter, group meta.RowGroup) (failed span) {
	c := newCursor(f.leaf, []meta.RowGroup{group})
	defer c.release()
	for failed.to < group.Rows {
		at, err := c.nextHeader(r)
		if err != nil || !at.Encoding.UsesDictionary() || c.dictionary == nil || c.dictionary.hasInvalid ||
			failed.to == 0 && vec.Any(c.dictionary.passes(f)) || c.account(at.Entries, at.Entries) != nil {
			break
		}
		failed.to += int64(at.Entries)
	}
	return failed
}

// passes marks the values of a dictionary page that pass its leaf's filter.
func (p *page) passes(f *filter) []bool {
	p.tested.Do(func() { p.passing = f.Values(nil, p.dictionary.Vector) })
	return p.passing
}
