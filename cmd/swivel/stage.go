package main

import (
	"cmp"
	"io"
	"strconv"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A stage is one command of the command line, with its output.
type stage struct {
	name string
	args []string
	// step may be nil. source is set by a command that makes its own rows.
	step   flow.Step
	source flow.Source
	// written lists the paths that step writes itself; they stand in for the default output.
	written []string
	// finish, if set, is called after the run, and takes the place of the output.
	finish func() error

	path           string
	options        table.WriteOptions
	hasOutputFlags bool
}

func (s *stage) defineFlags(f flagSet) {
	o := &s.options
	f.text(&s.path, "output", "PATH", "write to a .csv, .tsv, .parquet or .arrow file; text may end in .gz or .zst (default: standard output)")
	f.choice(&o.Format, "format", "csv, tsv, parquet or arrow, whatever the extension", "csv", "tsv", "parquet", "arrow")
	f.columns(&o.PartitionBy, "partition-by", "make the output a folder, with a Hive folder for each value of these columns")
	f.choice(&o.Parquet.Compression, "compression", "for Parquet: snappy (default), zstd, gzip, lz4 or none", "snappy", "zstd", "gzip", "lz4", "none")
	f.char(&o.CSV.Delimiter, "out-delimiter", "the delimiter to write (default: comma)")
	f.parsed("write-header", "bool", "write the header, or with =false do not (default: if the input has one)", func(text string) error {
		header, err := strconv.ParseBool(text)
		o.CSV.Header = &header
		return err
	}).NoOptDefVal = "true"
	f.toggle(&o.CSV.Excel, "excel", "write CSV for spreadsheets: a byte-order mark, CRLF, and formulas made text")
}

// outputs lists where the stage writes; "-" is standard output.
func (s *stage) outputs(isLast bool) []string {
	if s.path != "" || isLast && s.written == nil {
		return append(s.written, cmp.Or(s.path, "-"))
	}
	return s.written
}

// steps returns the stage's step and its output.
func (s *stage) steps(stdout io.Writer, isLast bool) ([]flow.Step, error) {
	var steps []flow.Step
	if s.step != nil {
		steps = append(steps, s.step)
	}
	toStdout := s.path == "" && isLast && s.written == nil
	switch {
	case s.finish != nil:
		return steps, nil
	case toStdout && !s.hasOutputFlags && isTerminal(stdout):
		preview := &previewer{terminal: stdout}
		s.finish = preview.show
		return append(steps, flow.Head(previewRows+1), preview), nil
	case toStdout && isTerminal(stdout) && (s.options.Format == "parquet" || s.options.Format == "arrow"):
		return nil, fault.Usagef("--format %s is not for a terminal; give -o PATH, or redirect the output", s.options.Format)
	case s.path == "" && !toStdout && s.hasOutputFlags && s.written == nil:
		return nil, fault.Usagef("%s has output flags and no -o; give it one, or move them to the last step", s.name)
	case s.path == "" && !toStdout:
		return steps, nil
	}
	s.options.Stdout = stdout
	output, err := table.Output(cmp.Or(s.path, "-"), s.options)
	return append(steps, output), err
}

// A patientWriter lets a run finish its files when the pipe that it also writes to closes.
type patientWriter struct{ io.Writer }

func (w patientWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if isClosedPipe(err) {
		return len(data), nil
	}
	return n, err
}
