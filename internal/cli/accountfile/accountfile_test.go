package accountfile_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/accountfile"
	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/config/stackfile"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/internal/dev/testkit/awsstub"
	"github.com/paddock/paddock/mocks"
)

// nothingOfTheAccount matches the one warning that the smallest stack gets in any account.
const nothingOfTheAccount = "^hub: Rancher has no public name[^\n]*$"

// trial is a stack file, and the AWS that it is read from.
type trial struct {
	*standIn
	stack, text, accountName string
	// hubOutputs are those of the stack that from names.
	hubOutputs string
}

func newTrial(t *testing.T, name string) *trial {
	text, err := os.ReadFile(testkit.Case(name))
	require.NoError(t, err)
	account := ""
	if header := regexp.MustCompile(`(?m)^# account: (.+)$`).FindSubmatch(text); header != nil {
		account = string(header[1])
	}
	return &trial{standIn: newStandIn(t, account), stack: "dev", text: string(text), accountName: account}
}

func (c *trial) probe(t *testing.T) planner.Probe {
	path := filepath.Join(t.TempDir(), "Pulumi."+c.stack+".yaml")
	require.NoError(t, os.WriteFile(path, []byte(c.text), 0o600))
	stack, err := stackfile.Read(path)
	require.NoError(t, err)
	c.region = stack.Config["aws:region"]
	probe, err := (&planner.Flags{}).Probe(stack, func(string) ([]byte, error) { return []byte(c.hubOutputs), nil })
	require.NoError(t, err)
	return probe
}

func (c *trial) read(t *testing.T, earlier ...planner.Probe) (document []byte, warnings []string, err error) {
	stack := accountfile.Stack{Project: "infra", Name: c.stack, Versions: append([]planner.Probe{c.probe(t)}, earlier...)}
	return accountfile.Read(t.Context(), awsstub.Config(c.answer), stack)
}

// verdict returns a plan's refusals and warnings.
func verdict(plan *mocks.Plan, refusal error) string {
	if refusal != nil {
		return refusal.Error() + "\n" + strings.Join(plan.Warnings, "\n")
	}
	return strings.Join(plan.Warnings, "\n")
}

func (c *trial) verdict(t *testing.T) string {
	document, _, err := c.read(t)
	require.NoError(t, err)
	return verdict(c.probe(t)(document))
}

func TestEveryCaseWithAnAccountIsJudgedAsWithTheWholeAccount(t *testing.T) {
	paths, err := filepath.Glob(testkit.Case("*/*.yaml"))
	require.NoError(t, err)
	compared := 0
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
		if c := newTrial(t, name); c.accountName != "" && c.accountName != "fleet" { // That one only takes long.
			compared++
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				whole, err := os.ReadFile(testkit.Case("accounts/" + c.accountName + ".json"))
				require.NoError(t, err)
				assert.Equal(t, verdict(c.probe(t)(whole)), c.verdict(t))
			})
		}
	}
	assert.Greater(t, compared, 20)
}

func TestOnlyWhatTheStackNeedsIsRead(t *testing.T) {
	c := newTrial(t, "stacks/smallest.yaml")
	c.standIn = newStandIn(t, "troubled")
	document, warnings, err := c.read(t)
	require.NoError(t, err)
	assert.Empty(t, warnings)
	var file map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(document, &file))
	assert.Equal(t, strings.Fields("Account AvailabilityZones Images InstanceTypeOfferings KmsKeyId Quotas"), slices.Sorted(maps.Keys(file)))
	assert.NotRegexp(t, "Vpc|Subnet|Route|SecurityGroup|Role", strings.Join(c.calls, " "))
	assert.NotContains(t, string(document), "null")

	again, _, err := c.read(t)
	require.NoError(t, err)
	assert.Equal(t, string(document), string(again))
}

