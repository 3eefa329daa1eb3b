package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// What Spark 4.1 stores in its legacy mode in New York, and reads back, for
// 0001-01-01, 1000-03-01 01:02:03.123, 1500-01-01 12:00, 1582-10-04 23:59:59,
// 1582-10-15, 1850-06-01 12:00, 1899-12-31 12:00 and 2024-07-01 12:00.
var (
	legacyDays   = []int32{-719164, -354220, -171655, -141428, -141427, -43678, -25568, 19905}
	trueDays     = []int32{-719162, -354226, -171664, -141438, -141427, -43678, -25568, 19905}
	legacyMillis = []int64{-62135751600000, -30604586276877, -14830930800000, -12219274801000, -12219274800000, -3773718000000, -2209014000000, 1719849600000}
	trueMillis   = []int64{-62135579038000, -30605104914877, -14831708638000, -12220139039000, -12219275038000, -3773718238000, -2209014000000, 1719849600000}
)

// sparkSample holds the legacy values as a list of dates, 96-bit timestamps,
// instants and local timestamps. pairs are the keys and values of its metadata.
func sparkSample(pairs ...string) []byte {
	leaf := func(name string, repetition pq.Repetition, logical schema.LogicalType, physical pq.Type) schema.Node {
		return must(schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, 0, -1))
	}
	var data bytes.Buffer
	w := file.NewParquetWriter(&data, must(schema.NewGroupNode("spark_schema", pq.Repetitions.Required, schema.FieldList{
		leaf("dates", pq.Repetitions.Repeated, schema.DateLogicalType{}, pq.Types.Int32),
		leaf("int96", pq.Repetitions.Required, nil, pq.Types.Int96),
		leaf("instant", pq.Repetitions.Required, schema.NewTimestampLogicalType(true, schema.TimeUnitMillis), pq.Types.Int64),
		leaf("local", pq.Repetitions.Required, schema.NewTimestampLogicalType(false, schema.TimeUnitMillis), pq.Types.Int64),
	}, -1)))
	for pair := range slices.Chunk(pairs, 2) {
		must(0, w.AppendKeyValueMetadata(pair[0], pair[1]))
	}
	wide := make([]pq.Int96, len(legacyMillis))
	for i, millis := range legacyMillis {
		millis += 2_440_588 * 86_400_000
		binary.LittleEndian.PutUint64(wide[i][:], uint64(millis%86_400_000*1e6))
		binary.LittleEndian.PutUint32(wide[i][8:], uint32(millis/86_400_000))
	}
	group := must(w.AppendRowGroupChecked())
	must(must(group.NextColumn()).(*file.Int32ColumnChunkWriter).WriteBatch(legacyDays, slices.Repeat([]int16{1}, len(wide)), make([]int16, len(wide))))
	must(must(group.NextColumn()).(*file.Int96ColumnChunkWriter).WriteBatch(wide, nil, nil))
	for range 2 {
		must(must(group.NextColumn()).(*file.Int64ColumnChunkWriter).WriteBatch(legacyMillis, nil, nil))
	}
	must(0, w.Close())
	return data.Bytes()
}

func TestSparkCalendars(t *testing.T) {
	for _, test := range []struct {
		metadata            []string
		rebased, int96Moves bool
	}{
		{[]string{sparkVersionKey, "4.1.2"}, false, false},
		{[]string{sparkVersionKey, "4.1.2", sparkLegacyKey, ""}, true, false},
		{[]string{sparkVersionKey, "3.5.0", sparkLegacyInt96Key, ""}, false, true},
		{[]string{sparkVersionKey, "3.0.1"}, false, true},
		{[]string{sparkVersionKey, "2.4.8"}, true, true},
		{nil, false, false},
	} {
		data := sparkSample(append(test.metadata, sparkZoneKey, "America/New_York")...)
		// A copy must not be rebased again.
		for _, data := range [][]byte{data, must(writeSource(t.Context(), must(openBytes(t.Context(), data)), WriteOptions{}))} {
			got := must(readAll(t.Context(), data))
			if kind := got.Column(1).DataType(); !arrow.TypeEqual(kind, arrow.FixedWidthTypes.Timestamp_us) {
				t.Errorf("%v: 96-bit timestamps are %s", test.metadata, kind)
			}
			days := got.Column(0).(*array.List).ListValues().(*array.Date32)
			at := func(column, row int) int64 { return int64(got.Column(column).(*array.Timestamp).Value(row)) }
			for i := range legacyDays {
				want := [4]int64{int64(legacyDays[i]), 1000 * legacyMillis[i], legacyMillis[i], legacyMillis[i]}
				if test.rebased {
					want[0], want[2] = int64(trueDays[i]), trueMillis[i]
				}
				if test.int96Moves {
					want[1] = 1000 * trueMillis[i]
				}
				if row := [4]int64{int64(days.Value(i)), at(1, i), at(2, i), at(3, i)}; row != want {
					t.Errorf("%v, row %d: got %v, want %v", test.metadata, i, row, want)
				}
			}
		}
	}
	_, err := readAll(t.Context(), sparkSample(sparkVersionKey, "2.4.8"))
	wantError(t, err, `row 1, column "int96"`, "names no time zone")
}

func TestRebasedDaysKeepTheirDates(t *testing.T) {
	// This walks the Julian calendar backwards from its last day, into the years before 1.
	year, month, day := 1582, 10, 4
	for n := int64(-141_428); year > -500; n-- {
		if got, want := rebaseDay(n), time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay; got != want {
			t.Fatalf("%d-%d-%d became day %d, want %d", year, month, day, got, want)
		}
		day--
		if day == 0 {
			month--
			if month == 0 {
				year, month = year-1, 12
			}
			// The years 2000 to 2003 have the Julian pattern of leap years.
			day = time.Date(2000+year&3, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
		}
	}
}
