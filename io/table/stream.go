package table

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/storage"
)

// Read is Open for the bytes of r, in any format and compression. They are read
// once; if the job needs them again, or out of order as Parquet does, all past the
// first few megabytes are kept in a temporary file. It never closes r.
func Read(ctx context.Context, r io.Reader, opts ReadOptions) (array.RecordReader, error) {
	opts.Stdin = storage.OwnReader{Reader: r}
	return Open(ctx, []string{"-"}, opts)
}

// WriteTo is Write for w, in opts.Format or else as CSV. Bytes that have been
// written cannot be taken back, so after an error w may hold a part of the table. It never closes w.
func WriteTo(ctx context.Context, in array.RecordReader, w io.Writer, opts WriteOptions) error {
	opts.Stdout = storage.OwnWriter{Writer: w}
	return Write(ctx, in, "-", opts)
}
