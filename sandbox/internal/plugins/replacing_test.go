package plugins

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/mocks"
)

// everyOption declares nearly every type that the library has.
const everyOption = `{
	"domain": "dev.example.com", "adminCidrs": ["203.0.113.7/32"], "tags": {"Owner": "a"}, "vault": {}, "network": {"flowLogs": true},
	"kmsKeyArn": "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab",
	"iam": {"permissionsBoundary": "arn:aws:iam::123456789012:policy/boundary"},
	"hub": {"rancherVersion": "2.13.3", "rke2Version": "v1.34.10+rke2r1", "privateLink": {"accounts": ["210987654321"], "regions": ["us-east-2"]},
		"sso": {"oidc": {"issuer": "https://login.example.org", "clientId": "a", "clientSecret": "b"}, "adminGroups": ["a"]}},
	"clusters": {"main": {"version": "v1.34.10+rke2r1", "ownerGroups": ["a"], "projects": {"a": {"namespaces": ["a"], "viewerGroups": ["a"]}},
		"addons": {"certManager": {}},
		"podRoles": {"a": {"namespace": "a", "serviceAccount": "a", "policyArns": ["arn:aws:iam::aws:policy/ReadOnlyAccess"]}}}}
}`

// The test makes one input after the other unknown, as the engine does, and asks whether that would replace the resource.
func TestTheProvidersReplaceOnTheInputsThatAReviewExpects(t *testing.T) {
	plan, err := mocks.Run(environment.Program, mocks.WithConfig(map[string]string{"paddock:environment": everyOption}))
	require.NoError(t, err)
	nobody := httptest.NewServer(http.NotFoundHandler())
	defer nobody.Close()
	t.Setenv("AWS_ENDPOINT_URL", nobody.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	settings := map[string]map[string]any{
		"aws": {
			"region": "us-east-1", "accessKey": "any", "secretKey": "any",
			"skipCredentialsValidation": true, "skipRequestingAccountId": true, "skipMetadataApiCheck": "true",
		},
		"rancher2": {"apiUrl": nobody.URL, "bootstrap": true},
	}

	var disagreements []string
	for _, p := range packages {
		adapter := startAdapter(t, p)
		args, err := structpb.NewStruct(settings[p.name])
		require.NoError(t, err)
		_, err = adapter.Configure(t.Context(), &pulumirpc.ConfigureRequest{Args: args})
		require.NoError(t, err, p.name)

		asked := map[string]bool{}
		for _, r := range plan.Resources {
			for _, input := range r.Inputs.Keys() {
				question := r.Type + " " + input
				if p.types[r.Type] == "" || asked[question] || !r.Inputs.Get(input).IsSet() {
					continue
				}
				asked[question] = true
				if expected := slices.ContainsFunc(diff.ReplacingInputs(r.Type), liesIn(input)); expected != replacesOn(t, adapter, r, input) {
					disagreements = append(disagreements, question)
				}
			}
		}
		assert.NotEmpty(t, asked, p.name)
		t.Logf("%s: asked about %d inputs", p.name, len(asked))
	}
	assert.Empty(t, disagreements, "correct the table in internal/cli/diff/providers.go")
}

func liesIn(input string) func(path string) bool {
	return func(path string) bool {
		return path == input || strings.HasPrefix(path, input+".") || strings.HasPrefix(path, input+"[")
	}
}

func replacesOn(t *testing.T, a *adapter, r *mocks.Resource, input string) bool {
	known := func() *structpb.Struct { return plainValue(t, r.Inputs).GetStructValue() }
	state, news := known(), known()
	state.Fields["id"] = structpb.NewStringValue(r.ID)
	if key := r.Outputs.Get("privateKeyPem"); key.IsSet() { // The provider reads it when it loads the state.
		state.Fields["privateKeyPem"] = plainValue(t, key)
	}
	// The provider takes these two for computed if they are unknown, so they get another value.
	switch input {
	case "userDataBase64":
		news.Fields[input] = structpb.NewStringValue("b3RoZXI=")
	case "rootBlockDevice":
		news.Fields[input].GetStructValue().Fields["kmsKeyId"] = structpb.NewStringValue("other")
	default:
		news.Fields[input] = structpb.NewStringValue(sig.UnknownStringValue)
	}
	response, err := a.Diff(t.Context(), &pulumirpc.DiffRequest{Id: r.ID, Urn: r.URN, Type: r.Type, Name: r.Name, Olds: state, OldInputs: known(), News: news})
	assert.NoError(t, err, "%s %s", r.Type, input)
	return slices.ContainsFunc(response.GetReplaces(), liesIn(input))
}

// plainValue gives a value with its secrets revealed.
func plainValue(t *testing.T, value mocks.Value) *structpb.Value {
	if value.IsSecret() && value.Text() != "" {
		return structpb.NewStringValue(value.Text())
	}
	if keys := value.Keys(); len(keys) > 0 {
		fields := map[string]*structpb.Value{}
		for _, key := range keys {
			fields[key] = plainValue(t, value.Get(key))
		}
		return structpb.NewStructValue(&structpb.Struct{Fields: fields})
	}
	plain := new(structpb.Value)
	require.NoError(t, json.Unmarshal([]byte(value.String()), plain))
	return plain
}
