// Package loopback runs an S3 store and an unreliable network on this machine, for tests and benchmarks.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// The keys and the region of a store that StartMinIO starts.
const (
	AccessKey = "loopback"
	SecretKey = "loopback-secret-key"
	Region    = "us-east-1"
)

// A MinIO is a running server.
type MinIO struct {
	URL string
	// Client goes straight to the server.
	Client  *s3.Client
	process *exec.Cmd
	dir     string
}

// StartMinIO runs program, with an empty store in a temporary folder.
func StartMinIO(program string) (*MinIO, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := free.Addr().String()
	dir, err := os.MkdirTemp("", "swivel-minio-")
	if err = errors.Join(err, free.Close()); err != nil {
		return nil, err
	}
	m := &MinIO{URL: "http://" + address, dir: dir, process: exec.Command(program, "server", "--quiet", "--address", address, filepath.Join(dir, "data"))}
	m.process.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_API_REQUESTS_MAX=1000"}
	m.Client = s3.New(s3.Options{BaseEndpoint: &m.URL, UsePathStyle: true, Region: Region, Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, "")})
	if err := m.process.Start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		response, err := http.Get(m.URL + "/minio/health/cluster")
		if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return m, nil
		}
		if time.Now().After(deadline) {
			m.Stop()
			return nil, fmt.Errorf("%s did not start", program)
		}
	}
}

// Stop ends the server and deletes its store.
func (m *MinIO) Stop() {
	// Nothing is left to be done about a failure of these.
	_ = m.process.Process.Kill()
	_ = m.process.Wait()
	_ = os.RemoveAll(m.dir)
}

// MakeBucket adds an empty bucket.
func (m *MinIO) MakeBucket(name string) error {
	_, err := m.Client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
	return err
}

// Environ is os.Environ with AWS variables that lead a program to endpoint and to
// nothing else: no profile of the user's, and no metadata service.
func Environ(endpoint string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "AWS_") }),
		"AWS_ENDPOINT_URL="+endpoint, "AWS_REGION="+Region, "AWS_ACCESS_KEY_ID="+AccessKey, "AWS_SECRET_ACCESS_KEY="+SecretKey,
		"AWS_CONFIG_FILE=no-aws-config", "AWS_SHARED_CREDENTIALS_FILE=no-aws-credentials",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_EC2_METADATA_SERVICE_ENDPOINT="+endpoint)
}
