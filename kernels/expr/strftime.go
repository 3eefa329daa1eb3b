package expr

import (
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A directive is some text of a format and then, unless letter is 0, a part of the time.
type directive struct {
	text   string
	letter byte
	// width is the least number of digits.
	width int
}

const (
	// timeLetters are the directives, and timeWidths their usual widths.
	timeLetters = "YyGmdejHIMSfgnuwVUWaAbBhpz"
	timeWidths  = "42422232222639112220000000"
	// longestPart is more than the bytes that any directive gives.
	longestPart = 20
)

func parseFormat(format string) ([]directive, error) {
	format = strings.NewReplacer("%%", "%%", "%c", "%Y-%m-%d %H:%M:%S", "%x", "%Y-%m-%d", "%F", "%Y-%m-%d", "%X", "%H:%M:%S", "%T", "%H:%M:%S").Replace(format)
	var directives []directive
	for {
		text, rest, found := strings.Cut(format, "%")
		if !found {
			return append(directives, directive{text: text}), nil
		}
		rest, unpadded := strings.CutPrefix(rest, "-")
		letter := rest[:min(len(rest), 1)]
		i := strings.Index(timeLetters, letter)
		switch {
		case letter == "%":
			directives = append(directives, directive{text: text + "%"})
		case letter == "" || i < 0:
			return nil, fault.Usagef("the format has %s, and its directives are %%Y %%y %%m %%b %%B %%d %%j %%a %%A %%u %%w %%G %%V %%U %%W %%H %%I %%p %%M %%S %%g %%f %%n %%z and %%%%", fault.Quote("%"+letter))
		case unpadded || letter == "e":
			directives = append(directives, directive{text, letter[0], 1})
		default:
			directives = append(directives, directive{text, letter[0], int(timeWidths[i] - '0')})
		}
		format = rest[1:]
	}
}

func bindStrftime(c *Call) error {
	t := c.Args[0].Type
	location := c.location(t)
	return c.compiled(1, func(format string) (Loop, error) {
		directives, err := parseFormat(format)
		longest := 0
		for _, d := range directives {
			longest += len(d.text) + longestPart
			if isClock(t) && d.letter != 0 && !strings.Contains("HIMSfgnp", string(d.letter)) {
				return nil, fault.Usagef("a time of day has no %%%c", d.letter)
			}
		}
		return func(in *Input) (*vec.Vector, error) { return strftime(in, directives, longest, location), nil }, err
	})
}

// A localTime is a time as a format shows it.
type localTime struct {
	civilDate
	days, seconds, nanos, offset int64
}

func strftime(in *Input, directives []directive, longest int, location *time.Location) *vec.Vector {
	v, cal, z := in.Args[0], theCalendar(), &zone{location: location}
	out := vec.NewBuilder(in.Arena, in.Rows, in.Rows*min(longest, 32))
	perSecond, perDay := newDivisor(max(ticksIn(time.Second, v.Type), 1)), newDivisor(secondsPerDay)
	isDate, tick := v.Type.ID() == arrow.DATE32, int64(unitOf(v.Type).Multiplier())
	for i, n := range ticksOf(in.Arena, v) {
		if in.IsNull(i) {
			out.AppendNull()
			continue
		}
		t := localTime{days: n}
		if !isDate {
			seconds := perSecond.floor(n)
			t.nanos, t.offset = (n-seconds*perSecond.by)*tick, z.offset(seconds)
			t.days = perDay.floor(seconds + t.offset)
			t.seconds = seconds + t.offset - t.days*secondsPerDay
		}
		t.civilDate = cal.date(t.days)
		text := out.Room(longest)
		for _, d := range directives {
			if len(d.text) == 1 {
				text = append(text, d.text[0])
			} else if d.text != "" {
				text = append(text, d.text...)
			}
			if d.letter != 0 {
				text = t.append(text, d, cal)
			}
		}
		out.End(text)
	}
	return out.Vector(textType)
}

func (t *localTime) append(text []byte, d directive, cal *calendar) []byte {
	var n int64
	switch d.letter {
	case 'Y':
		n = int64(t.year)
	case 'y':
		n = int64(max(t.year, -t.year) % 100)
	case 'm':
		n = int64(t.month)
	case 'd', 'e':
		n = int64(t.day)
	case 'j':
		n = int64(t.yearDay)
	case 'H':
		n = t.seconds / 3600
	case 'I':
		n = (t.seconds/3600+11)%12 + 1
	case 'M':
		n = t.seconds / 60 % 60
	case 'S':
		n = t.seconds % 60
	case 'g':
		n = t.nanos / 1e6
	case 'f':
		n = t.nanos / 1e3
	case 'n':
		n = t.nanos
	case 'u':
		n = daysSinceMonday(t.days) + 1
	case 'w':
		n = daysSinceSunday(t.days)
	case 'G':
		n, _ = cal.isoWeek(t.days)
	case 'V':
		_, n = cal.isoWeek(t.days)
	case 'U':
		n = (int64(t.yearDay) + 6 - daysSinceSunday(t.days)) / 7
	case 'W':
		n = (int64(t.yearDay) + 6 - daysSinceMonday(t.days)) / 7
	case 'a':
		return append(text, time.Weekday(daysSinceSunday(t.days)).String()[:3]...)
	case 'A':
		return append(text, time.Weekday(daysSinceSunday(t.days)).String()...)
	case 'b', 'h':
		return append(text, time.Month(t.month).String()[:3]...)
	case 'B':
		return append(text, time.Month(t.month).String()...)
	case 'p':
		return append(text, "AP"[t.seconds/(12*3600)], 'M')
	default:
		minutes := max(t.offset, -t.offset) / 60
		text = appendPadded(append(text, "+-"[bit[int32](t.offset < 0)]), minutes/60, 2)
		if minutes%60 == 0 {
			return text
		}
		return appendPadded(append(text, ':'), minutes%60, 2)
	}
	return appendPadded(text, n, d.width)
}

func appendPadded(text []byte, n int64, width int) []byte {
	switch u := uint64(n); {
	case width == 2 && u < 100:
		return append(text, byte('0'+u/10), byte('0'+u%10))
	case width == 4 && u < 10000:
		return append(text, byte('0'+u/1000), byte('0'+u/100%10), byte('0'+u/10%10), byte('0'+u%10))
	}
	for least := int64(10); width > 1 && n >= 0; least, width = least*10, width-1 {
		if n < least {
			text = append(text, '0')
		}
	}
	return strconv.AppendInt(text, n, 10)
}