func TestTheAccountsOwnFactsReachThePlan(t *testing.T) {
	const key = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
	node := func(tags string) string {
		return `{"Reservations": [{"Instances": [{"InstanceId": "i-0123456789abcdef0", "State": {"Name": "running"},
			"Tags": [{"Key": "kubernetes.io/cluster/dev-main", "Value": "owned"}` + tags + `]}]}]}`
	}
	rhel := func(minor, day string) string {
		return `{"ImageId": "ami-0000000000000009` + minor + `", "Name": "RHEL-9.` + minor + `.0_HVM-202601` + day + `-x86_64-0-Hourly2-GP3",
			"OwnerId": "309956199498", "CreationDate": "2026-01-` + day + `T00:00:00.000Z", "Architecture": "x86_64"}`
	}
	for name, fact := range map[string]struct {
		account string
		change  func(*trial)
		want    string
	}{
		"an applied quota":  {change: func(c *trial) { c.appliedQuota = 8 }, want: "of the account's 8 on-demand vCPUs"},
		"a default quota":   {change: func(c *trial) { c.appliedQuota, c.defaultQuota = 0, 5 }, want: "of the account's 5 on-demand vCPUs"},
		"a zone's types":    {change: func(c *trial) { c.notOffered = []string{"us-east-1c"} }, want: "is not offered in us-east-1c"},
		"no type at all":    {change: func(c *trial) { c.notOffered = []string{"us-east-1a", "us-east-1b", "us-east-1c"} }, want: "is not offered in us-east-1a"},
		"no AMI":            {account: `{"Images": []}`, want: "us-east-1 has no ubuntu-24.04 image"},
		"a key by alias":    {account: `{"KmsKeyId": "alias/disks", "KeyMetadata": {"Arn": "` + key + `"}}`, want: "default key for EBS, " + key},
		"another's cluster": {account: node(""), want: "which the cluster of the instance i-0123456789abcdef0 has too"},
		"the stack's nodes": {account: node(`, {"Key": "paddock:environment", "Value": "dev"}`), want: nothingOfTheAccount},
		"a key that only EC2 may describe": {
			account: `{"KmsKeyId": "` + key + `"}`, want: "default key for EBS, " + key,
			change: func(c *trial) { c.errors = map[string]string{"DescribeKey": "AccessDeniedException"} },
		},
		"a type newer than the plan's table": {
			account: `{"InstanceTypes": [{"InstanceType": "z9.nano", "VCpuInfo": {"DefaultVCpus": 1}, "MemoryInfo": {"SizeInMiB": 384}}]}`,
			change: func(c *trial) {
				c.text = strings.Replace(c.text, "    hub:\n", "    hub:\n      instanceType: z9.nano\n", 1)
			},
			want: "z9.nano has 1 vCPU and 384 MiB",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTrial(t, "stacks/smallest.yaml")
			if fact.account != "" {
				require.NoError(t, json.Unmarshal([]byte(fact.account), c.standIn))
			}
			if fact.change != nil {
				fact.change(c)
			}
			assert.Regexp(t, fact.want, c.verdict(t))
		})
	}

	t.Run("RHEL's highest minor version, and no AMI that is passed over", func(t *testing.T) {
		c := newTrial(t, "stacks/smallest.yaml")
		c.text = strings.Replace(c.text, "    hub:", "    image: {os: rhel-9}\n    hub:", 1)
		require.NoError(t, json.Unmarshal([]byte(`{"Images": [`+rhel("7", "02")+`,`+rhel("4", "03")+`,`+rhel("2", "01")+`]}`), c.standIn))
		document, _, err := c.read(t)
		require.NoError(t, err)
		plan, err := c.probe(t)(document)
		require.NoError(t, err)
		assert.Equal(t, "ami-00000000000000097", plan.OfType("aws:ec2/instance:Instance")[0].Inputs.Get("ami").Text())
		assert.NotContains(t, string(document), "ami-00000000000000092")
	})
}

// deploy leaves the SSM parameters of a stack that has run, and returns its outputs.
func (c *trial) deploy(t *testing.T, owner string) string {
	plan, err := c.probe(t)([]byte("{}"))
	require.NoError(t, err)
	for _, parameter := range plan.OfType("aws:ssm/parameter:Parameter") {
		value := strings.ReplaceAll(parameter.Inputs.Get("insecureValue").Text(), `"paddock/`+c.stack+`"`, `"`+owner+`"`)
		c.Parameters = append(c.Parameters, ssmtypes.Parameter{Name: &parameter.ID, Value: &value})
	}
	return plan.Outputs.String()
}

func TestOnlyTheClaimsOfOtherStacksAreKept(t *testing.T) {
	for owner, want := range map[string]string{"infra/dev": nothingOfTheAccount, "infra/dev+": nothingOfTheAccount, "other/dev": "is taken in this account and region by the stack other/dev"} {
		c := newTrial(t, "stacks/smallest.yaml")
		c.deploy(t, owner)
		assert.Regexp(t, want, c.verdict(t), owner)
	}
}

