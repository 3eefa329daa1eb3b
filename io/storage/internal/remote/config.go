package remote

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
)

// A client is the access to S3 that the environment and the profile files describe.
type client struct {
	*s3.Client
	attempts  int
	anonymous bool
	// regions has the region of each bucket that has turned out to lie in another.
	regions sync.Map

	environment  []string
	instanceRole bool
	made         time.Time
}

// latest is shared by the inputs and outputs of a run, so that keys are fetched
// once and connections are reused. It soon expires, as profile files may change.
var latest struct {
	sync.Mutex
	*client
}

func sharedClient(ctx context.Context, instanceRole bool) (*client, error) {
	const lifetime = time.Minute
	latest.Lock()
	defer latest.Unlock()
	environment := os.Environ()
	if c := latest.client; c != nil && c.instanceRole == instanceRole && slices.Equal(c.environment, environment) && time.Since(c.made) < lifetime {
		return c, nil
	}
	c, err := newClient(ctx, instanceRole)
	if err == nil {
		c.environment, c.instanceRole, c.made = environment, instanceRole, time.Now()
		latest.client = c
	}
	return c, err
}

var errNoInstanceRole = &failure{text: "the AWS profile takes its keys from the metadata service of the machine or its container; give --instance-role to allow that"}

// noMetadata stands in for the clients of both metadata services.
type noMetadata struct{}

func (noMetadata) Do(*http.Request) (*http.Response, error) { return nil, errNoInstanceRole }

func (noMetadata) GetMetadata(context.Context, *imds.GetMetadataInput, ...func(*imds.Options)) (*imds.GetMetadataOutput, error) {
	return nil, errNoInstanceRole
}

// newClient leaves the SDK no way to a metadata service but instanceRole. It has
// three: the two last providers of its chain, and the defaults mode auto, which asks for the region.
func newClient(ctx context.Context, instanceRole bool) (*client, error) {
	options := []func(*config.LoadOptions) error{
		config.WithDefaultsMode(aws.DefaultsModeLegacy), config.WithDefaultRegion("us-east-1"),
		config.WithLogger(logging.Nop{}), config.WithHTTPClient(awshttp.NewBuildableClient()),
	}
	if !instanceRole {
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled),
			config.WithEC2RoleCredentialOptions(func(o *ec2rolecreds.Options) { o.Client = noMetadata{} }),
			config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) { o.HTTPClient, o.Retryer = noMetadata{}, aws.NopRetryer{} }))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, &failure{text: "the AWS settings cannot be used: " + scrub(err.Error()) + "; check the AWS_ variables and the profile files"}
	}
	c := &client{attempts: cmp.Or(loaded.RetryMaxAttempts, usualAttempts)}
	c.anonymous = !instanceRole && (aws.IsCredentialsProvider(loaded.Credentials, (*ec2rolecreds.Provider)(nil)) ||
		aws.IsCredentialsProvider(loaded.Credentials, (*endpointcreds.Provider)(nil)))
	// The loaded transport trusts AWS_CA_BUNDLE.
	transport := tune(loaded.HTTPClient.(*awshttp.BuildableClient).GetTransport())
	c.Client = s3.NewFromConfig(loaded, func(o *s3.Options) {
		o.HTTPClient = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		o.Credentials = scrubbedProvider{loaded.Credentials}
		if c.anonymous {
			o.Credentials = aws.AnonymousCredentials{}
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		// The SDK's own retries would not cover a body that is cut.
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// Many other stores refuse the newer checksums. TLS guards the bytes, or else their signed hash.
		o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1
	})
	return c, nil
}

// A scrubbedProvider gives the errors of a provider as failures.
type scrubbedProvider struct{ provider aws.CredentialsProvider }

func (d scrubbedProvider) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := d.provider.Retrieve(ctx)
	if _, described := errors.AsType[*failure](err); err == nil || described {
		return keys, err
	}
	text := scrub(strings.TrimPrefix(err.Error(), "failed to refresh cached credentials, "))
	if _, inProcess := errors.AsType[*processcreds.ProviderError](err); inProcess {
		text = "the profile's credential_process gave none" // The error may quote what it printed.
	}
	return keys, &failure{text: "there are no AWS keys: " + text}
}
