package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/semaphore"

	"github.com/swivel-etl/swivel/io/internal/parallel"
)

const (
	// firstPartBytes is the least that S3 takes. It allows 10,000 parts, so they double after each partsPerSize.
	firstPartBytes, partsPerSize = 5 << 20, 1000
	// mostRequests is how many requests about one output run at once.
	mostRequests = 32
	// gracePeriod is how long a failed run waits for a request that cleans up after it.
	gracePeriod = 10 * time.Second
	// markKey names the metadata by which an upload knows its own object.
	markKey = "swivel-upload"
)

// Uploads are the objects of one output. None shows before it is published.
type Uploads struct {
	bucket *Bucket
	ctx    context.Context
	cancel context.CancelCauseFunc
	mark   string
	// sending has room for the bytes of the parts in flight.
	sending *semaphore.Weighted
	room    int64
	// held counts the bytes of small objects, which wait in memory and take only one request.
	held atomic.Int64

	// mu keeps Abort from missing an upload or a request that is just starting.
	mu       sync.Mutex
	all      []*Upload
	requests sync.WaitGroup
}

// NewUploads returns an empty set, whose parts in flight take an eighth of memoryLimit, or one part.
func (b *Bucket) NewUploads(ctx context.Context, memoryLimit int64) *Uploads {
	u := &Uploads{bucket: b, mark: rand.Text(), room: min(max(memoryLimit/8, firstPartBytes), 16*firstPartBytes)}
	u.ctx, u.cancel = context.WithCancelCause(ctx)
	u.sending = semaphore.NewWeighted(u.room)
	return u
}

// An Upload is one object in the making. It is written by one goroutine at a time.
type Upload struct {
	set    *Uploads
	key    string
	buffer []byte
	parts  []*types.CompletedPart
	// begin starts the upload in parts, once, and sets id.
	begin func() error
	id    *string
	// offered is set once the store has been asked to show the object, and shown once it has.
	offered, shown bool
}

// Add starts an object, with no request.
func (u *Uploads) Add(key string) *Upload {
	added := &Upload{set: u, key: key}
	added.begin = sync.OnceValue(added.create)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.all = append(u.all, added)
	return added
}

