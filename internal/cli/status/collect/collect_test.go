package collect

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/cli/tunnel"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/internal/dev/testkit/awsstub"
	"github.com/paddock/paddock/internal/names/tagkey"
)

var taken = time.Date(2027, 3, 4, 6, 0, 0, 0, time.UTC)

// fixture is an account with one server and the cluster apps, and a Rancher that has two more clusters. All lists have two pages.
type fixture struct {
	Sources
	// pages holds Rancher's answers, as JSON or an HTTP status, by the end of the path and the value of continue.
	pages map[string]string
	// denied is an IAM action.
	denied string
	// parameters are those that the tunnel reads, by the end of their name.
	parameters map[string]string

	mutex   sync.Mutex
	actions map[string]bool
}

func newFixture(t *testing.T) *fixture {
	cluster := func(name, spec string) string {
		return fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {%s}, "status": {"clusterName": "c-%[1]s"}}`, name, spec)
	}
	const warning = `{"involvedObject": {"name": "%s"}, "message": "Node certificates require attention - restart rke2 on this node to trigger automatic ` +
		`rotation: kubelet/client-kubelet.crt: certificate CN=system:node will expire within 120 days at 2027-06-01T10:00:00Z, etcd/peer.crt: certificate CN=etcd %s"}`
	f := &fixture{actions: map[string]bool{}, pages: map[string]string{
		"clusters":          `{"metadata": {"continue": "2"}, "items": [` + cluster("far", `"rkeConfig": {}`) + "," + cluster("imported", "") + `]}`,
		"clusters2":         `{"items": [` + cluster("dev-apps", `"rkeConfig": {}`) + `]}`,
		"dev-apps":          cluster("dev-apps", `"rkeConfig": {}`),
		"machines":          `{"metadata": {"continue": "2"}, "items": []}`,
		"machines2":         `{"items": [{"metadata": {"name": "one", "deletionTimestamp": null}}]}`,
		"local/events":      `{"items": []}`,
		"c-far/events":      "503",
		"c-dev-apps/events": `{"items": [` + fmt.Sprintf(warning, "a", "is fine") + "," + fmt.Sprintf(warning, "b", "expired at 2027-01-01T10:00:00Z") + `]}`,
	}}
	rancher := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		assert.Equal(t, "GET Bearer token", request.Method+" "+request.Header.Get("Authorization"))
		key := path.Base(request.URL.Path) + request.URL.Query().Get("continue")
		if key == "events" {
			key = strings.Split(request.URL.Path, "/")[3] + "/events"
		}
		if code, err := strconv.Atoi(f.pages[key]); err == nil {
			response.WriteHeader(code)
		}
		_, _ = io.WriteString(response, f.pages[key])
	}))
	rancher.Config.ErrorLog = log.New(io.Discard, "", 0)
	rancher.StartTLS()
	t.Cleanup(rancher.Close)
	ca, account := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: rancher.Certificate().Raw})), awsstub.Config(f.answer)
	f.Sources = Sources{
		Environment: "dev", AWS: account, Bucket: "backups", Clusters: []string{"apps"}, Hub: tunnel.NewDirectory("dev", account),
		RancherURL: rancher.URL, Token: "token", RancherCACerts: ca, CACerts: ca, OwnsRancher: true, Timeout: time.Minute,
	}
	return f
}

func (f *fixture) answer(input any) (any, error) {
	action := strings.NewReplacer("*", "", ".", ":", "Input", "", "ListObjectsV2", "ListBucket", "v2", "").Replace(fmt.Sprintf("%T", input))
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.actions[action] = true; action == f.denied {
		return nil, &smithy.GenericAPIError{Code: "AccessDenied"}
	}
	next := new("2")
	switch input := input.(type) {
	case *ssm.GetParameterInput:
		if value, exists := f.parameters[path.Base(*input.Name)]; exists {
			return &ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Value: &value}}, nil
		}
		return nil, &ssmtypes.ParameterNotFound{}
	case *ssm.GetParametersByPathInput:
		if input.NextToken == nil {
			return &ssm.GetParametersByPathOutput{NextToken: next}, nil
		}
		return &ssm.GetParametersByPathOutput{Parameters: []ssmtypes.Parameter{{Name: new(*input.Path + "/applied/environment")}}}, nil
	case *ec2.DescribeInstancesInput:
		return &ec2.DescribeInstancesOutput{}, nil
	case *autoscaling.DescribeAutoScalingGroupsInput:
		if input.NextToken == nil {
			return &autoscaling.DescribeAutoScalingGroupsOutput{NextToken: next}, nil
		}
		tags := []asgtypes.TagDescription{{Key: new(tagkey.Server), Value: new("vault-a")}}
		return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: []asgtypes.AutoScalingGroup{
			{AutoScalingGroupName: new("old"), Tags: tags, Status: new("Delete in progress")},
			{
				AutoScalingGroupName: new("new"), Tags: tags, SuspendedProcesses: []asgtypes.SuspendedProcess{{ProcessName: new("Launch")}},
				Instances: []asgtypes.Instance{{InstanceId: new("i-1"), LifecycleState: "Pending:Wait"}, {InstanceId: new("i-2"), LifecycleState: "Terminating"}},
			},
		}}, nil
	case *autoscaling.DescribeScalingActivitiesInput:
		return &autoscaling.DescribeScalingActivitiesOutput{Activities: []asgtypes.Activity{
			{StatusCode: "InProgress", StartTime: &taken}, {StatusCode: "Failed", StartTime: new(taken.Add(time.Minute))},
		}}, nil
	case *elbv2.DescribeTargetGroupsInput:
		return &elbv2.DescribeTargetGroupsOutput{TargetGroups: []elbtypes.TargetGroup{{TargetGroupArn: new("arn")}}}, nil
	case *elbv2.DescribeTargetHealthInput:
		return &elbv2.DescribeTargetHealthOutput{TargetHealthDescriptions: []elbtypes.TargetHealthDescription{
			{Target: &elbtypes.TargetDescription{Id: new("10.0.0.5")}, TargetHealth: &elbtypes.TargetHealth{State: "unhealthy"}},
			{Target: &elbtypes.TargetDescription{Id: new("10.0.0.6")}, TargetHealth: &elbtypes.TargetHealth{State: "healthy"}},
		}}, nil
	case *s3.ListObjectsV2Input:
		if input.ContinuationToken == nil {
			empty := s3types.Object{Size: aws.Int64(0), LastModified: new(taken.Add(time.Hour))}
			return &s3.ListObjectsV2Output{IsTruncated: new(true), NextContinuationToken: next, Contents: []s3types.Object{empty}}, nil
		}
		return &s3.ListObjectsV2Output{Contents: []s3types.Object{{Size: aws.Int64(1), LastModified: &taken}}}, nil
	}
	return nil, fmt.Errorf("unexpected %s", action)
}

