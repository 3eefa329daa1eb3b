package parquet

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// The footer metadata in which Spark says how it wrote dates and timestamps.
const (
	sparkPrefix         = "org.apache.spark."
	sparkVersionKey     = sparkPrefix + "version"
	sparkZoneKey        = sparkPrefix + "timeZone"
	sparkLegacyKey      = sparkPrefix + "legacyDateTime"
	sparkLegacyInt96Key = sparkPrefix + "legacyINT96"
)

// A sparkFile says how Spark wrote a file; the zero value is for other writers.
//
// Spark 2, and later ones in their legacy mode, count in Java's old calendar: it
// is Julian before 1582-10-15, and has today's standard offset for every zone
// before 1900. To rebase a value is to give it the same date and time of day in
// the Gregorian calendar and the true offsets, as Spark does when it reads.
type sparkFile struct {
	// written is set if 96-bit timestamps are instants, with at most microseconds.
	written bool
	// legacyInt96 covers 96-bit timestamps, and legacy the others and dates.
	legacy, legacyInt96 bool
	// zone returns the writer's time zone, or nil if it is not known.
	zone func() *legacyZone
}

// readSparkKeys also returns the metadata without what rebasing makes untrue.
// In a copy, that would have Spark rebase the values again.
func readSparkKeys(metadata arrow.Metadata) (sparkFile, arrow.Metadata) {
	spark := sparkFile{written: slices.ContainsFunc(metadata.Keys(), func(key string) bool { return strings.HasPrefix(key, sparkPrefix) })}
	if version, ok := metadata.GetValue(sparkVersionKey); ok {
		// Spark too compares versions as text.
		spark.legacy = version < "3.0.0" || metadata.FindKey(sparkLegacyKey) >= 0
		spark.legacyInt96 = version < "3.1.0" || metadata.FindKey(sparkLegacyInt96Key) >= 0
	}
	if !spark.legacy && !spark.legacyInt96 {
		return spark, metadata
	}
	name, _ := metadata.GetValue(sparkZoneKey)
	spark.zone = sync.OnceValue(func() *legacyZone { return loadLegacyZone(name) })
	return spark, without(metadata, sparkVersionKey, sparkZoneKey, sparkLegacyKey, sparkLegacyInt96Key)
}

type legacyZone struct {
	*time.Location
	// offset is the one that the old calendar gives it before 1900, in seconds.
	offset int64
}

func loadLegacyZone(name string) *legacyZone {
	switch sign := strings.IndexAny(name, "+-"); {
	case name == "" || name == "Local":
		return nil
	case sign >= 0 && name[:sign] == "GMT":
		name = name[sign:]
	case name == "Z" || sign >= 0 && slices.Contains([]string{"", "UT", "UTC"}, name[:sign]):
		name = "UTC" // Java's old calendar does not know these forms, and falls back to this.
	}
	location, err := (&arrow.TimestampType{TimeZone: name}).GetZone()
	if err != nil {
		return nil
	}
	_, january := time.Date(2037, time.January, 1, 0, 0, 0, 0, location).Zone()
	_, july := time.Date(2037, time.July, 1, 0, 0, 0, 0, location).Zone()
	return &legacyZone{location, int64(min(january, july))}
}

const secondsPerDay = 86_400

func floorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }

// rebaseDay takes and returns days since 1970. A leap day that only the Julian
// calendar has becomes the first of March.
func rebaseDay(day int64) int64 {
	// Years are counted from March, which puts leap days at their ends.
	const firstGregorianDay, julianMarchOfYear0, daysIn4Years = -141_427, -719_470, 1461
	if day >= firstGregorianDay {
		return day
	}
	day -= julianMarchOfYear0
	year := floorDiv(4*day+3, daysIn4Years)
	return time.Date(int(year), time.March, 1, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay + day - floorDiv(year*daysIn4Years, 4)
}

// rebaseSecond takes and returns seconds since 1970, of an instant before 1900.
func (z *legacyZone) rebaseSecond(second int64) int64 {
	local := second + z.offset
	day := floorDiv(local, secondsPerDay)
	return time.Date(1970, time.January, 1+int(rebaseDay(day)), 0, 0, int(local-day*secondsPerDay), 0, z.Location).Unix()
}

//nolint:unparam // It has the signature of every converter.
func rebaseDates(a *mem.Arena, stored *vec.Vector) ([]byte, error) {
	days := mem.Make[int32](a, stored.Size)
	for i, day := range vec.Values[int32](stored) {
		days[i] = int32(rebaseDay(int64(day)))
	}
	return mem.Cast[byte](days), nil
}

// rebaseTimestamps changes values in place.
func (f sparkFile) rebaseTimestamps(values []int64, unit arrow.TimeUnit) error {
	const year1900 = -2_208_988_800
	perSecond := int64(time.Second / unit.Multiplier())
	for i, value := range values {
		if value >= year1900*perSecond {
			continue
		}
		zone, second := f.zone(), floorDiv(value, perSecond)
		if zone == nil {
			return fault.InRow(i, "Spark wrote a timestamp before 1900 in its legacy calendar, and the file names no time zone by which to read it; have Spark 3.2 or later write the file again")
		}
		values[i] += (zone.rebaseSecond(second) - second) * perSecond
	}
	return nil
}
