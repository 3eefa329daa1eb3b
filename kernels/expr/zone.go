package expr

import (
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func withoutZone(t arrow.DataType) arrow.DataType { return &arrow.TimestampType{Unit: unitOf(t)} }

// loadZone takes a name or an offset. Package time would take Local for the machine's zone.
func loadZone(name string) (*time.Location, error) {
	location, err := (&arrow.TimestampType{TimeZone: name}).GetZone()
	if err != nil || strings.EqualFold(name, "local") || strings.EqualFold(name, "localtime") {
		return nil, fault.Usagef("%s is not a time zone; give a name such as Europe/Paris or UTC, or an offset such as +01:00", fault.Quote(name))
	}
	return location, nil
}

// location is loadZone for the zone of a value at n.
func (s *Scope) location(n *Node, zone string) *time.Location {
	location, err := loadZone(zone)
	if err != nil {
		s.fail(n.locate(err))
	}
	return location
}

// location returns the zone of type t, which is UTC if it has none.
func (c *Call) location(t arrow.DataType) *time.Location {
	return c.scope.location(c.node, cast.Zone(t))
}

// A zone remembers the offsets that one vector has needed, as package time is slow to find them.
type zone struct {
	location *time.Location
	// periods are in order, and last is the one that was used last.
	periods []zonePeriod
	last    zonePeriod
}

// A zonePeriod is the seconds from start, up to but without end, that have one offset.
type zonePeriod struct{ start, end, offset int64 }

// offset is the seconds that the zone is ahead of UTC at an instant.
func (z *zone) offset(seconds int64) int64 {
	if seconds < z.last.start || seconds >= z.last.end {
		z.find(seconds)
	}
	return z.last.offset
}

func (z *zone) find(seconds int64) {
	at := sort.Search(len(z.periods), func(i int) bool { return z.periods[i].end > seconds })
	if at < len(z.periods) && z.periods[at].start <= seconds {
		z.last = z.periods[at]
		return
	}
	t := time.Unix(seconds, 0).In(z.location)
	_, offset := t.Zone()
	z.last = zonePeriod{math.MinInt64, math.MaxInt64, int64(offset)}
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		z.last.start = start.Unix()
	}
	if !end.IsZero() {
		z.last.end = end.Unix()
	}
	z.periods = slices.Insert(z.periods, at, z.last)
}

// offsetOfLocal is the offset at a time on the zone's clocks. One that comes twice
// is the later, and one that is skipped has the offset from before, as in DuckDB.
func (z *zone) offsetOfLocal(seconds int64) int64 {
	after := z.offset(seconds + secondsPerDay)
	if z.offset(seconds-after) == after {
		return after
	}
	return z.offset(seconds - secondsPerDay)
}

// toLocal returns what the clocks of a zone show at the instants of v.
func toLocal(a *mem.Arena, v *vec.Vector, location *time.Location) (*vec.Vector, error) {
	z := &zone{location: location}
	return shifted(a, v, withoutZone(v.Type), location, z.offset, 1)
}

// fromLocal undoes toLocal, and gives type t, which has the unit of v.
func fromLocal(a *mem.Arena, v *vec.Vector, location *time.Location, t arrow.DataType) (*vec.Vector, error) {
	z := &zone{location: location}
	return shifted(a, v, t, location, z.offsetOfLocal, -1)
}

func shifted(a *mem.Arena, v *vec.Vector, t arrow.DataType, location *time.Location, offset func(seconds int64) int64, sign int64) (*vec.Vector, error) {
	if location == time.UTC {
		return v.WithType(t), nil
	}
	out, perSecond := counted(a, v, time.Second), sign*ticksIn(time.Second, t)
	for i, n := range vec.Values[int64](v) {
		if v.Null != nil && v.Null[i] {
			continue
		}
		shift := offset(out[i]) * perSecond
		out[i] = n + shift
		if out[i] < n != (shift < 0) {
			return nil, outOfRange(&Input{Args: []*vec.Vector{v}}, i)
		}
	}
	return vec.Of(t, out, v.Null), nil
}

// acrossZones converts between a timestamp with a zone and a date or timestamp
// with none, which is the time on that zone's clocks.
func acrossZones(from, to arrow.DataType, location *time.Location) conversion {
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		if cast.Zone(from) != "" {
			local, err := toLocal(a, v, location)
			if err != nil {
				return nil, err
			}
			return cast.Exact(a, local, to)
		}
		local, err := cast.Exact(a, v, withoutZone(to))
		if err != nil {
			return nil, err
		}
		return fromLocal(a, local.Flat(a), location, to)
	}
}

// inZone takes timestamps with no zone as times on the clocks of the zone of t.
func inZone(a *mem.Arena, local *vec.Vector, t arrow.DataType) (*vec.Vector, error) {
	location, err := loadZone(cast.Zone(t))
	if err != nil {
		return nil, err
	}
	return fromLocal(a, local.Flat(a), location, t)
}

// clockOf converts timestamps to their time of day.
func clockOf(from, to arrow.DataType, location *time.Location) conversion {
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		local, err := toLocal(a, v, location)
		if err != nil {
			return nil, err
		}
		nanos, perDay, tick := counted(a, local, day), ticksIn(day, from), int64(unitOf(from).Multiplier())
		for i, n := range vec.Values[int64](local) {
			nanos[i] = (n - nanos[i]*perDay) * tick
		}
		return cast.Exact(a, vec.Of(arrow.FixedWidthTypes.Time64ns, nanos, v.Null), to)
	}
}

// local makes argument i, if it has a zone, the time on that zone's clocks.
func (c *Call) local(i int) {
	if t := c.Args[i].Type; cast.Zone(t) != "" {
		c.Convert(i, withoutZone(t))
	}
}

func bindTimezone(c *Call) error {
	switch c.Args[1].Type.ID() {
	case arrow.TIME64:
		return c.Refuse(1, "a date")
	case arrow.DATE32:
		c.Convert(1, timestampType)
	}
	t := c.Args[1].Type
	c.Returns = &arrow.TimestampType{Unit: unitOf(t), TimeZone: "UTC"}
	if cast.Zone(t) != "" {
		c.Returns = withoutZone(t)
	}
	return c.compiled(0, func(name string) (Loop, error) {
		location, err := loadZone(name)
		return func(in *Input) (*vec.Vector, error) {
			if cast.Zone(t) != "" {
				return toLocal(in.Arena, in.Args[1], location)
			}
			return fromLocal(in.Arena, in.Args[1], location, c.Returns)
		}, err
	})
}
