package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// An epoch is the day from which a workbook counts its dates.
type epoch uint8

const (
	// epoch1900 makes 1 the first of January 1900, and 60 a 29 February that never was.
	epoch1900 epoch = iota
	// epoch1899 agrees with it from 61 on, and has no such day. LibreOffice counts so.
	epoch1899
	epoch1904
)

const (
	millisPerDay = 86_400_000
	// These are serial numbers in epoch1899.
	serialOf1970, serialOf1904, serialOfYear1, serialOfYear10000 = 25569, 1462, -693593, 2958466
	falseLeapDay                                                 = 60

	// exactDigits are those of a number that every spreadsheet keeps.
	exactDigits = 15
	// valueRoom is the most by which a value's text is longer than what is stored.
	valueRoom = 64
)

var (
	durationType = arrow.FixedWidthTypes.Duration_ms
	errNoResult  = errors.New("its formula has no stored result, as no spreadsheet program has saved the workbook; open and save it in one, or leave the cell out with --select or --range")
)

// appendValue appends the text that stands for a cell, in the spelling that needs no proof.
func (b *workbook) appendValue(out []byte, c cell, stored []byte) ([]byte, error) {
	switch c.kind {
	case sharedCell, textCell:
		return append(out, stored...), nil
	case boolCell:
		value, err := strconv.ParseBool(mem.String(bytes.TrimSpace(stored)))
		if err != nil {
			return out, misfit(stored, "true or false")
		}
		return strconv.AppendBool(out, value), nil
	case isoCell:
		return appendISO(out, stored, c.format.kind()), nil
	case noResultCell:
		return out, errNoResult
	}
	switch c.format.kind() {
	case plainFormat:
		return appendNumber(out, stored)
	case codeFormat:
		var digits [valueRoom]byte
		number, err := appendNumber(digits[:0], stored)
		return appendCode(out, number, b.styles.pattern(c.format)), err
	}
	millis, ok := parseSerial(stored)
	if !ok {
		return appendNumber(out, stored)
	}
	switch kind := shownAs(c.format.kind(), millis); kind {
	case timeFormat:
		return appendClock(out, millis), nil
	case durationFormat:
		return append(out, format.Value(vec.Of(durationType, []int64{millis}, nil), 0)...), nil
	default:
		if date, ok := b.epoch.appendDate(out, millis, kind == timestampFormat); ok {
			return date, nil
		}
	}
	return appendNumber(out, stored)
}

func misfit(stored []byte, want string) error {
	return fmt.Errorf("it is damaged: %s is stored as %s, and is not; %s", fault.Quote(stored), want, saveAgain)
}

// appendNumber gives a float its shortest digits: Excel stores 0.1 as 0.10000000000000001.
// Whole digits stay as they are, however many.
func appendNumber(out, stored []byte) ([]byte, error) {
	if isShortest(stored) {
		return append(out, stored...), nil
	}
	f, ok := parseFloat(stored)
	switch size := math.Abs(f); {
	case !ok:
		return out, misfit(stored, "a number")
	case size == 0:
		return append(out, '0'), nil
	case size < 1e-7 || size >= 1e21:
		return strconv.AppendFloat(out, f, 'e', -1, 64), nil
	}
	return strconv.AppendFloat(out, f, 'f', -1, 64), nil
}

func parseFloat(stored []byte) (f float64, ok bool) {
	f, err := strconv.ParseFloat(mem.String(bytes.TrimSpace(stored)), 64)
	return f, err == nil
}

func isShortest(number []byte) bool {
	digits := number
	if hasPrefix(number, "-") {
		digits = number[1:]
	}
	point := -1
	for i, c := range digits {
		if c-'0' > 9 {
			if c != '.' || point >= 0 {
				return false
			}
			point = i
		}
	}
	if point < 0 {
		return len(digits) > 0 && (digits[0] != '0' || len(number) == 1)
	}
	last := len(digits) - 1
	return last <= exactDigits && point > 0 && point < last && digits[last] != '0' && (digits[0] != '0' || point == 1)
}

