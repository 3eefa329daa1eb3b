package table

import (
	"cmp"
	stdcsv "encoding/csv"
	"io"
	"strconv"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// badRows is the file of the rows that one scan sets aside.
type badRows struct {
	rows   *stdcsv.Writer
	target io.WriteCloser
}

func newBadRows(env *flow.Env, path string) (*badRows, error) {
	target, err := storage.CreateDeferred(env, path)
	if err != nil {
		return nil, err
	}
	if _, codec := extensionOf(path); codec != nil {
		target = storage.NewCompressor(target, codec, 1)
	}
	b := &badRows{stdcsv.NewWriter(target), target}
	return b, b.rows.Write([]string{"file", "line", "reason", "text"})
}

// setAside returns the BadRow of the input's CSV files; it also calls then, if set.
func (in *Input) setAside(then func(csv.BadRow) error) func(csv.BadRow) error {
	return func(row csv.BadRow) error {
		if log := in.badRows.Load(); log != nil {
			if err := log.rows.Write([]string{row.File, strconv.FormatInt(row.Line, 10), row.Reason, row.Text}); err != nil {
				return err
			}
		}
		if then == nil {
			return nil
		}
		return then(row)
	}
}

func (b *badRows) close() error {
	b.rows.Flush()
	return cmp.Or(b.rows.Error(), b.target.Close())
}
