package storage_test

import (
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/swivel-etl/swivel/bench/loopback"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/table"
)

// largeRows make a CSV file of three parts.
const largeRows = 300_000

func (f *bucketFixture) writes(input, key string) {
	f.Helper()
	_, err := f.convert(input, f.root+key)
	f.must(err)
}

func (f *bucketFixture) cannotWrite(input, key string, words ...string) {
	f.Helper()
	_, err := f.convert(input, f.root+key)
	f.fails(err, words...)
}

// spoil gives fault to the requests that match.
func (f *bucketFixture) spoil(fault loopback.Fault, matches func(r *http.Request) bool) {
	f.proxy.SetFaults(func(r *http.Request) loopback.Fault {
		if matches(r) {
			return fault
		}
		return loopback.None
	})
}

func TestS3UploadsSurviveFaults(t *testing.T) {
	f := newBucketFixture(t, 0)
	f.proxy.SetFaults(everyThird())
	for _, text := range []string{rows(3), rows(largeRows)} {
		f.put("in.csv", text)
		f.writes("in.csv", "out.csv")
		if f.download("out.csv") != text {
			t.Error("the object differs from the input")
		}
		f.holds("out.csv")
	}
	// The first request to finish the upload succeeds unseen, so the second finds none.
	f.spoil(loopback.CutAnswer, func() func(*http.Request) bool {
		var first sync.Once
		return func(r *http.Request) (lost bool) {
			if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
				first.Do(func() { lost = true })
			}
			return lost
		}
	}())
	f.writes("in.csv", "again.csv")
	f.holds("again.csv out.csv")
}

