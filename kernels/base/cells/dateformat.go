package cells

import (
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A DateFormat is one way of writing dates.
type DateFormat struct {
	name string
	// patterns are tried in turn; a time of day may follow each.
	patterns []string
	// usual formats take ISO dates and those with a month's name as well.
	usual bool
	// leastDigits is the fewest that an epoch may have.
	leastDigits int
}

var (
	isoDates   = DateFormat{name: "iso", usual: true}
	dayFirst   = DateFormat{name: "dmy", usual: true, patterns: []string{"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"}}
	monthFirst = DateFormat{name: "mdy", usual: true, patterns: []string{"%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"}}
	// unambiguous takes the dates that need no proof of their order.
	unambiguous = DateFormat{usual: true, patterns: []string{}}
	// lookalikes are never taken, as they prove no century or no day, or could be
	// versions. A column in one of them is not ordered as text.
	lookalikes = [...]string{
		"%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%y/%m/%d", "%y-%m-%d", "%d-%b-%y", "%d %b %y", "%b %d, %y",
		"%Y.%m.%d", "%d%b%Y", "%b %Y", "%b-%Y", "%b-%y", "%m/%Y", "%Y-%b", "%Y %b",
	}
	// yearless patterns only put a pivot's columns in order.
	yearless = []string{"%b", "%b.", "%b %d", "%d %b", "%d-%b"}
	// clearPatterns need no proof of their order.
	clearPatterns = []string{"%Y/%m/%d", "%Y-%m-%d", "%d %b %Y", "%d-%b-%Y", "%d. %b %Y", "%d/%b/%Y", "%b %d, %Y", "%b %d %Y"}
)

const allLookalikes = 1<<len(lookalikes) - 1

func isYearFirst(pattern string) bool { return strings.HasPrefix(pattern, "%y") }

// lookalikes returns those that fit every cell.
func (e *Evidence) lookalikes() (patterns []string) {
	for i, pattern := range lookalikes {
		if e.notLookalike>>i&1 == 0 && e.has(someLookalike) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// epochs is the format of seconds since 1970 in UTC.
const epochs = "%s"

// ParseDateFormat reads iso, dmy or mdy, a strftime format such as %d.%m.%Y, or
// the like of DD.MM.YYYY.
func ParseDateFormat(name string) (DateFormat, error) {
	for _, format := range []DateFormat{isoDates, dayFirst, monthFirst} {
		if strings.EqualFold(name, format.name) {
			return format, nil
		}
	}
	if name == epochs {
		return DateFormat{name: name}, nil
	}
	pattern := strings.NewReplacer("%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%e", "%d", "%-d", "%d", "%-m", "%m", "%B", "%b").Replace(name)
	if !strings.Contains(name, "%") {
		pattern = strings.NewReplacer("HH:MM:SS", "%H:%M:%S", "HH:MM", "%H:%M", "YYYY", "%Y", "YY", "%y",
			"MMMM", "%b", "MMM", "%b", "MM", "%m", "M", "%m", "DD", "%d", "D", "%d").Replace(strings.ToUpper(name))
	}
	known := strings.NewReplacer("%%", "", "%Y", "", "%y", "", "%m", "", "%b", "", "%d", "", "%H", "", "%I", "", "%M", "", "%S", "", "%f", "", "%p", "", "%z", "")
	if strings.Contains(known.Replace(pattern), "%") || !strings.Contains(strings.ToLower(pattern), "%y") {
		return DateFormat{}, fault.Usagef("--date-format %s is not a format: give dmy, mdy, %%s, or the like of %%d.%%m.%%Y made of %%Y or %%y and %%m %%b %%d %%H %%I %%M %%S %%f %%p %%z", fault.Quote(name))
	}
	return DateFormat{name: name, patterns: []string{pattern}}, nil
}

// parse reads trimmed text.
func (f *DateFormat) parse(text []byte) (moment, bool) {
	if f.name == epochs {
		return parseEpoch(text, f.leastDigits)
	}
	if f.usual {
		if m, ok := parseISO(text); ok || f.patterns == nil {
			return m, ok
		}
	}
	for _, pattern := range f.patterns {
		if m, ok := parsePattern(text, pattern); ok {
			m.facts |= orderMatters
			return m, true
		}
	}
	for i := 0; f.usual && i < len(clearPatterns); i++ {
		if m, ok := parsePattern(text, clearPatterns[i]); ok {
			return m, true
		}
	}
	return moment{}, false
}
