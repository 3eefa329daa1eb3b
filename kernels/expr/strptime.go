package expr

import (
	"errors"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// bindStrptime reads text as a CSV column is read under --date-format.
func bindStrptime(c *Call) error {
	format, rules := c.constantText(1, "the format"), new(cells.Rules)
	spelling, err := cells.ParseDateFormat(format)
	if err != nil || !strings.Contains(format, "%") {
		return c.Args[1].node.Errorf("a format to read is made of %%Y or %%y, and %%m %%b %%B %%d %%H %%I %%M %%S %%f %%p %%z")
	}
	c.Returns = timestampType
	if strings.Contains(format, "%z") || format == "%s" {
		c.Returns = utcType
	}
	rules.Declared = c.Returns
	if err := rules.AddDateFormat(spelling, true); err != nil {
		return c.Args[1].node.locate(err)
	}
	parse := cells.NewEvidence(rules).ParsePlan()
	convert := conversion(func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) { return parse.Convert(a, v, nil) })
	if c.node.IsCall("try_strptime") {
		convert = parse.ConvertOrNull
	}
	if l := layoutOf(format); l != nil {
		convert = l.before(convert, c.node.IsCall("try_strptime"))
	}
	c.Loop = func(in *Input) (*vec.Vector, error) {
		v, err := convert.loop(in)
		if cell, ok := errors.AsType[*fault.Cell](err); ok {
			return nil, fault.InRow(cell.Row, "%s does not fit the format %s; try_strptime gives null for such values", fault.Quote(in.Args[0].Text(cell.Row)), fault.Quote(format))
		}
		return v, err
	}
	return nil
}

// A layout is a format whose parts are all numbers, as it is written with their leading zeros.
type layout struct {
	size int
	// template has the text with zeros for the digits, and limits what each byte may be above that, taken from 0x7f.
	template, limits [3]uint64
	// used has the high bit of each byte of the template.
	used [3]uint64
	// places are those of the century, year, month, day, hour, minute and second, or -1.
	places [7]int
}

// layoutOf returns nil if the format has other parts, or is not a whole date.
func layoutOf(format string) *layout {
	directives, err := parseFormat(format)
	l := &layout{places: [7]int{-1, -1, -1, -1, -1, -1, -1}}
	var template, limits []byte
	for _, d := range directives {
		template, limits = append(template, d.text...), append(limits, strings.Repeat("\x7f", len(d.text))...)
		part := strings.IndexByte("YmdHMS", d.letter) + 1
		switch {
		case d.letter == 0:
			continue
		case part == 0 || l.places[part] >= 0 || d.width == 1:
			return nil
		}
		template, limits = append(template, strings.Repeat("0", d.width)...), append(limits, strings.Repeat("\x76", d.width)...)
		l.places[part] = len(template) - 2
	}
	l.size, l.places[0] = len(template), l.places[1]-2
	if err != nil || l.size > 8*len(l.template) || min(l.places[1], l.places[2], l.places[3]) < 0 || strings.TrimSpace(format) != format {
		return nil
	}
	copy(mem.Cast[byte](l.template[:]), template)
	copy(mem.Cast[byte](l.limits[:]), limits)
	copy(mem.Cast[byte](l.used[:]), strings.Repeat("\x80", l.size))
	return l
}

// read returns the microseconds of a span of a vector, and whether it has just this layout. If so, exists is
// false where the month or the day is none of the calendar's. Other odd parts, such as hour 24, count as another layout.
func (l *layout) read(cal *calendar, text []byte) (micros int64, matches, exists bool) {
	raw, wrong := mem.RawOf(text), uint64(len(text)^l.size)
	for i := range l.template {
		above := raw.Word(8*i) ^ l.template[i]
		wrong |= (above&^highBits + l.limits[i] | above) & l.used[i]
	}
	if wrong != 0 {
		return 0, false, false
	}
	number := func(part int) int64 {
		if at := l.places[part]; at >= 0 {
			return 10*int64(raw.Byte(at)&0xf) + int64(raw.Byte(at+1)&0xf)
		}
		return 0
	}
	year, month, day, hour, minute, second := 100*number(0)+number(1), number(2), number(3), number(4), number(5), number(6)
	months := 12*year + min(month, 12) - 1
	days := cal.monthStart(months) + day - 1
	// Each difference is negative if a part is out of range. Branches on them might not be predicted.
	matches = (year-1)|(23-hour)|(59-minute)|(59-second) >= 0
	exists = (month-1)|(12-month)|(day-1)|(cal.monthStart(months+1)-1-days) >= 0
	return (days*secondsPerDay + 3600*hour + 60*minute + second) * 1e6, matches, exists
}

// before returns a conversion that leaves to general only the rows that l does not read. With orNull, dates that do not exist are null.
func (l *layout) before(general conversion, orNull bool) conversion {
	return func(a *mem.Arena, text *vec.Vector) (*vec.Vector, error) {
		cal, out := theCalendar(), mem.Make[int64](a, text.Size)
		done, exists := mem.Make[bool](a, text.Size), mem.Make[bool](a, text.Size)
		for row := range out {
			out[row], done[row], exists[row] = l.read(cal, text.Text(row))
		}
		null := arith.AndNot(a, done, exists)
		if !orNull {
			done, null = arith.AndNot(a, done, null), nil
		}
		if rest := vec.Where(a, done, false); len(rest) > 0 {
			others, err := general(a, text.Take(a, rest, false).Flat(a))
			if err != nil {
				return nil, amongRows(err, rest)
			}
			others = others.Flat(a)
			for i, micros := range vec.Values[int64](others) {
				out[rest[i]] = micros
			}
			null = arith.Or(a, null, spread(a, others.Null, rest, text.Size))
		}
		return vec.Of(timestampType, out, null), nil
	}
}
