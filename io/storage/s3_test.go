package storage_test

import (
	"archive/zip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/swivel-etl/swivel/bench/loopback"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var (
	// minio is started by the first test that needs it.
	minio      *loopback.MinIO
	startMinIO = sync.OnceValue(func() (err error) {
		minio, err = loopback.StartMinIO(os.Getenv("SWIVEL_MINIO"))
		return err
	})
	bucketCount atomic.Int64
)

func TestMain(m *testing.M) {
	status := m.Run()
	if minio != nil {
		minio.Stop()
	}
	os.Exit(status)
}

// useEndpoint replaces all the AWS variables of the user's.
func (f *fixture) useEndpoint(url string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			f.Setenv(name, "")
			f.must(os.Unsetenv(name))
		}
	}
	for _, variable := range loopback.Environ(url) {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			f.Setenv(name, value)
		}
	}
}

// A bucketFixture has an empty bucket behind a proxy.
type bucketFixture struct {
	*fixture
	bucket string
	// root is the bucket's path, with a slash.
	root  string
	proxy *loopback.Proxy
}

func newBucketFixture(t *testing.T, delay time.Duration) *bucketFixture {
	if os.Getenv("SWIVEL_MINIO") == "" {
		t.Skip("SWIVEL_MINIO does not name the program minio")
	}
	f := &bucketFixture{fixture: newFixture(t), bucket: fmt.Sprint("test", bucketCount.Add(1))}
	f.must(startMinIO())
	f.must(minio.MakeBucket(f.bucket))
	f.root, f.proxy = "s3://"+f.bucket+"/", loopback.NewProxy(minio.URL, delay)
	t.Cleanup(f.proxy.Close)
	f.useEndpoint(f.proxy.URL)
	return f
}

