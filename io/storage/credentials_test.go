package storage_test

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func (f *fixture) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	f.Cleanup(server.Close)
	return server.URL
}

func serveFile(w http.ResponseWriter, r *http.Request, content string) {
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(content))))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

// A keysFixture has no keys, a store that tells who signed a request, and a mock of the metadata services.
type keysFixture struct {
	*fixture
	store, metadata string
	asked           atomic.Int64
}

func newKeysFixture(t *testing.T) *keysFixture {
	f := &keysFixture{fixture: newFixture(t)}
	f.store = f.serve(func(w http.ResponseWriter, r *http.Request) {
		signer := regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)/`).FindStringSubmatch(r.Header.Get("Authorization"))
		switch {
		case strings.HasPrefix(r.URL.Path, "/private"):
			w.WriteHeader(http.StatusForbidden)
		case signer == nil:
			serveFile(w, r, "who\nnobody\n")
		case strings.HasPrefix(r.URL.Path, "/far/") && signer[2] != "ap-south-1":
			w.Header().Set("X-Amz-Bucket-Region", "ap-south-1")
			w.WriteHeader(http.StatusMovedPermanently)
		default:
			serveFile(w, r, "who\n"+signer[1]+" in "+signer[2]+"\n")
		}
	})
	f.metadata = f.serve(func(w http.ResponseWriter, r *http.Request) {
		f.asked.Add(1)
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
		text := "role"
		if strings.HasSuffix(r.URL.Path, "/role") {
			text = `{"Code": "Success", "AccessKeyId": "ROLE", "SecretAccessKey": "s", "Token": "t", "Expiration": "2999-01-01T00:00:00Z"}`
		}
		_, _ = w.Write([]byte(text))
	})
	f.useEndpoint(f.store)
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_EC2_METADATA_DISABLED"} {
		f.Setenv(name, "")
	}
	f.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", f.metadata)
	return f
}

func (f *keysFixture) signsAs(who string) {
	f.Helper()
	f.gives("s3://bucket/a.csv", "who\n"+who+"\n")
}

func (f *keysFixture) useProfile(name, config string) {
	f.put("config", "[profile "+name+"]\n"+config)
	f.Setenv("AWS_CONFIG_FILE", "config")
	f.Setenv("AWS_PROFILE", name)
}

func TestKeysComeFromVariablesAndProfiles(t *testing.T) {
	f := newKeysFixture(t)
	f.signsAs("nobody")
	f.refuses("s3://private/a.csv", "403", "no keys were found")

	f.put("credentials", "[work]\naws_access_key_id = WORK\naws_secret_access_key = s\n")
	f.Setenv("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	f.useProfile("work", "region = eu-west-1\nendpoint_url = "+f.store+"\n")
	f.signsAs("WORK in eu-west-1")

	f.Setenv("AWS_ACCESS_KEY_ID", "VARIABLE")
	f.Setenv("AWS_SECRET_ACCESS_KEY", "s")
	f.Setenv("AWS_REGION", "us-west-2")
	f.signsAs("VARIABLE in us-west-2")
	f.gives("s3://far/a.csv", "who\nVARIABLE in ap-south-1\n")
	f.refuses("s3://private/a.csv", "403", "check the keys")

	f.Setenv("AWS_PROFILE", "absent")
	f.refuses("s3://bucket/a.csv", "absent", "check the AWS_ variables")
}

func TestMetadataIsAskedOnlyForInstanceRole(t *testing.T) {
	f := newKeysFixture(t)
	f.Setenv("AWS_DEFAULTS_MODE", "auto")
	f.signsAs("nobody")
	f.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f.metadata+"/role")
	f.signsAs("nobody")
	for _, source := range []string{"Ec2InstanceMetadata", "EcsContainer"} {
		f.useProfile(source, "role_arn = arn:aws:iam::1:role/r\ncredential_source = "+source+"\n")
		f.refuses("s3://bucket/a.csv", "metadata service", "InstanceRole")
	}
	if n := f.asked.Load(); n > 0 {
		t.Errorf("the metadata service got %d requests", n)
	}

	f.settings.InstanceRole = true
	f.Setenv("AWS_PROFILE", "")
	f.signsAs("ROLE in us-east-1")
	f.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "")
	f.signsAs("ROLE in us-east-1")
}

func TestS3MessagesShowNoSecret(t *testing.T) {
	f := newKeysFixture(t)
	messages := []string{
		f.refuses("s3://key:HIDDEN@bucket/a.csv", "s3://bucket/a.csv", "do not go in the path"),
		f.refuses("s3://key:HID/DEN@bucket/a.csv", "s3://bucket/a.csv"),
		f.refuses("s3://private/a.csv?secret=HIDDEN", "s3://private/a.csv"),
		f.refuses("gs://key:HIDDEN@bucket/a.csv?HIDDEN", "gs://bucket/a.csv", "AWS_ENDPOINT_URL"),
	}
	if runtime.GOOS != "windows" {
		f.useProfile("process", "credential_process = echo SecretAccessKey HIDDEN\n")
		messages = append(messages, f.refuses("s3://bucket/a.csv", "credential_process"))
	}
	if all := strings.Join(messages, "\n"); strings.Contains(all, "HID") || strings.Contains(all, "DEN") {
		t.Error(all)
	}
}