func TestS3FailedUploadLeavesNothing(t *testing.T) {
	f := newBucketFixture(t, 0)
	f.upload("out.csv", "old\n")
	f.put("in.csv", rows(largeRows))
	f.put("bad.csv", rows(largeRows)+"1,2,3,4,5,6\n7,8,9,10\n")
	f.cannotWrite("bad.csv", "out.csv", "bad.csv")
	f.holds("out.csv")

	f.spoil(loopback.Denied, func(r *http.Request) bool { return r.URL.Query().Get("partNumber") == "2" })
	f.cannotWrite("in.csv", "out.csv", "cannot write "+f.root+"out.csv", "403")
	f.holds("out.csv")

	f.spoil(loopback.Denied, func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploadId") })
	f.cannotWrite("in.csv", "out.csv", "403")
	f.holds("out.csv")

	// This is what a signal does.
	aborted := make(chan struct{})
	f.spoil(loopback.None, func(r *http.Request) bool {
		if r.URL.Query().Get("partNumber") == "2" {
			storage.AbortAll()
			close(aborted)
		}
		return false
	})
	f.cannotWrite("in.csv", "out.csv", "interrupted")
	<-aborted
	f.holds("out.csv")
	if got := f.download("out.csv"); got != "old\n" {
		t.Errorf("the old object became %.50q", got)
	}
}

func TestS3OutputsAreCheckedFirst(t *testing.T) {
	f := newBucketFixture(t, 0)
	f.upload("a.csv", "k,v\n1,2\n")
	for path, want := range map[string]string{
		"s3://absent/a.csv": "NoSuchBucket", f.root + "folder/": "it is a folder", f.root + "a.csv?key=1": "takes no query", f.proxy.URL + "/a.csv": "only s3://",
	} {
		_, err := table.Output(f.ctx(), path, table.WriteOptions{Format: "csv"})
		f.fails(err, want)
	}
	f.cannotWrite(f.root+"*.csv", "a.csv", "also the input")
	f.fails(storage.CheckPaths(f.ctx(), nil, []string{f.root + "t", f.root + "t/"}), "the same file")
	f.fails(storage.CheckPaths(f.ctx(), nil, []string{f.root + "t", f.root + "t/a.csv"}), "one inside the other")
	f.write.PartitionBy = []string{"k"}
	f.cannotWrite(f.root+"a.csv", "a.csv", "it is a file")
	f.holds("a.csv")
}

func TestS3PartitionedOutputs(t *testing.T) {
	f := newBucketFixture(t, 0)
	f.put("first.csv", "k,v\na b,1\nc/d,2\n")
	f.put("second.csv", "k,v\nc/d,3\ne,4\nx y,5\n")
	f.put("other.csv", "k,w\ne,1\n")
	f.proxy.SetFaults(everyThird())
	f.write = table.WriteOptions{PartitionBy: []string{"k"}, Format: "csv"}
	f.writes("first.csv", "t")
	f.holds("t/k=a b/part-0.csv t/k=c%2Fd/part-0.csv")
	f.cannotWrite("second.csv", "t", "not empty")

	f.upload("t/k=x%20y/old.csv", "v\n0\n")
	f.write.IfExists = "append"
	f.cannotWrite("other.csv", "t", `no column "w"`)
	f.writes("second.csv", "t/")
	f.holds("t/k=a b/part-0.csv t/k=c%2Fd/part-0.csv t/k=c%2Fd/part-1.csv t/k=e/part-0.csv t/k=x%20y/old.csv t/k=x%20y/part-0.csv")

	f.write.IfExists = "replace"
	f.writes("second.csv", "t")
	f.holds("t/k=a b/part-0.csv t/k=c%2Fd/part-0.csv t/k=e/part-0.csv t/k=x%20y/part-0.csv")
	f.gives(f.root+"t", "v,k\n1,a b\n3,c/d\n4,e\n5,x y\n")

	f.put("typed.jsonl", `{"k":7,"v":1}`)
	f.upload("u/k=7.0/old.csv", "v\n0\n")
	f.writes("typed.jsonl", "u")
	f.gives(f.root+"u", "v,k\n1,7.0\n")
	f.upload("u/k=007/old.csv", "v\n2\n")
	f.cannotWrite("typed.jsonl", "u", "stand for one value")
	f.gives(f.root+"u", "v,k\n2,007\n1,7.0\n")
}

func TestS3FailedPartitionsAreTakenBack(t *testing.T) {
	f := newBucketFixture(t, 0)
	f.write = table.WriteOptions{PartitionBy: []string{"k"}, Format: "csv", IfExists: "append"}
	f.upload("t/k=0/part-0.csv", "n,noise,more\n")
	// Small files are sent whole, and large ones in parts.
	for _, count := range []int{10, largeRows} {
		f.put("in.csv", rows(count))
		publishes := func(r *http.Request) bool {
			query := r.URL.Query()
			return strings.Contains(r.URL.Path, "k=3") && (r.Method == http.MethodPut && !query.Has("uploadId") || r.Method == http.MethodPost && query.Has("uploadId"))
		}
		f.spoil(loopback.Denied, publishes)
		f.cannotWrite("in.csv", "t", "403")
		f.holds("t/k=0/part-0.csv")

		f.spoil(loopback.None, func(r *http.Request) bool {
			if publishes(r) {
				f.upload("t/k=3/part-0.csv", "theirs\n")
			}
			return false
		})
		f.cannotWrite("in.csv", "t", "another program")
		f.holds("t/k=0/part-0.csv t/k=3/part-0.csv")
		f.remove("t/k=3/part-0.csv")
	}
}

func (f *bucketFixture) remove(key string) {
	_, err := minio.Client.DeleteObject(f.Context(), &s3.DeleteObjectInput{Bucket: &f.bucket, Key: &key})
	f.must(err)
}

func TestS3SchemaAndBadRows(t *testing.T) {
	f := newBucketFixture(t, 0)
	f.put("in.csv", "a,b\n1,2\n3,4,5\n6,7\n")
	f.read.BadRows = f.root + "bad.csv"
	var survey table.Survey
	f.run("in.csv", &survey)
	f.must(survey.Save(f.ctx(), f.root+"schema.json"))
	schema, err := table.ReadSchema(f.ctx(), f.root+"schema.json")
	f.must(err)
	if bad := f.download("bad.csv"); len(schema.Columns) != 2 || !strings.Contains(bad, `"3,4,5"`) {
		t.Errorf("got the schema %v and the bad rows %q", schema, bad)
	}
	if _, err = table.ReadSchema(f.ctx(), f.root+"none.json"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing schema", err)
	}
}
