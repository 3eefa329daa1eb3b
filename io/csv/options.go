package csv

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// ReadOptions settle what a file leaves open. The zero value finds out all it can.
type ReadOptions struct {
	// Delimiter is found from the rows if it is 0.
	Delimiter byte
	// LongDelimiter, in its place, is several bytes such as "::", or Whitespace.
	LongDelimiter string
	// Quote is '"' if it is 0; a quoted field that seems to hold whole rows is then
	// an error. NoQuotes makes quotes plain text.
	Quote    byte
	NoQuotes bool
	// Escape, usually '\\', takes the meaning from a delimiter, quote or line end after it.
	Escape byte
	// Encoding is that of text without a byte-order mark; by default, UTF-8.
	Encoding string

	// Skip is the number of lines above the header. If nil, titles are found.
	Skip *int
	// Header makes the first row the header even if it looks like data.
	Header bool
	// HeaderRows, if not 0, is the number of rows in the header. Their names are joined with "_".
	HeaderRows int
	// NoHeader names the columns c1, c2, ...; Names does the same with its own.
	NoHeader bool
	Names    []string

	// Comment starts the lines that are skipped. If it is 0, lines that are clearly
	// comments are, unless NoComments is set.
	Comment    byte
	NoComments bool
	// Footer is the number of last rows to drop. If nil, a last row that looks like
	// a total gets a note, and is an error in an aggregate.
	Footer *int

	// EmptyRows is "skip", the default, or "keep", for rows of bare separators.
	EmptyRows string
	// Copy makes the default keep those that data follows.
	Copy bool
	// EmptyRowsAreData makes the default keep them all, with no note. It is for
	// files that hold only some of a table's columns, as in a Hive folder.
	EmptyRowsAreData bool
	// PadRows fills rows that have too few fields with nulls.
	PadRows bool
	// BadRow, if set, takes the rows that would otherwise be errors. It is called
	// in input order, on every scan.
	BadRow func(BadRow) error

	// Nulls are words that mean null, each as [COLUMNS=]WORD.
	Nulls []string
	// Types are declared, each as COLUMNS=TYPE. AllText declares the rest as text.
	Types   []string
	AllText bool
	// Decimals prefers decimals to floats.
	Decimals bool
	// DecimalMark is '.' or ',', or 0 if the columns are to prove it.
	DecimalMark byte
	// DateFormats are each [COLUMNS=]FORMAT; see docs/types.md.
	DateFormats []string

	// Schema pins the dialect and the types, where the other options leave them open.
	Schema *SavedSchema
}

// Whitespace is the LongDelimiter that stands for any run of spaces and tabs.
const Whitespace = "whitespace"

// A BadRow is a row that was set aside.
type BadRow struct {
	File         string
	Line         int64
	Reason, Text string
}

type emptyRows uint8

const (
	skipAll emptyRows = iota
	keepInner
	keepAll
)

func (o ReadOptions) emptyRows() emptyRows {
	switch {
	case o.EmptyRows == "keep", o.EmptyRows == "" && o.EmptyRowsAreData:
		return keepAll
	case o.EmptyRows == "" && o.Copy:
		return keepInner
	}
	return skipAll
}

const maxHeaderRows = 16

func (o ReadOptions) hasHeader() bool   { return o.Header || o.HeaderRows > 0 }
func (o ReadOptions) lacksHeader() bool { return o.NoHeader || o.Names != nil }

func (o ReadOptions) syntax() syntax {
	x := syntax{o.Delimiter, cmp.Or(o.Quote, '"'), o.Escape}
	if o.LongDelimiter != "" {
		x.delimiter = standIn
	}
	if o.NoQuotes {
		x.quote = 0
	}
	if x.escape == x.quote {
		x.escape = 0
	}
	return x
}

