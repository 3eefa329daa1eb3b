package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/zeebo/xxh3"
)

// A cell is a value apart from its spelling and its width: 3 is 3.0, and a
// timestamp is the same with a T or a space.
type cell struct {
	hash     uint64
	isNumber bool
	number   float64
}

// null is also the empty string of CSV, where encoding/csv cannot tell them apart.
var null cell

// Each kind of value hashes apart from the others.
const integerKind, floatKind, timestampKind, listKind, structKind = 1, 2, 3, 4, 5

func integerCell(n int64) cell { return cell{mix(integerKind, uint64(n)), true, float64(n)} }

func floatCell(x float64) cell {
	if x == math.Trunc(x) && math.Abs(x) < 1<<63 {
		return integerCell(int64(x))
	}
	return cell{mix(floatKind, math.Float64bits(x)), !math.IsNaN(x) && !math.IsInf(x, 0), x}
}

func timestampCell(moment time.Time) cell {
	return cell{hash: mix(timestampKind, uint64(moment.UnixNano()))}
}

func textCell(text string) cell { return cell{hash: xxh3.HashString(text)} }

// parsedCell reads a field of CSV. A leading zero makes text, as it must be kept.
func parsedCell(text string) cell {
	const longestNumber = 26
	switch digits := strings.TrimPrefix(text, "-"); {
	case text == "":
		return null
	case digits == "" || digits[0] < '0' || digits[0] > '9' || digits[0] == '0' && len(digits) > 1 && digits[1] != '.':
	case len(text) >= len(time.DateTime) && text[4] == '-' && text[13] == ':':
		if moment, err := time.Parse(time.DateTime, strings.Replace(text, "T", " ", 1)); err == nil {
			return timestampCell(moment)
		}
	case len(text) > longestNumber:
	case strings.ContainsAny(text, ".e"):
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return floatCell(x)
		}
	default:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return integerCell(n)
		}
	}
	return textCell(text)
}

func arrowCell(column arrow.Array, row int) cell {
	if column.IsNull(row) {
		return null
	}
	switch column := column.(type) {
	case *array.Int64:
		return integerCell(column.Value(row))
	case *array.Float64:
		return floatCell(column.Value(row))
	case array.StringLike:
		return textCell(column.Value(row))
	case *array.Dictionary:
		return arrowCell(column.Dictionary(), column.GetValueIndex(row))
	case *array.Timestamp:
		return timestampCell(column.Value(row).ToTime(column.DataType().(*arrow.TimestampType).Unit))
	case array.ListLike:
		hash := uint64(listKind)
		for item, end := column.ValueOffsets(row); item < end; item++ {
			hash = mix(hash, arrowCell(column.ListValues(), int(item)).hash)
		}
		return cell{hash: hash}
	case *array.Struct:
		hash := uint64(structKind)
		for i := range column.NumField() {
			hash = mix(hash, arrowCell(column.Field(i), row).hash)
		}
		return cell{hash: hash}
	}
	return parsedCell(column.ValueStr(row))
}

// readCells gives header the names in a file of CSV, JSON lines or Parquet, and then row each row.
func readCells(path string, header func([]string), row func([]cell)) error {
	return eachFile(path, func(f *os.File) error {
		if isParquet(f.Name()) {
			return readParquet(f, header, row)
		}
		if isJSONLines(f.Name()) {
			return readJSONLines(f, header, row)
		}
		return readCSV(f, header, row)
	})
}

func readCSV(f io.Reader, header func([]string), row func([]cell)) error {
	reader := csv.NewReader(f)
	reader.ReuseRecord = true
	names, err := reader.Read()
	if err != nil {
		return err
	}
	header(names)
	cells := make([]cell, len(names))
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, field := range fields {
			cells[i] = parsedCell(field)
		}
		row(cells)
	}
}

// readJSONLines takes the names from the first row, and values as if they were fields of CSV.
func readJSONLines(f io.Reader, header func([]string), row func([]cell)) error {
	var names []string
	for lines := json.NewDecoder(f); lines.More(); {
		var object map[string]json.RawMessage
		if err := lines.Decode(&object); err != nil {
			return err
		}
		if names == nil {
			names = slices.Sorted(maps.Keys(object))
			header(names)
		}
		if len(object) != len(names) {
			return errors.New("the rows have different keys")
		}
		cells := make([]cell, len(names))
		for i, name := range names {
			if text := string(object[name]); text != "null" {
				cells[i] = parsedCell(strings.Trim(text, `"`))
			}
		}
		row(cells)
	}
	return nil
}

func readParquet(f parquet.ReaderAtSeeker, header func([]string), row func([]cell)) error {
	footer, err := file.NewParquetReader(f)
	if err != nil {
		return err
	}
	reader, err := pqarrow.NewFileReader(footer, pqarrow.ArrowReadProperties{BatchSize: 8192}, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	records, err := reader.GetRecordReader(context.Background(), nil, nil)
	if err != nil {
		return err
	}
	defer records.Release()
	var names []string
	for _, field := range records.Schema().Fields() {
		names = append(names, field.Name)
	}
	header(names)
	cells := make([]cell, len(names))
	for records.Next() {
		columns := records.RecordBatch().Columns()
		for i := range int(records.RecordBatch().NumRows()) {
			for k, column := range columns {
				cells[k] = arrowCell(column, i)
			}
			row(cells)
		}
	}
	return records.Err()
}