// upload stores keys and contents, given in turn.
func (f *bucketFixture) upload(objects ...string) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := 0; i < len(objects); i += 2 {
		group.Go(func() error {
			_, err := minio.Client.PutObject(f.Context(), &s3.PutObjectInput{Bucket: &f.bucket, Key: &objects[i], Body: strings.NewReader(objects[i+1])})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		f.Error(err)
	}
}

func (f *bucketFixture) download(key string) string {
	f.Helper()
	object, err := minio.Client.GetObject(f.Context(), &s3.GetObjectInput{Bucket: &f.bucket, Key: &key})
	f.must(err)
	data, err := io.ReadAll(object.Body)
	f.must(err)
	f.must(object.Body.Close())
	return string(data)
}

// holds demands just these keys, separated by spaces, and no unfinished upload.
func (f *bucketFixture) holds(want string) {
	f.Helper()
	listed, err := minio.Client.ListObjectsV2(f.Context(), &s3.ListObjectsV2Input{Bucket: &f.bucket})
	f.must(err)
	var keys []string
	for _, object := range listed.Contents {
		keys = append(keys, *object.Key)
	}
	unfinished, err := minio.Client.ListMultipartUploads(f.Context(), &s3.ListMultipartUploadsInput{Bucket: &f.bucket})
	f.must(err)
	for _, upload := range unfinished.Uploads {
		keys = append(keys, "unfinished:"+*upload.Key)
	}
	if got := strings.Join(keys, " "); got != want {
		f.Errorf("the bucket holds %q, want %q", got, want)
	}
}

// everyThird spoils about a third of the requests, in all the ways that a retry mends.
func everyThird() func(*http.Request) loopback.Fault {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	return func(r *http.Request) loopback.Fault {
		mu.Lock()
		defer mu.Unlock()
		faults := []loopback.Fault{loopback.Busy, loopback.CutRequest, loopback.CutAnswer, loopback.CutBody}
		if r.URL.Query().Has("uploads") {
			faults = faults[:2] // Nobody can abort an upload whose id is lost.
		}
		if random.IntN(3) > 0 {
			return loopback.None
		}
		return faults[random.IntN(len(faults))]
	}
}

func TestS3FilesGlobsAndFolders(t *testing.T) {
	f := newBucketFixture(t, 0)
	f.upload("t/y=2024/p10.csv", "a\n3\n", "t/y=2024/p2.csv", "a\n2\n", "t/y=2023/p1.csv", "a\n1\n", "t/_SUCCESS", "", "t/y=2023/.p1.crc", "\x00",
		"t/y=2022/", "", "t/y=2023_$folder$", "", "t2/p.csv", "b\n9\n", "odd/a b+ü%41[1].csv", "a\n7\n", "empty.csv", "",
		"z.zip", f.zipped(zip.Deflate, "in/a.csv", "a\n5\n", "b.csv", "b\n6\n"))
	for _, input := range []string{"t", "t/", "t/**/*.csv", "t/y=202?"} {
		f.gives(f.root+input, "a,y\n1,2023\n2,2024\n3,2024\n")
	}
	f.gives(f.root+"t/y=2024/p?.csv "+f.root+"t/y=2023/p1.csv", "a,y\n2,2024\n1,2023\n")
	f.gives(f.root+"z.zip/in/*.csv", "a\n5\n")
	f.refuses(f.root+"none.csv", "cannot read "+f.root+"none.csv", "404", "NoSuchKey")
	f.refuses(f.root+"t/*.tsv", "no file matches")
	f.refuses(f.root+"empty.csv", "it is empty")
	f.refuses("s3://absent/a.csv", "NoSuchBucket")
	f.read.SourceColumn = "from"
	f.gives(f.root+"odd", "a,from\n7,"+f.root+"odd/a b+ü%41[1].csv\n")
}

func TestS3ListingsArePaged(t *testing.T) {
	f := newBucketFixture(t, 0)
	objects := []string{"t/z.csv", "a\n1\n"}
	for i := range 1010 {
		objects = append(objects, fmt.Sprint("t/_", i), "")
	}
	f.upload(objects...)
	f.proxy.SetFaults(everyThird())
	f.gives(f.root+"t", "a\n1\n")
}

func TestS3TablesWithLogsAreRefused(t *testing.T) {
	f := newBucketFixture(t, 0)
	const text = "a\n1\n"
	f.upload("delta/_delta_log/0.json", "{}", "delta/k=1/p.csv", text, "ice/metadata/00001-x.metadata.json", "{}", "ice/data/p.csv", text,
		"plain/metadata/v.csv", text, "plain/data/p.csv", text)
	for _, input := range []string{"delta", "delta/k=1", "delta/k*/*.csv", "d*"} {
		f.refuses(f.root+input, f.root+"delta is a Delta Lake table")
	}
	f.refuses(f.root+"ice/data/", f.root+"ice is an Iceberg table")
	f.gives(f.root+"delta/k=1/p.csv", text)
	f.gives(f.root+"plain/data "+f.root+"plain", "a\n1\n1\n1\n")
}

func TestS3ReadsSurviveFaults(t *testing.T) {
	f := newBucketFixture(t, 0)
	text := rows(100_000)
	f.write.Parquet.RowGroupSize = 10_000
	f.upload("a.parquet", f.encoded(text, "a.parquet"))
	f.write.Parquet.RowGroupSize = 0
	f.upload("a.csv", text, "a.csv.gz", f.encoded(text, "a.csv.gz"), "a.arrow", f.encoded(text, "a.arrow"), "a.zip", f.zipped(zip.Store, "a.csv", text))
	f.proxy.SetFaults(everyThird())
	f.settings.MemoryLimit = 24 << 20 // Blocks have to be dropped.
	for _, key := range []string{"a.csv", "a.csv.gz", "a.parquet", "a.arrow", "a.zip"} {
		f.gives(f.root+key, text)
	}

	f.Setenv("AWS_MAX_ATTEMPTS", "2")
	for fault, want := range map[loopback.Fault]string{loopback.Busy: "503", loopback.CutAnswer: "at attempt 2"} {
		f.proxy.SetFaults(func(r *http.Request) loopback.Fault {
			if strings.HasPrefix(r.Header.Get("Range"), "bytes=0-") {
				return loopback.None
			}
			return fault
		})
		for _, key := range []string{"a.csv", "a.csv.gz", "a.parquet", "a.arrow", "a.zip"} {
			f.refuses(f.root+key, "cannot read "+f.root+key, want)
		}
	}
}

func TestS3ObjectThatChangesIsAnError(t *testing.T) {
	f := newBucketFixture(t, 0)
	text := rows(20_000)
	for key, content := range map[string]string{"t/a.csv": text, "u/a.parquet": f.encoded(text, "a.parquet")} {
		for _, input := range []string{key, key[:2]} {
			f.upload(key, content)
			replace := sync.OnceFunc(func() { f.upload(key, strings.Replace(content, "x9e", "x00", 1)) })
			f.proxy.SetFaults(func(r *http.Request) loopback.Fault {
				if bytes := r.Header.Get("Range"); bytes != "" && !strings.HasPrefix(bytes, "bytes=0-") {
					replace()
				}
				return loopback.None
			})
			f.refuses(f.root+input, key, "changed while it was being read")
		}
	}
}

// chunkBytes adds up the stored sizes of some columns of a Parquet file, from a row group on.
func (f *fixture) chunkBytes(path string, firstGroup int, columns ...int) (total int64) {
	reader, err := file.OpenParquetFile(path, false)
	f.must(err)
	for group := firstGroup; group < reader.NumRowGroups(); group++ {
		for _, column := range columns {
			chunk, err := reader.MetaData().RowGroup(group).ColumnChunk(column)
			f.must(err)
			total += chunk.TotalCompressedSize()
		}
	}
	f.must(reader.Close())
	return total
}

// run returns the CSV text that steps make of input.
func (f *fixture) run(input string, steps ...plan.Step) string {
	f.Helper()
	in, err := table.NewInput(f.ctx(), []string{input}, f.read)
	f.must(err)
	defer in.Close()
	var text strings.Builder
	output, err := table.Output(f.ctx(), "-", table.WriteOptions{Stdout: &text})
	f.must(err)
	f.must(plan.Run(f.ctx(), in, append(steps, output)...))
	return text.String()
}

func TestS3ParquetFetchesOnlyWhatItUses(t *testing.T) {
	f := newBucketFixture(t, 30*time.Millisecond)
	text := []byte("n,shop,noise,month,more,sales\n")
	for n := range uint64(400_000) {
		text = fmt.Appendf(text, "%d,%d,x%x,%d,y%x,%d\n", n, n*7919%1000, n*0x9e3779b97f4a7c15, n%12, n*0xc2b2ae3d27d4eb4f, n*n%1_000_003)
	}
	pivot := f.step(kernels.PivotOptions{By: []string{"shop"}, On: []string{"month"}, Aggregates: []string{"sum(sales)"}}.Step())
	late := f.step(kernels.FilterOptions{Where: []string{"n >= 300000"}}.Step())
	for _, c := range []struct {
		groupRows, memoryLimit int64
		steps                  []plan.Step
		firstGroup             int
		columns                []int
	}{
		{50_000, 0, []plan.Step{pivot}, 0, []int{1, 3, 5}},
		{50_000, 0, []plan.Step{late, pivot}, 6, []int{0, 1, 3, 5}},
		{400_000, 48 << 20, []plan.Step{pivot}, 0, []int{1, 3, 5}},
	} {
		f.write.Parquet.RowGroupSize, f.settings.MemoryLimit = c.groupRows, 0
		f.upload("a.parquet", f.encoded(string(text), "a.parquet"))
		f.settings.MemoryLimit = c.memoryLimit
		f.proxy.Bytes.Store(0)
		f.proxy.MostAtOnce.Store(0)
		if got, want := f.run(f.root+"a.parquet", c.steps...), f.run("a.parquet", c.steps...); got != want {
			t.Errorf("got\n%.300s\nwant\n%.300s", got, want)
		}
		fetched, used := f.proxy.Bytes.Load(), f.chunkBytes("a.parquet", c.firstGroup, c.columns...)
		t.Logf("fetched %d for %d, %d at once", fetched, used, f.proxy.MostAtOnce.Load())
		if fetched < used || fetched > used*12/10 || f.proxy.MostAtOnce.Load() < 2 {
			t.Errorf("fetched %d bytes for columns of %d, in at most %d requests at once", fetched, used, f.proxy.MostAtOnce.Load())
		}
	}
}

func TestS3SkipsPartitionsByKey(t *testing.T) {
	f := newBucketFixture(t, 0)
	f.put("in.csv", rows(100_000))
	f.write.PartitionBy = []string{"k"}
	for _, output := range []string{"t", f.root + "t"} {
		_, err := f.convert("in.csv", output)
		f.must(err)
	}
	f.proxy.Bytes.Store(0)
	third := f.step(kernels.FilterOptions{Where: []string{"k = 3"}}.Step())
	if f.run(f.root+"t", third) != f.run("t", third) {
		t.Error("the rows differ from those of the local folder")
	}
	if fetched, one := f.proxy.Bytes.Load(), int64(len(f.download("t/k=3/part-0.parquet"))); fetched > one*12/10 {
		t.Errorf("fetched %d bytes for a partition of %d", fetched, one)
	}
}

func (f *fixture) step(step plan.Step, err error) plan.Step {
	f.Helper()
	f.must(err)
	return step
}
