package xlsx

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// WriteOptions shape a workbook.
type WriteOptions struct {
	// Header, if nil, is written unless the input had none.
	Header *bool
}

const (
	declaration       = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	mainSpace         = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relationshipTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	relationshipsTag  = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	contentTypes      = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	otherFormat = "write Parquet or CSV instead"
)

// fixedParts are the same in every workbook.
var fixedParts = [...]struct{ name, xml string }{
	{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentTypes + `sheet.main+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentTypes + `worksheet+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + contentTypes + `styles+xml"/></Types>`},
	{"_rels/.rels", relationshipsTag + `<Relationship Id="rId1" Type="` + relationshipTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook ` + mainSpace + ` xmlns:r="` + relationshipTypes + `"><bookViews><workbookView/></bookViews>` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", relationshipsTag + `<Relationship Id="rId1" Type="` + relationshipTypes + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relationshipTypes + `/styles" Target="styles.xml"/></Relationships>`},
}

// A sink writes one sheet. Workers make the XML of the cells; the lane adds their
// references, and the compressor deflates blocks side by side. Text is written in
// its cells, as a table of shared strings would have to be held whole.
type sink struct {
	names []string
	// starts has the start of a cell of each column, up to the number of its row.
	starts  []string
	archive *zip.Writer
	sheet   io.Writer
	rows    int
	xml     []byte
}

// NewSink returns a sink that writes the rows of in to w, as a workbook of one sheet.
func NewSink(env *flow.Env, in plan.Schema, w io.Writer, options WriteOptions) (flow.Sink, error) {
	if len(in.Columns) > maxColumns {
		return nil, fault.At(fault.Place{}, "", "%d columns are more than the %d that a sheet holds; choose some with select, or %s", len(in.Columns), maxColumns, otherFormat)
	}
	s := &sink{names: in.Names(), archive: zip.NewWriter(w)}
	s.archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		compressor := storage.NewCompressor(storage.Unclosed{Writer: w}, storage.Deflate, env.Threads)
		env.Enlist(storage.Cleanup(compressor.Abandon))
		return compressor, nil
	})
	header := make([]*vec.Vector, len(in.Columns))
	for i, name := range s.names {
		var err error
		if header[i], err = textCells(nil, vec.Strings(name), headerStyle); err != nil {
			return nil, fault.At(fault.Place{}, name, "as a name, %v", err)
		}
		s.starts = append(s.starts, `<c r="`+columnName(int32(i)))
	}
	hasHeader := *cmp.Or(options.Header, new(!in.Headerless)) && len(header) > 0
	// Nothing is written before the first rows, so that a run that fails early leaves a pipe empty.
	start := func() error {
		if s.sheet != nil {
			return nil
		}
		if err := s.startSheet(in, hasHeader); err != nil || !hasHeader {
			return err
		}
		return s.writeRows(1, header)
	}
	return flow.Ordered(func(b *flow.Batch) (func() error, error) {
		cols := make([]*vec.Vector, len(b.Cols))
		for i, v := range b.Cols {
			var err error
			if cols[i], err = cellsOf(b.Arena, v); err != nil {
				return nil, b.Explain(s.names[i], err)
			}
		}
		return func() error {
			if err := start(); err != nil {
				return err
			}
			return s.writeRows(b.Rows, cols)
		}, nil
	}, func() error {
		if err := start(); err != nil {
			return err
		}
		if _, err := io.WriteString(s.sheet, "</sheetData></worksheet>"); err != nil {
			return err
		}
		return s.archive.Close()
	}), nil
}

// create starts a part. Its time is the earliest that zip has, so that every run gives the same bytes.
func (s *sink) create(name, xml string) (io.Writer, error) {
	w, err := s.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err == nil {
		_, err = io.WriteString(w, declaration+xml)
	}
	return w, err
}

func (s *sink) startSheet(in plan.Schema, frozen bool) (err error) {
	for _, part := range append(fixedParts[:], struct{ name, xml string }{"xl/styles.xml", stylesXML()}) {
		if _, err := s.create(part.name, part.xml); err != nil {
			return err
		}
	}
	var xml strings.Builder
	xml.WriteString(`<worksheet ` + mainSpace + `>`)
	if frozen {
		xml.WriteString(`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/><selection pane="bottomLeft"/></sheetView></sheetViews>`)
	}
	if len(in.Columns) > 0 {
		xml.WriteString("<cols>")
		for i, c := range in.Columns {
			fmt.Fprintf(&xml, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, columnWidth(c))
		}
		xml.WriteString("</cols>")
	}
	s.sheet, err = s.create("xl/worksheets/sheet1.xml", xml.String()+"<sheetData>")
	return err
}

// columnWidth is in characters. A number or a date that does not fit would be shown as ####.
func columnWidth(c plan.Column) int {
	const widestName = 50
	width := exactDigits + 2
	if vec.ValueType(c.Type).ID() == arrow.TIMESTAMP {
		width = len(timestampCode + ".000")
	}
	return 1 + max(width, min(utf8.RuneCountInString(c.Name), widestName))
}

// writeRows takes the XML of each cell from after its reference. A null has none.
func (s *sink) writeRows(rows int, cols []*vec.Vector) error {
	if s.rows+rows > maxRows {
		return fault.At(fault.Place{}, "", "there are more rows than the %d that a sheet holds, with its header; keep fewer with head or filter, split them with --partition-by, or %s", maxRows, otherFormat)
	}
	const flushBytes = 64 << 10
	var digits [8]byte
	for row := range rows {
		s.rows++
		number := mem.String(strconv.AppendInt(digits[:0], int64(s.rows), 10))
		xml := append(append(append(s.xml, `<row r="`...), number...), `">`...)
		for i, v := range cols {
			if at := v.At(row); at >= 0 {
				xml = append(append(append(xml, s.starts[i]...), number...), v.Text(at)...)
			}
		}
		s.xml = append(xml, "</row>"...)
		if len(s.xml) < flushBytes && row < rows-1 {
			continue
		}
		if _, err := s.sheet.Write(s.xml); err != nil {
			return err
		}
		s.xml = s.xml[:0]
	}
	return nil
}
