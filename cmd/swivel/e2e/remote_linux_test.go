package e2e_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/swivel-etl/swivel/bench/loopback"
)

func TestCommandOnS3(t *testing.T) {
	store, err := loopback.StartMinIO(requireEnv(t, "SWIVEL_MINIO"))
	f := newFolder(t)
	f.check(err)
	defer store.Stop()
	f.check(store.MakeBucket("data"))
	proxy := loopback.NewProxy(store.URL, 0)
	defer proxy.Close()
	swivel := func(line string) *process {
		p := f.swivel(words(line)...)
		p.Env = loopback.Environ(proxy.URL)
		return p
	}

	for _, output := range []string{"s3://data/out.csv", "s3://data/out --partition-by k --format csv"} {
		partSent := make(chan struct{})
		notify := sync.OnceFunc(func() { close(partSent) })
		proxy.SetFaults(func(r *http.Request) loopback.Fault {
			if r.URL.Query().Has("partNumber") {
				notify()
			}
			return loopback.None
		})
		p := swivel("convert -o " + output)
		pipe, err := p.StdinPipe()
		f.check(err)
		f.check(p.Start())
		// The run cannot end while the pipe is open.
		_, err = io.WriteString(pipe, "k,v\n"+strings.Repeat("a,some text to fill the parts\n", 500_000))
		f.check(err)
		<-partSent
		f.check(p.Process.Signal(syscall.SIGTERM))
		p.exits(143)
		objects, err := store.Client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("data")})
		f.check(err)
		uploads, err := store.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: new("data")})
		f.check(err)
		if len(objects.Contents)+len(uploads.Uploads) > 0 {
			t.Errorf("a signal left %d objects and %d uploads of %s", len(objects.Contents), len(uploads.Uploads), output)
		}
	}

	f.write("left.csv", "id,n\n1,5\n2,6\n")
	f.write("right.csv", "id,name\n2,Bob\n1,Ann\n")
	swivel("convert right.csv -o s3://data/right.parquet").exits(0)
	swivel("schema left.csv -o s3://data/left.json").exits(0)
	f.equal(swivel("convert left.csv --schema s3://data/left.json then join --with s3://data/right.parquet --on id").exits(0).stdout.String(), "id,n,name\n1,5,Ann\n2,6,Bob\n")

	// A URL's secrets show nowhere, whatever the command makes of it.
	url := strings.Replace(proxy.URL, "//", "//user:HIDDEN@", 1) + "/data/left.json?token=HIDDEN"
	for _, line := range []string{"URL", "convert URL", "convert URL --explain", "convert left.csv --schema URL", "convert left.csv -o URL", "schema left.csv -o URL.csv",
		"convert left.csv --bad-rows URL", "join left.csv --with URL --on id", "convert left.csv then head URL", "convert left.csv then URL", "gen URL", "convert left.csv --threads URL"} {
		p := swivel(strings.Replace(line, "URL", url, 1))
		if p.Run() == nil || strings.Contains(p.stderr.String()+p.stdout.String(), "HIDDEN") {
			t.Errorf("swivel %s: %v\n%s", line, p.ProcessState, &p.stderr)
		}
	}

	// The ranges in flight and the parts of the upload count towards the limit.
	swivel("gen sales -n 5000000 -o s3://data/sales.csv").exits(0)
	var s stats
	f.check(json.Unmarshal(swivel("convert s3://data/sales.csv -o s3://data/copy.csv --memory-limit 128MB --quiet --stats=json").exits(0).stderr.Bytes(), &s))
	if s.PeakMemory > 128e6*1.2 {
		t.Errorf("copying 200 MB took %d bytes of memory", s.PeakMemory)
	}
}