func TestAFromStackIsCheckedAgainstTheHubsClusters(t *testing.T) {
	const joining = "config: {'aws:region': us-east-1, 'paddock:environment': {from: acme/infra/hub, clusters: {%s: {version: v1.34.10+rke2r1}}}}"
	c := newTrial(t, "stacks/smallest.yaml")
	c.stack = "hub"
	c.hubOutputs = c.deploy(t, "infra/hub")

	c.stack = "apps"
	c.text = fmt.Sprintf(joining, "main")
	assert.Contains(t, c.verdict(t), "clusters.main: the name main is taken in this account and region by the stack infra/hub")
	c.text = fmt.Sprintf(joining, "extra")
	document, _, err := c.read(t)
	require.NoError(t, err)
	_, err = c.probe(t)(document)
	assert.NoError(t, err)
}

func TestAFromStackWithItsOwnNetworkIsCheckedInItsOwnAccount(t *testing.T) {
	const linked = "config: {'aws:region': us-east-1, 'paddock:environment': {from: acme/infra/hub, network: %s, clusters: {main: {version: v1.34.10+rke2r1}}}}"
	hub := newTrial(t, "stacks/smallest.yaml")
	hub.text = strings.NewReplacer("aws:region: us-east-1", "aws:region: eu-west-1",
		"    hub:\n", "    hub:\n      privateLink: {accounts: ['210987654321'], regions: [us-east-1]}\n").Replace(hub.text)
	c := &trial{standIn: newStandIn(t, "troubled"), stack: "apps", hubOutputs: hub.deploy(t, "infra/hub")}

	c.id, c.text = "210987654321", fmt.Sprintf(linked, "{}")
	document, _, err := c.read(t)
	require.NoError(t, err)
	plan, err := c.probe(t)(document)
	require.NoError(t, err)
	assert.Equal(t, c.id, plan.Outputs.Get("ref", "account").Text())

	c.text = fmt.Sprintf(linked, "{existing: {vpcId: vpc-0ed78f24405811e0e, privateSubnetIds: [subnet-00e92f0d129ffb390]}}")
	assert.Contains(t, c.verdict(t), "has enableDnsHostnames off")
	c.id, c.text = "333333333333", fmt.Sprintf(linked, "{}")
	assert.Regexp(t, "^from: .*333333333333", c.verdict(t))
}

func TestAnEarlierVersionOfTheStackFileIsServedToo(t *testing.T) {
	c := newTrial(t, "stacks/smallest.yaml")
	now := c.text
	c.text = strings.Replace(now, "    hub:\n", "    hub:\n      instanceType: m7g.xlarge\n", 1)
	earlier := c.probe(t)
	c.text = now

	alone, _, err := c.read(t)
	require.NoError(t, err)
	_, err = earlier(alone)
	require.ErrorContains(t, err, "m7g.xlarge is not offered")
	both, _, err := c.read(t, earlier)
	require.NoError(t, err)
	_, err = earlier(both)
	assert.NoError(t, err)
}

func TestMissingPermissionsAreNamed(t *testing.T) {
	const caller = `allow it for arn:aws:iam::\d{12}:user/ci`
	c := newTrial(t, "stacks/private-existing-vpc.yaml")
	c.errors = map[string]string{"DescribeNetworkAcls": "UnauthorizedOperation", "GetServiceQuota": "AccessDeniedException"}
	document, warnings, err := c.read(t)
	require.NoError(t, err)
	assert.Regexp(t, "^ec2:DescribeNetworkAcls: is denied, so the plan does not check the network ACLs; "+caller+
		"\nservicequotas:GetServiceQuota: is denied, so the plan does not check the vCPU quotas; "+caller+"$", strings.Join(warnings, "\n"))
	_, err = c.probe(t)(document)
	require.NoError(t, err)

	c.errors = map[string]string{"DescribeVpcAttribute": "UnauthorizedOperation", "GetParametersByPath": "AccessDeniedException"}
	document, _, err = c.read(t)
	assert.Nil(t, document)
	require.Error(t, err)
	assert.Regexp(t, "^ec2:DescribeVpcAttribute: is denied; "+caller+"\nssm:GetParametersByPath: is denied; "+caller+"$", err.Error())

	c.errors = map[string]string{"DescribeSubnets": "RequestExpired"}
	document, _, err = c.read(t)
	assert.Nil(t, document)
	assert.Regexp(t, "^ec2:DescribeSubnets: [^\n]*RequestExpired[^\n]*$", err)
}
