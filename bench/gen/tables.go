package gen

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// visits has 2 emails for every 5 rows, and 1 to 7 different pages a row, of 200.
func visits(rows uint64) []column {
	const pageCount, mostPages = 200, 7
	topics := strings.Fields(`Auto Mail Finance News Sports Search Weather Shop Travel Music
		Movies Games Health Food Style Maps Jobs Homes Tech Video`)
	pages := slices.Clone(topics)
	for i := len(topics); i < pageCount; i++ {
		pages = append(pages, fmt.Sprintf("%s/%03d", topics[i%len(topics)], i))
	}
	domains := []string{"@example.com", "@example.net", "@example.org"}
	return []column{
		text("email", 40, func(to []byte, r rng) []byte {
			id := r.below(max(rows/5*2, 1))
			person := rng{state: mix64(id)}
			for range 3 + person.below(6) {
				to = append(to, byte('a'+person.below(26)))
			}
			return append(strconv.AppendUint(to, id, 10), pick(&person, domains)...)
		}),
		text("page", mostPages*len("Weather/000;"), func(to []byte, r rng) []byte {
			var seen [pageCount]bool
			for left := 1 + r.below(mostPages); left > 0; {
				if page := r.skewed(pageCount); !seen[page] {
					seen[page], to, left = true, append(append(to, pages[page]...), ';'), left-1
				}
			}
			return to[:len(to)-1]
		}),
	}
}

// sales has a customer for every 10 rows.
func sales(rows uint64) []column {
	return []column{
		between("year", 2000, 2024),
		text("quarter", 2, func(to []byte, r rng) []byte { return append(to, 'Q', byte('1'+r.below(12)/3)) }).following("month"),
		between("month", 1, 12),
		label("store", "store_", 3, 200),
		label("customer", "cust", 7, rows/10),
		between("units", 1, 99),
		amount("sales", 1000),
	}
}

// wide has a site for every 200 rows, and 24 measures of which 5% are null.
func wide(rows uint64) []column {
	columns := []column{rowNumber(), label("site", "station", 4, rows/200)}
	for i := range 24 {
		columns = append(columns, amount(fmt.Sprintf("m%02d", i+1), 10_000).withNulls(20))
	}
	return columns
}

// trips has a column of each common type.
func trips(uint64) []column {
	const firstDay, days, secondsPerDay = 19723, 366, 86400 // the year 2024
	categories := strings.Fields("standard shared premium airport night van bike tour")
	notes := []string{"on time", "late pickup", "paid in cash", "two stops, then home", `asked for "the short way"`, "left a bag\nreturned next day"}
	return []column{
		rowNumber(),
		fixed("started", &arrow.TimestampType{Unit: arrow.Microsecond}, func(r rng) int64 {
			return int64((firstDay+r.below(days))*secondsPerDay+r.below(secondsPerDay)) * 1e6
		}),
		fixed("day", arrow.FixedWidthTypes.Date32, func(r rng) int32 { return int32(firstDay + r.below(days)) }).following("started"),
		between("zone", 1, 265),
		amount("distance", 50),
		amount("fare", 200),
		fixed("latitude", arrow.PrimitiveTypes.Float64, func(r rng) float64 { return float64(40<<47+r.below(1<<47)) / (1 << 47) }),
		text("category", len("standard"), func(to []byte, r rng) []byte { return append(to, categories[r.skewed(uint64(len(categories)))]...) }),
		fixed("paid", arrow.FixedWidthTypes.Boolean, func(r rng) bool { return r.below(4) > 0 }),
		text("token", 32, func(to []byte, r rng) []byte {
			var token [16]byte
			binary.LittleEndian.PutUint64(token[:], r.word())
			binary.LittleEndian.PutUint64(token[8:], r.word())
			return hex.AppendEncode(to, token[:])
		}),
		text("note", 32, func(to []byte, r rng) []byte {
			if r.below(5) < 3 {
				return to
			}
			return append(to, notes[r.skewed(uint64(len(notes)))]...)
		}),
	}
}

func rowNumber() column {
	return fixed("id", arrow.PrimitiveTypes.Int64, func(r rng) int64 { return int64(r.row + 1) })
}

func between(name string, least, most uint64) column {
	return fixed(name, arrow.PrimitiveTypes.Int64, func(r rng) int64 { return int64(least + r.below(most-least+1)) })
}

// amount has two decimals and stays under limit.
func amount(name string, limit uint64) column {
	return fixed(name, arrow.PrimitiveTypes.Float64, func(r rng) float64 { return float64(r.below(100*limit)) / 100 })
}

// label is a prefix and one of count numbers, padded to at least width digits.
func label(name, prefix string, width int, count uint64) column {
	count = max(count, 1)
	pattern := prefix + strings.Repeat("0", max(width, len(strconv.FormatUint(count-1, 10))))
	return text(name, len(pattern), func(to []byte, r rng) []byte {
		to = append(to, pattern...)
		for n, at := r.below(count), len(to)-1; n > 0; n, at = n/10, at-1 {
			to[at] += byte(n % 10)
		}
		return to
	})
}
