package remote

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A Bucket is a bucket of S3, or of a store that speaks its protocol.
type Bucket struct {
	name   string
	client *client
}

// OpenBucket returns the bucket of an s3:// path, and the key after it. It makes no request.
func OpenBucket(ctx context.Context, path string, instanceRole bool) (*Bucket, string, error) {
	_, rest, _ := strings.Cut(path, "://")
	name, key, _ := strings.Cut(rest, "/")
	switch {
	case strings.ContainsAny(name, ":@"):
		return nil, "", &failure{text: "keys and endpoints do not go in the path; set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL"}
	case name == "" || strings.ContainsAny(name, "*?[{"):
		return nil, "", &failure{text: "it names no bucket; write s3://BUCKET/KEY, with wildcards only in the key"}
	}
	c, err := sharedClient(ctx, instanceRole)
	return &Bucket{name, c}, key, err
}

// request is one call of the SDK, which must be given the option.
type request func(inRegion func(*s3.Options)) error

// once makes a request, and makes it again if the answer names another region.
func (b *Bucket) once(call request) error {
	for moved := false; ; moved = true {
		var region string
		err := call(func(o *s3.Options) {
			if known, ok := b.client.regions.Load(b.name); ok {
				o.Region = known.(string)
			}
			region = o.Region
		})
		if err == nil {
			return nil
		}
		answered, ok := errors.AsType[*smithyhttp.ResponseError](err)
		if _, described := errors.AsType[*failure](err); described || ok && answered.HTTPStatusCode() < 300 {
			return describe(err)
		} else if !ok {
			return &failure{text: scrub(err.Error()) + "; check the AWS_ variables and the profile files"}
		}
		actual := answered.Response.Header.Get("X-Amz-Bucket-Region")
		if moved || actual == "" || actual == region {
			return b.refusal(answered)
		}
		b.client.regions.Store(b.name, actual)
	}
}

func (b *Bucket) call(ctx context.Context, call request) error {
	return retry(ctx, b.client.attempts, func() error { return b.once(call) })
}

// refusal shows the code of an answer, and its message only if there is no better hint.
func (b *Bucket) refusal(answered *smithyhttp.ResponseError) error {
	var code, details, hint string
	if api, ok := errors.AsType[smithy.APIError](answered); ok && api.ErrorCode() != strings.ReplaceAll(http.StatusText(answered.HTTPStatusCode()), " ", "") {
		code = api.ErrorCode()
		details = code
		if answered.HTTPStatusCode() == http.StatusBadRequest && !strings.Contains(code, "Token") {
			details += ": " + api.ErrorMessage()
		}
	}
	switch status := answered.HTTPStatusCode(); {
	case status == http.StatusNotFound && code != "NoSuchUpload":
		hint = "check the path and the endpoint"
	case status == http.StatusForbidden && b.client.anonymous:
		hint = "no keys were found, so set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, or give --instance-role"
	case status == http.StatusForbidden, strings.Contains(code, "Token"):
		hint = "check the keys and what they allow"
	}
	f := refusal(answered.Response.Response, details, hint)
	f.transient = f.transient || code == "RequestTimeout" || code == "IncompleteBody" || code == "ConditionalRequestConflict"
	return f
}

// errIncomplete stands for a success that lacks what it should hold.
var errIncomplete = &failure{text: "the server's answer is not that of an S3 store", transient: true}

// Open returns the object at key, with its first bytes.
func (b *Bucket) Open(ctx context.Context, key string) (*Object, error) {
	o := b.Object(Entry{Key: key})
	err := retry(ctx, o.attempts, func() error {
		first, err := o.get(ctx, rangeHeader(0, HeadBytes))
		switch {
		case isEmpty(err):
			return nil
		case err != nil:
			return err
		}
		o.keepHead(first)
		if o.size < 0 {
			return errIncomplete
		}
		return nil
	})
	return o, err
}

// An Entry is an object as a listing shows it.
type Entry struct {
	Key  string
	size int64
	etag string
}

// Object returns the version of an object that was listed.
func (b *Bucket) Object(e Entry) *Object {
	o := &Object{version: version{size: e.size, etag: e.etag}, attempts: b.client.attempts}
	o.get = func(ctx context.Context, bytes string) (a *answer, err error) {
		err = b.once(func(inRegion func(*s3.Options)) error {
			out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &e.Key, Range: &bytes}, inRegion)
			if err == nil {
				a = &answer{body: out.Body, version: version{etag: bareETag(out.ETag)}}
				a.place(aws.ToString(out.ContentRange), *cmp.Or(out.ContentLength, new(int64(-1))))
			}
			return err
		})
		return a, err
	}
	return o
}

func bareETag(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

// List calls visit for the objects whose keys start with prefix, until it returns false.
// It leaves out the empty objects with which consoles and Hadoop mark folders.
func (b *Bucket) List(ctx context.Context, prefix string, visit func(Entry) bool) error {
	return b.list(ctx, prefix, nil, visit)
}

// First returns the first few keys that List would give.
func (b *Bucket) First(ctx context.Context, prefix string) (keys []string, err error) {
	const few = 32
	err = b.list(ctx, prefix, new(int32(few)), func(e Entry) bool {
		keys = append(keys, e.Key)
		return len(keys) < few
	})
	return keys, err
}

func (b *Bucket) list(ctx context.Context, prefix string, pageSize *int32, visit func(Entry) bool) error {
	// Escaping lets through the keys that XML cannot hold.
	input := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, MaxKeys: pageSize, EncodingType: types.EncodingTypeUrl}
	for {
		var page *s3.ListObjectsV2Output
		err := b.call(ctx, func(inRegion func(*s3.Options)) (err error) {
			page, err = b.client.ListObjectsV2(ctx, input, inRegion)
			if err == nil && (page.IsTruncated == nil || *page.IsTruncated && aws.ToString(page.NextContinuationToken) == aws.ToString(input.ContinuationToken)) {
				return errIncomplete
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, listed := range page.Contents {
			e := Entry{aws.ToString(listed.Key), aws.ToInt64(listed.Size), bareETag(listed.ETag)}
			if plain, err := url.QueryUnescape(e.Key); err == nil && page.EncodingType == types.EncodingTypeUrl {
				e.Key = plain
			}
			if !strings.HasSuffix(e.Key, "/") && !strings.HasSuffix(e.Key, "_$folder$") && !visit(e) {
				return nil
			}
		}
		if !*page.IsTruncated {
			return nil
		}
		input.ContinuationToken = page.NextContinuationToken
	}
}

// Delete removes the object at key, if there is one.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	return b.call(ctx, func(inRegion func(*s3.Options)) error {
		_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key}, inRegion)
		return err
	})
}