// start runs send beside the caller once there is room for size bytes. A failure ends all the uploads.
func (u *Uploads) start(size int, send func() error) error {
	weight := min(max(int64(size), u.room/mostRequests), u.room)
	if u.sending.Acquire(u.ctx, weight) != nil {
		return context.Cause(u.ctx)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ctx.Err() == nil {
		u.requests.Go(func() {
			defer u.sending.Release(weight)
			if err := send(); err != nil {
				u.cancel(err)
			}
		})
	}
	return context.Cause(u.ctx)
}

// Wait returns when all that was written has been sent.
func (u *Uploads) Wait() error {
	u.requests.Wait()
	return context.Cause(u.ctx)
}

// Probe finds out whether key may be written, by starting an upload that is left for Abort.
func (u *Uploads) Probe(key string) error {
	return cmp.Or(u.start(0, u.Add(key).begin), u.Wait())
}

func (p *Upload) create() error {
	u, b := p.set, p.set.bucket
	// The request outlives a failure for a while, as only its answer tells what to abort.
	patient, cancel := context.WithCancel(context.WithoutCancel(u.ctx))
	defer cancel()
	defer context.AfterFunc(u.ctx, func() { time.AfterFunc(gracePeriod/4, cancel) })()
	return b.call(u.ctx, func(inRegion func(*s3.Options)) error {
		out, err := b.client.CreateMultipartUpload(patient, &s3.CreateMultipartUploadInput{Bucket: &b.name, Key: &p.key, Metadata: map[string]string{markKey: u.mark}}, inRegion)
		if err != nil {
			return err
		}
		if out.UploadId == nil {
			return errIncomplete
		}
		p.id = out.UploadId
		return nil
	})
}

func (p *Upload) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		size := firstPartBytes << (len(p.parts) / partsPerSize)
		n := min(len(rest), size-len(p.buffer))
		if len(p.buffer)+n > size/8 {
			p.buffer = slices.Grow(p.buffer, size-len(p.buffer))
		}
		p.buffer, rest = append(p.buffer, rest[:n]...), rest[n:]
		if len(p.buffer) == size {
			if err := p.sendPart(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

func (p *Upload) sendPart() error {
	u, b, data := p.set, p.set.bucket, p.buffer
	part := &types.CompletedPart{PartNumber: new(int32(len(p.parts) + 1))}
	p.buffer, p.parts = nil, append(p.parts, part)
	return u.start(cap(data), func() error {
		if err := p.begin(); err != nil {
			return err
		}
		return b.call(u.ctx, func(inRegion func(*s3.Options)) error {
			out, err := b.client.UploadPart(u.ctx, &s3.UploadPartInput{Bucket: &b.name, Key: &p.key, UploadId: p.id, PartNumber: part.PartNumber, Body: bytes.NewReader(data)}, inRegion)
			if err == nil {
				part.ETag = out.ETag
			}
			return err
		})
	})
}

// Close starts to send what is left.
func (p *Upload) Close() error {
	size := int64(cap(p.buffer))
	if len(p.parts) == 0 {
		if p.set.held.Add(size) <= 2*firstPartBytes {
			return nil
		}
		p.set.held.Add(-size)
	}
	if size == 0 && len(p.parts) > 0 {
		return nil
	}
	return p.sendPart()
}

// errTaken says that an object which was to be new is there already.
var errTaken = &failure{text: "another program has just written a file of the same name; run again"}

// Publish shows the objects, after Wait. If they must be new, a failure deletes
// those that were shown. Otherwise they stay, as what they replaced is gone.
func (u *Uploads) Publish(mustBeNew bool) error {
	ctx := context.WithoutCancel(u.ctx)
	err := Each(u.all, func(p *Upload) error { return p.publish(ctx, mustBeNew) })
	if err != nil && mustBeNew {
		failed := Each(u.all, func(p *Upload) error {
			if p.shown || p.offered && p.isThere(ctx) {
				return u.bucket.Delete(ctx, p.key)
			}
			return nil
		})
		if failed != nil {
			return &failure{text: err.Error() + "; some of the new files are there, and could not be deleted"}
		}
	}
	return err
}

func (p *Upload) publish(ctx context.Context, mustBeNew bool) error {
	b := p.set.bucket
	var ifNoneMatch *string
	if mustBeNew {
		ifNoneMatch = new("*")
	}
	var parts types.CompletedMultipartUpload
	for _, part := range p.parts {
		parts.Parts = append(parts.Parts, *part)
	}
	p.offered = true
	err := b.call(ctx, func(inRegion func(*s3.Options)) error {
		if p.id == nil {
			_, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: &p.key, Body: bytes.NewReader(p.buffer),
				Metadata: map[string]string{markKey: p.set.mark}, IfNoneMatch: ifNoneMatch}, inRegion)
			return err
		}
		out, err := b.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{Bucket: &b.name, Key: &p.key, UploadId: p.id,
			MultipartUpload: &parts, IfNoneMatch: ifNoneMatch}, inRegion)
		if err == nil && out.ETag == nil {
			return errIncomplete
		}
		return err
	})
	switch {
	case mustBeNew && hasStatus(err, http.StatusNotImplemented):
		return p.publish(ctx, false)
	case err == nil, p.isThere(ctx): // An attempt may have succeeded, though its answer was lost.
		p.shown = true
		return nil
	case hasStatus(err, http.StatusPreconditionFailed):
		return errTaken
	}
	return err
}

func (p *Upload) isThere(ctx context.Context) (there bool) {
	b := p.set.bucket
	_ = b.call(ctx, func(inRegion func(*s3.Options)) error { // What cannot be seen counts as absent.
		out, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &p.key}, inRegion)
		there = err == nil && out.Metadata[markKey] == p.set.mark
		return err
	})
	return there
}

// Abort ends the requests, and has the store drop the parts of all that is not
// published. It may be called while the objects are being written.
func (u *Uploads) Abort(cause error) {
	u.cancel(cause)
	u.mu.Lock()
	all := u.all
	u.mu.Unlock()
	u.requests.Wait()
	b := u.bucket
	_ = Each(all, func(p *Upload) error { // The run has failed already, and its own error says why.
		id := p.id
		if id == nil || p.shown {
			return nil
		}
		p.id = nil
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), gracePeriod)
		defer cancel()
		err := b.call(ctx, func(inRegion func(*s3.Options)) error {
			_, err := b.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &b.name, Key: &p.key, UploadId: id}, inRegion)
			return err
		})
		if hasStatus(err, http.StatusNotFound) {
			return nil
		}
		return err
	})
}

// Each calls do for items side by side, and starts no more after a failure.
func Each[T any](items []T, do func(T) error) error {
	return parallel.For(mostRequests, len(items), func(i int) error { return do(items[i]) })
}
