package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

type source struct {
	name   string
	size   int64
	open   func() (File, error)
	schema plan.Schema
	// columns and leaves are in the order of the file.
	columns []*node
	leaves  []*sourceLeaf
	groups  []meta.RowGroup
	rows    int64
	// dataEnd is where the footer starts.
	dataEnd   int64
	createdBy string
}

// NewSource reads the footer of the file of size bytes that open gives; errors
// call it name. The source can be scanned many times, and holds no file open
// between scans.
func NewSource(ctx context.Context, name string, size int64, open func() (File, error)) (plan.Source, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	if reader := remoteOf(file); reader != nil {
		reader.Plan(nil)
	}
	s := &source{name: name, size: size, open: open}
	if err = s.load(file, flow.SettingsOf(ctx).MemoryLimit); err != nil {
		_ = file.Close() // The first error says more.
		return nil, s.explain(err, 0, "")
	}
	if reader := remoteOf(file); reader != nil {
		return remoteSource{s, reader}, file.Close()
	}
	return s, file.Close()
}

func (s *source) Schema() plan.Schema { return s.schema }

// Rows implements plan.RowCounter.
func (s *source) Rows() int64 { return s.rows }

// A refusal is a problem other than damage, with a message that stands alone.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// A readError is a failure of the file itself; callers may want to look into it.
type readError struct{ error }

// explain gives an error its place. It is damage, unless it says otherwise.
// Rows count from 1, and a fault.Cell error counts from row.
func (s *source) explain(err error, row int64, column string) error {
	place := fault.Place{File: s.name, Row: row}
	if failed, ok := errors.AsType[readError](err); ok {
		return fmt.Errorf("%s: %w", s.name, failed.error)
	}
	if cell, ok := errors.AsType[*fault.Cell](err); ok {
		place.Row += int64(cell.Row)
	} else if _, refused := errors.AsType[refusal](err); !refused {
		return fault.At(place, column, "damaged Parquet file: %v; get a new copy of it", err)
	}
	return fault.At(place, column, "%v", err)
}

func readAt(file io.ReaderAt, data []byte, offset int64) error {
	n, err := file.ReadAt(data, offset)
	switch {
	case n == len(data):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return refusef("the file was cut short while it was being read; run again when it is complete")
	}
	return readError{err}
}

func (s *source) load(file File, limit int64) error {
	data, err := s.readFooter(file, limit)
	if err != nil {
		return err
	}
	size := int64(len(data))
	footer, err := meta.ScanFooter(data)
	if err != nil {
		return footerError(err)
	}
	if !fitsLimit(readerBytes(footer.Items, 0, 0), limit) {
		return s.errLargeFooter(size, footer.Items)
	}
	// A list or map is two groups deep.
	decoded, root, err := footer.Decode(2 * flow.MaxDepth)
	if err != nil {
		return footerError(err)
	}
	s.groups = footer.Groups
	if err := s.readSchema(root, arrow.NewMetadata(decoded.KeyValueMetadata().Keys(), decoded.KeyValueMetadata().Values())); err != nil {
		return err
	}
	s.createdBy = decoded.GetCreatedBy()
	if orders := decoded.GetColumnOrders(); len(orders) == len(s.leaves) {
		for i, order := range orders {
			s.leaves[i].typeOrdered = order.IsSetTYPE_ORDER() || order.IsSetIEEE_754_TOTAL_ORDER()
		}
	}
	if err := s.checkGroups(decoded.NumRows); err != nil {
		return err
	}
	for _, column := range s.columns {
		allNull := len(column.children) == 0 && column.def > 0 && len(s.groups) > 0
		for _, group := range s.groups {
			allNull = allNull && group.Chunks[column.first].AllNull
		}
		s.leaves[column.first].allNull = allNull
		s.schema.Columns = append(s.schema.Columns, plan.Column{Field: column.field, AllNull: allNull})
	}
	return nil
}

// errLargeFooter suggests a limit under which every leaf can be read, if its pages are of a usual size.
func (s *source) errLargeFooter(size int64, leaves int) error {
	need := max(size*footerShare, readerBytes(leaves, leaves, 0)+size+min(s.size, int64(leaves)*chunkBytes))
	return refusef("its footer of %d bytes takes more memory than the limit; give %s, or have the file written with fewer columns or row groups", size, suggestLimit(need))
}

func footerError(err error) error {
	switch {
	case errors.Is(err, meta.ErrTooDeep):
		return errTooDeep
	case errors.Is(err, meta.ErrEncrypted) || errors.Is(err, meta.ErrElsewhere):
		return refusal{err}
	}
	return fmt.Errorf("its footer cannot be read, as %w", err)
}

func (s *source) readFooter(file File, limit int64) ([]byte, error) {
	var tail [4 + len(magic)]byte
	if s.size < int64(len(magic)+len(tail)) {
		return nil, errors.New("it is too short to have a footer")
	}
	if err := readAt(file, tail[:], s.size-int64(len(tail))); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch s.dataEnd = s.size - int64(len(tail)) - size; {
	case string(tail[4:]) == "PARE":
		return nil, refusal{meta.ErrEncrypted}
	case string(tail[4:]) != magic:
		return nil, errors.New("it has no footer, so it was cut short or is still being written")
	case s.dataEnd < int64(len(magic)):
		return nil, fmt.Errorf("its footer claims %d bytes, more than the file has", size)
	case size > footerLimit(limit):
		var head [12]byte
		if err := readAt(file, head[:], s.dataEnd); err != nil {
			return nil, err
		}
		return nil, s.errLargeFooter(size, min(meta.SchemaNodes(head[:]), int(size)))
	}
	data := make([]byte, size)
	return data, readAt(file, data, s.dataEnd)
}

// checkGroups compares all that the footer says twice, so that even a scan that
// reads no column has the right number of rows.
func (s *source) checkGroups(claimed int64) error {
	for i, group := range s.groups {
		if len(group.Chunks) != len(s.leaves) || group.Rows > math.MaxInt64-s.rows {
			return fmt.Errorf("row group %d does not match the schema", i+1)
		}
		s.rows += group.Rows
		for k, chunk := range group.Chunks {
			l := s.leaves[k]
			switch {
			case pq.Type(chunk.Physical) != l.physical:
				return fmt.Errorf("column %s has another type in row group %d", fault.Quote(l.column), i+1)
			case chunk.Start < int64(len(magic)) || chunk.Start >= s.dataEnd || chunk.Size < 0 || chunk.Size > s.size:
				return fmt.Errorf("column %s of row group %d lies outside the file", fault.Quote(l.column), i+1)
			case chunk.Entries < group.Rows || l.rep == 0 && chunk.Entries != group.Rows:
				return fmt.Errorf("row group %d has %d rows, but %d values in column %s", i+1, group.Rows, chunk.Entries, fault.Quote(l.column))
			}
		}
	}
	// Some early writers left the total at 0.
	if claimed != s.rows && claimed != 0 {
		return fmt.Errorf("its footer says %d rows, but its row groups hold %d", claimed, s.rows)
	}
	if len(s.leaves) == 0 {
		s.groups = nil
	}
	return nil
}