func problems(facts *status.Facts) (all []string) {
	for _, fault := range facts.Faults {
		all = append(all, fault.Subject+": "+fault.Problem)
	}
	return slices.Compact(all)
}

func TestReadsEveryPage(t *testing.T) {
	facts := Facts(t.Context(), newFixture(t).Sources)
	assert.Empty(t, facts.Faults)
	assert.Len(t, facts.State, 1)
	assert.Equal(t, []status.Group{{
		Name: "new", Server: "vault-a", Starting: []string{"i-1"}, LaunchSuspended: true,
		Activities: []status.Activity{{StatusCode: "Failed"}, {StatusCode: "InProgress"}},
	}}, facts.Groups)
	assert.Equal(t, map[string]time.Time{"vault": taken, "clusters/dev-apps": taken}, facts.NewestSnapshots)
	assert.Equal(t, []string{"dev-apps", "far"}, slices.Sorted(maps.Keys(facts.Rancher.Clusters)))
	assert.Equal(t, map[string]bool{"10.0.0.5": true}, facts.FailingTargets)
	assert.Len(t, facts.Rancher.Machines, 1)
	assert.Equal(t, map[string]string{"far": "reading events from Rancher: 503 Service Unavailable"}, facts.Rancher.Unreachable)
	require.Len(t, facts.Certificates, 3)
	assert.Equal(t, status.Validity{Kind: status.RKE2Certificate, Node: "b in dev-apps", NotAfter: time.Date(2027, 1, 1, 10, 0, 0, 0, time.UTC)}, facts.Certificates[2])
}

func TestEachActionOfThePolicyIsNeededAndNamed(t *testing.T) {
	text, err := os.ReadFile(testkit.Root("docs", "on-call-policy.json"))
	require.NoError(t, err)
	var policy struct {
		Statement []struct{ Action json.RawMessage }
	}
	require.NoError(t, json.Unmarshal(text, &policy))
	var allowed []string
	for _, statement := range policy.Statement {
		allowed = append(allowed, strings.FieldsFunc(string(statement.Action), func(r rune) bool { return strings.ContainsRune("[\", \n]", r) })...)
	}
	f := newFixture(t)
	Facts(t.Context(), f.Sources)
	called := slices.Collect(maps.Keys(f.actions))
	assert.ElementsMatch(t, allowed, append(called, "ec2:GetConsoleOutput"))

	for _, f.denied = range called {
		facts := Facts(t.Context(), f.Sources)
		require.Len(t, problems(facts), 1, f.denied)
		assert.Equal(t, "AWS denied "+f.denied, facts.Faults[0].Problem)
		assert.True(t, facts.Rancher.HasMachines, f.denied)
	}
}

func TestAnExistingRancherShowsOnlyTheEnvironmentsClusters(t *testing.T) {
	f := newFixture(t)
	f.OwnsRancher, f.pages["local/events"] = false, "403"
	for range 2 {
		facts := Facts(t.Context(), f.Sources)
		assert.Empty(t, facts.Faults)
		assert.Equal(t, []string{"dev-apps"}, slices.Collect(maps.Keys(facts.Rancher.Clusters)))
		f.pages["clusters"] = "403" // The token may get its own clusters, but list none.
	}
	f.pages["clusters"] = "401"
	facts := Facts(t.Context(), f.Sources)
	require.Len(t, facts.Faults, 1)
	assert.Contains(t, facts.Faults[0].Remedy, "does not accept the stack's token")
}

func TestAnUntrustedRancherGetsNoToken(t *testing.T) {
	f := newFixture(t)
	f.RancherCACerts, f.Token = "", "the fixture refuses this one"
	facts := Facts(t.Context(), f.Sources)
	require.Len(t, facts.Faults, 1)
	assert.Contains(t, facts.Faults[0].Problem, "failed to verify certificate")
	assert.Equal(t, status.RancherCertificate, facts.Certificates[0].Kind, "its expiry may be the cause")
}

func TestASilentRancherDelaysNothingForLong(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = silent.Close() }()
	f := newFixture(t)
	f.RancherURL, f.Timeout = "https://"+silent.Addr().String(), 50*time.Millisecond
	facts := Facts(t.Context(), f.Sources)
	assert.Equal(t, []string{"Rancher: does not answer at " + silent.Addr().String() + ": context deadline exceeded"}, problems(facts))
	assert.Len(t, facts.NewestSnapshots, 2)
}