// appendCode puts the digits of a whole number in the places of a pattern's zeros.
func appendCode(out, number []byte, pattern string) []byte {
	if bytes.ContainsFunc(number, func(c rune) bool { return c < '0' || c > '9' }) {
		return append(out, number...)
	}
	var shown [longestPattern]byte
	for i := len(pattern) - 1; i >= 0; i-- {
		shown[i] = pattern[i]
		if last := len(number) - 1; pattern[i] == '0' && last >= 0 {
			shown[i], number = number[last], number[:last]
		}
	}
	return append(append(out, number...), shown[:len(pattern)]...)
}

// parseSerial rounds a number of days to milliseconds, which is as fine as Excel
// goes. What a float holds beyond them is noise.
func parseSerial(stored []byte) (millis int64, ok bool) {
	days, ok := parseFloat(stored)
	return int64(math.Round(days * millisPerDay)), ok && math.Abs(days) < serialOfYear10000
}

// shownAs returns the kind of format that shows all of a value, which its own may not.
func shownAs(kind formatKind, millis int64) formatKind {
	const year = 366 * millisPerDay
	switch inOneDay := millis >= 0 && millis < millisPerDay; {
	case kind == timeFormat && millis > year:
		return timestampFormat
	case kind == timeFormat && !inOneDay:
		return durationFormat
	}
	return kind
}

// appendDate reports false for a day outside the years 1 to 9999.
func (e epoch) appendDate(out []byte, millis int64, withTime bool) ([]byte, bool) {
	clock := (millis%millisPerDay + millisPerDay) % millisPerDay
	serial := (millis - clock) / millisPerDay
	switch {
	case e == epoch1904:
		serial += serialOf1904
	case e == epoch1900 && serial > 0 && serial < falseLeapDay:
		serial++
	case e == epoch1900 && serial == 0 && clock > 0:
		return appendClock(out, clock), true
	case e == epoch1900 && (serial == 0 || serial == falseLeapDay):
		// These are no days. They are written as Excel shows them, and so stay text.
		out = append(out, [...]string{"1900-01-00", "1900-02-29"}[serial/falseLeapDay]...)
		return appendTimeOfDay(out, clock, false), true
	}
	if serial < serialOfYear1 || serial >= serialOfYear10000 {
		return out, false
	}
	year, month, day := time.Unix((serial-serialOf1970)*(millisPerDay/1000), 0).UTC().Date()
	out = appendTwo(appendTwo(out, year/100), year%100)
	out = appendTwo(append(appendTwo(append(out, '-'), int(month)), '-'), day)
	return appendTimeOfDay(out, clock, withTime), true
}

func appendTwo(out []byte, n int) []byte { return append(out, byte('0'+n/10), byte('0'+n%10)) }

func appendTimeOfDay(date []byte, clock int64, evenMidnight bool) []byte {
	if clock == 0 && !evenMidnight {
		return date
	}
	return appendClock(append(date, 'T'), clock)
}

func appendClock(out []byte, millis int64) []byte {
	seconds, fraction := int(millis/1000), int(millis%1000)
	out = append(appendTwo(out, seconds/3600), ':')
	out = appendTwo(append(appendTwo(out, seconds/60%60), ':'), seconds%60)
	if fraction == 0 {
		return out
	}
	return bytes.TrimRight(appendTwo(append(out, '.', byte('0'+fraction/100)), fraction%100), "0")
}

// appendISO leaves out the midnight that writers add to a date, and the day that they add to a time.
func appendISO(out, stored []byte, kind formatKind) []byte {
	date, clock, hasBoth := bytes.Cut(stored, []byte{'T'})
	switch day := string(date); {
	case hasBoth && (day == "" || kind == timeFormat && (day == "1899-12-30" || day == "1899-12-31")):
		return append(out, bytes.TrimSuffix(clock, []byte{'Z'})...)
	case hasBoth && kind == dateFormat && len(bytes.Trim(clock, "0:.Z")) == 0:
		return append(out, date...)
	}
	return append(out, stored...)
}
