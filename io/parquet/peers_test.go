package parquet

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func peers(t *testing.T, args ...string) {
	t.Helper()
	bin := os.Getenv("SWIVEL_PEERS")
	if bin == "" {
		t.Skip("SWIVEL_PEERS is not set")
	}
	if out, err := exec.Command(filepath.Join(bin, "python"), append([]string{"testdata/peers.py"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("peers.py %s: %v\n%s", args[0], err, out)
	}
}

// convertAll leaves in to, for each file of from, a copy as Parquet and, if it
// is Parquet itself, the batches that were read from it.
func convertAll(t *testing.T, from, to string) {
	t.Helper()
	for i, entry := range must(os.ReadDir(from)) {
		name := entry.Name()
		// Every other file is cut into ranges that end inside pages.
		ctx := with(flow.Settings{Threads: 3, MorselSize: i % 2 * 32 * 777})
		opts := WriteOptions{Compression: []string{"snappy", "zstd", "gzip", "lz4", "none"}[i%5]}
		data := must(os.ReadFile(filepath.Join(from, name)))
		var source plan.Source
		var err error
		switch {
		case strings.HasSuffix(name, ".arrows"):
			ctx, opts = t.Context(), WriteOptions{}
			source = plan.Records(must(ipc.NewReader(bytes.NewReader(data))), name)
		case strings.HasSuffix(name, ".parquet"):
			if source, err = openBytes(ctx, data); err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			var stream bytes.Buffer
			reader := plan.NewReader(ctx, source, nil)
			writer := ipc.NewWriter(&stream, ipc.WithSchema(reader.Schema()))
			for err == nil && reader.Next() {
				err = writer.Write(reader.RecordBatch())
			}
			reader.Release()
			if err != nil || reader.Err() != nil || writer.Close() != nil || os.WriteFile(filepath.Join(to, name+".read"), stream.Bytes(), 0o600) != nil {
				t.Errorf("%s: reading: %v, %v", name, err, reader.Err())
			}
		default:
			continue
		}
		copied, err := writeSource(ctx, source, opts)
		if err != nil || os.WriteFile(filepath.Join(to, name+".copy"), copied, 0o600) != nil {
			t.Errorf("%s: copying: %v", name, err)
		}
	}
}

func TestFilesOfPeers(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	peers(t, "write", from)
	convertAll(t, from, to)
	peers(t, "compare", from, to)
	peers(t, "filter", to)
}

func TestPublicFiles(t *testing.T) {
	if os.Getenv("SWIVEL_TEST_DATA") == "" {
		t.Skip("SWIVEL_TEST_DATA is not set")
	}
	from, to := filepath.Join(os.Getenv("SWIVEL_TEST_DATA"), "parquet-testing"), t.TempDir()
	convertAll(t, from, to)
	peers(t, "compare", from, to)
}

func TestTypesOfOnePeer(t *testing.T) {
	folder := t.TempDir()
	peers(t, "own_types", folder)
	read := func(name string) (arrow.RecordBatch, error) {
		return readAll(t.Context(), must(os.ReadFile(filepath.Join(folder, name+".parquet"))))
	}
	whole := &arrow.Decimal128Type{Precision: 38}
	polars := must(read("int128"))
	for i, want := range []arrow.Array{
		fromJSON(whole, `["-1267650600228229401496703205376",null]`),
		fromJSON(arrow.LargeListOf(whole), `[["18446744073709551616"],null]`),
		fromJSON(arrow.FixedWidthTypes.Duration_us, "[86400000000,null]"),
	} {
		if !array.Equal(polars.Column(i), want) {
			t.Errorf("got %v of type %s, want %v", polars.Column(i), polars.Column(i).DataType(), want)
		}
	}
	for _, name := range []string{"long_int128", "long_uint128"} {
		_, err := read(name)
		wantError(t, err, `row 2, column "a"`, "38 digits")
	}
	sameValues(t, must(read("interval")), recordOf(fromJSON(arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"months":14,"days":3,"nanoseconds":4005000000}]`)))
}
