package cast

import (
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const day = 24 * time.Hour

// tick is the time that a count of 1 stands for in type t.
func tick(t arrow.DataType) time.Duration {
	switch t := t.(type) {
	case arrow.TemporalWithUnit:
		return t.TimeUnit().Multiplier()
	case *arrow.Date64Type:
		return time.Millisecond
	}
	return day
}

// Zone is the zone of a timestamp type, or "".
func Zone(t arrow.DataType) string {
	if timestamp, ok := t.(*arrow.TimestampType); ok {
		return timestamp.TimeZone
	}
	return ""
}

// zonesAgree reports whether a cast keeps either the instant or the wall clock.
func zonesAgree(from, to arrow.DataType) bool {
	a, b := Zone(from), Zone(to)
	return (a == "") == (b == "") || strings.EqualFold(a+b, "UTC") || a+b == "Etc/UTC" || a+b == "+00:00"
}

func convertTicks(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	counts, _ := loadCounts(a, v)
	fit, unit := len(counts), tick(v.Type)
	if to.ID() == arrow.DATE64 {
		fit, unit = rescale(counts, int64(unit), int64(day)), day
	}
	fit = rescale(counts[:fit], int64(unit), int64(tick(to)))
	least, most := countRange(to)
	fit = firstOutside(counts[:fit], least, most)
	if fit < len(counts) {
		return nil, misfit(v, fit, to)
	}
	return storeCounts(a, counts, to, v.Null), nil
}