// ParseChar reads a delimiter or the like as users type it: the character, \t or
// \x01, or one of tab, comma, semicolon, bar, pipe and space. Empty text gives 0.
func ParseChar(flag, text string) (byte, error) {
	named := map[string]byte{"": 0, `\t`: '\t', "tab": '\t', "comma": ',', "semicolon": ';', "bar": '|', "pipe": '|', "space": ' ', `\\`: '\\'}
	if c, ok := named[strings.ToLower(text)]; ok {
		return c, nil
	}
	text = unescape(text)
	if len(text) != 1 || text[0] == 0 {
		return 0, fault.Usagef("%s takes one ASCII character, or tab, and not %s", flag, fault.Quote(text))
	}
	return text[0], nil
}

func unescape(text string) string {
	if plain, err := strconv.Unquote(`"` + text + `"`); err == nil {
		return plain
	}
	return text
}

// SetDelimiter sets Delimiter or LongDelimiter from text as users type it.
func (o *ReadOptions) SetDelimiter(text string) error {
	c, err := ParseChar("--delimiter", text)
	o.Delimiter, o.LongDelimiter = c, ""
	if err == nil {
		return nil
	}
	o.LongDelimiter = unescape(text)
	return o.checkLongDelimiter()
}

func (o ReadOptions) checkLongDelimiter() error {
	// A word is more likely a misspelt name.
	isBarred := func(r rune) bool {
		return r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) || strings.ContainsRune("\x00\r\n\x1f\"", r)
	}
	switch long := o.LongDelimiter; {
	case long == "":
	case long != Whitespace && strings.ContainsFunc(long, isBarred):
		return fault.Usagef(`--delimiter takes a character, signs such as :: or \x01, tab or whitespace, and not %s`, fault.Quote(long))
	case o.Delimiter != 0:
		return fault.Usagef("set Delimiter or LongDelimiter, and not both")
	case o.Escape != 0:
		return fault.Usagef("--escape needs a delimiter of one character")
	}
	return nil
}

func checkChar(flag string, c byte) error {
	if c >= 0x80 || c == '\n' || c == '\r' {
		return fault.Usagef("%s must be an ASCII character that is not a line end", flag)
	}
	return nil
}

// Check returns a usage error for options that no input could satisfy.
func (o ReadOptions) Check() error {
	x := o.syntax()
	switch {
	case x.delimiter != 0 && (x.delimiter == x.quote || x.delimiter == x.escape):
		return fault.Usagef("--delimiter must differ from --quote and --escape")
	case o.Skip != nil && *o.Skip < 0:
		return fault.Usagef("--skip takes a number of lines from 0, and not %d", *o.Skip)
	case o.Comment != 0 && (o.Comment == o.Delimiter || o.Comment == x.quote):
		return fault.Usagef("--comment must differ from --delimiter and --quote")
	case o.Footer != nil && *o.Footer < 0:
		return fault.Usagef("--footer takes a number of rows from 0, and not %d", *o.Footer)
	case o.HeaderRows < 0 || o.HeaderRows > maxHeaderRows:
		return fault.Usagef("--header-rows takes a number from 1 to %d, and not %d", maxHeaderRows, o.HeaderRows)
	case o.hasHeader() && o.lacksHeader():
		return fault.Usagef("--header and --header-rows cannot go with --no-header or --names; to replace a header, use --skip 1 with --names")
	case !slices.Contains([]string{"", "keep", "skip"}, o.EmptyRows):
		return fault.Usagef("--empty-rows is keep or skip, and not %s", fault.Quote(o.EmptyRows))
	case o.DecimalMark != 0 && o.DecimalMark != '.' && o.DecimalMark != ',':
		return fault.Usagef("--decimal-mark is a point or a comma, and not %q", o.DecimalMark)
	}
	_, badEncoding := o.encoding()
	_, _, badColumnOption := o.columnRules(nil, cells.Rules{}, false)
	return cmp.Or(checkChar("--delimiter", x.delimiter), checkChar("--quote", x.quote), checkChar("--escape", x.escape),
		checkChar("--comment", o.Comment), o.checkLongDelimiter(), badEncoding, badColumnOption)
}
