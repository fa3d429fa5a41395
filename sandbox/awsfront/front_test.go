package awsfront_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/sandbox/awsfront"
)

func TestAccountFilesKeepTheirIDs(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"existing-rancher", "private-existing-vpc", "troubled"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := testkit.Case("accounts/" + name + ".json")
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			var file map[string][]map[string]any
			require.NoError(t, json.Unmarshal(text, &file))
			details := map[any]map[string]any{}
			for _, resource := range start(t, path, "").snapshot() {
				var detail map[string]any
				require.NoError(t, json.Unmarshal(resource.Detail, &detail))
				details[resource.ID] = detail
			}

			require.NotEmpty(t, file["Subnets"])
			for kind, keys := range map[string][]string{
				"Vpcs":           {"VpcId", "CidrBlock"},
				"Subnets":        {"SubnetId", "VpcId", "CidrBlock", "AvailabilityZone", "AvailableIpAddressCount", "MapPublicIpOnLaunch"},
				"RouteTables":    {"RouteTableId", "Routes", "Associations", "PropagatingVgws"},
				"SecurityGroups": {"GroupId", "GroupName", "IpPermissions", "IpPermissionsEgress"},
				"HostedZones":    {"Id", "Name", "Config"},
				"Roles":          {"Arn", "RoleId"},
			} {
				for _, given := range file[kind] {
					for _, key := range keys {
						if given[key] != nil {
							assert.Equal(t, given[key], details[given[keys[0]]][key], "%s of %s", key, given[keys[0]])
						}
					}
				}
			}
		})
	}
}

func TestBadAccountFileIsNamed(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "account.json")
	require.NoError(t, os.WriteFile(path, []byte("{"), 0o600))
	_, err := awsfront.Start(t.Context(), awsfront.Options{Account: path})
	require.ErrorContains(t, err, path)
}

func TestImagesInEveryPartition(t *testing.T) {
	t.Parallel()
	a := start(t, "", "")
	count := func(region, owner string) int {
		var found struct{ Images []struct{ ImageID string } }
		require.NoError(t, a.Do(region, "ec2:DescribeImages", map[string][]string{"Owners": {owner}}, &found))
		return len(found.Images)
	}
	assert.Equal(t, 2, count("us-gov-west-1", "513442679011"))
	assert.Equal(t, 2, count("cn-north-1", "837727238323"))
	assert.Equal(t, 0, count("cn-north-1", "099720109477"))
	require.NoError(t, a.PublishImages())
	assert.Equal(t, 4, count("eu-west-1", "309956199498"))
}

func TestACallThatAnSDKSendsAgainHappensOnce(t *testing.T) {
	t.Parallel()
	a := start(t, "", "eu-west-1")
	a.keep("vpc", "ec2:CreateVpc", `{"CidrBlock":"10.0.0.0/16"}`, "Vpc.VpcId")
	require.NoError(t, a.Inject(awsfront.Fault{Action: "ec2:CreateSecurityGroup", Times: 1}))
	send := func(invocation string) (int, string) {
		form := url.Values{"Action": {"CreateSecurityGroup"}, "GroupName": {"nodes"}, "GroupDescription": {"nodes"}, "VpcId": {a.kept["vpc"]}}
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, a.URL, strings.NewReader(form.Encode()))
		request.RequestURI, request.Header = "", http.Header{
			"Content-Type":          {"application/x-www-form-urlencoded"},
			"Authorization":         {"AWS4-HMAC-SHA256 Credential=any/20260101/eu-west-1/ec2/aws4_request, SignedHeaders=host, Signature=0"},
			"Amz-Sdk-Invocation-Id": {invocation},
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer func() { require.NoError(t, response.Body.Close()) }()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.StatusCode, string(body)
	}

	status, _ := send("one")
	require.Equal(t, http.StatusServiceUnavailable, status)
	status, made := send("one")
	require.Equal(t, http.StatusOK, status, "a refusal is not repeated")
	_, again := send("one")
	assert.Equal(t, made, again)
	_, other := send("two")
	assert.Contains(t, other, "InvalidGroup.Duplicate")
}

func TestFaultsNoticesAndTheLog(t *testing.T) {
	t.Parallel()
	a := start(t, "", "eu-west-1")
	var seen []int
	remove, err := a.OnCall(func(awsfront.Call) { seen = append(seen, a.snapshot().Counts()["ec2:vpc"]) })
	require.NoError(t, err)
	require.NoError(t, a.Inject(awsfront.Fault{Action: "ec2:CreateVpc", Contains: "10.1.", Skip: 1, Times: 2}))

	var statuses []int
	for _, block := range []string{"10.0.0.0/16", "10.1.0.0/16", "10.1.0.0/16", "10.1.0.0/16", "10.1.0.0/16"} {
		status, _ := a.post("ec2", url.Values{"Action": {"CreateVpc"}, "CidrBlock": {block}})
		statuses = append(statuses, status)
	}
	remove()
	a.post("ec2", url.Values{"Action": {"DescribeVpcs"}})
	a.post("ec2", url.Values{"Action": {"DeleteVpc"}, "VpcId": {"vpc-0"}})

	assert.Equal(t, []int{200, 200, 503, 503, 200}, statuses)
	assert.Equal(t, []int{0, 1, 2, 2, 2}, seen, "a notice comes before its call takes effect")
	calls, err := a.Calls()
	require.NoError(t, err)
	require.Len(t, calls, 6)
	assert.Equal(t, "RequestLimitExceeded", calls[2].Error)
	assert.Equal(t, awsfront.Call{
		Action: "ec2:DeleteVpc", Account: awsfront.AccountID, Region: "eu-west-1",
		Input: json.RawMessage(`{"VpcId": "vpc-0"}`), Error: "InvalidVpcID.NotFound",
	}, calls[5])
}

func TestSignatureCheckCanBeSwitched(t *testing.T) {
	t.Parallel()
	a := start(t, "", "eu-west-1")
	describe := url.Values{"Action": {"DescribeAutoScalingGroups"}}
	require.NoError(t, a.CheckSignatures(true))
	_, body := a.post("autoscaling", describe)
	assert.Contains(t, body, "InvalidClientTokenId")

	response, err := http.Post(a.URL+"/moto-api/reset-auth", "text/plain", strings.NewReader("inf"))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	status, _ := a.post("autoscaling", describe)
	assert.Equal(t, http.StatusOK, status)
}
