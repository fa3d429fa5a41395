package stackfiles_test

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

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli"
	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/sandbox"
	"github.com/paddock/paddock/sandbox/awsfront"
	"github.com/paddock/paddock/sandbox/internal/fixture"
	"github.com/paddock/paddock/sandbox/sandboxtest"
)

const otherFacts = `{
	"KmsKeyId": "alias/disks", "KeyMetadata": {"Arn": "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"},
	"Quotas": [{"ServiceCode": "ec2", "QuotaCode": "L-1216C47A", "Value": 5.0}],
	"SecurityGroups": [{"GroupId": "sg-0123456789abcdef0", "GroupName": "elsewhere", "VpcId": "vpc-01bab7294b3dee18c"}],
	"Roles": [{"RoleName": "lambda", "AssumeRolePolicyDocument": {"Version": "2012-10-17",
		"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}]}}]}`

const borrowingBadly = `        pools:
          control: {roles: [etcd, controlPlane], iamRoleName: lambda, securityGroupIds: [sg-0123456789abcdef0, sg-00000000000000000]}
          workers: {iamRoleName: absent, image: {id: ami-00000000000000000}}
          typo: {instanceType: m5.hugee}
      eks: {version: v1.34.10+rke2r1}
`

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// troubledAccount merges several of the cases' accounts.
func troubledAccount(t *testing.T) string {
	lists := map[string][]json.RawMessage{}
	for _, name := range []string{"troubled", "troubled-images", "acl-denies-all", "dhcp-own-internal-domain"} {
		var one map[string][]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(fixture.Case(t, "accounts/"+name+".json")), &one))
		for key, things := range one {
			lists[key] = append(lists[key], things...)
		}
	}
	text, err := json.Marshal(lists)
	require.NoError(t, err)
	return save(t, "troubled.json", strings.TrimSuffix(otherFacts, "}")+","+string(text[1:]))
}

func paddock(arguments ...string) (stdout, stderr string, status int) {
	var out, complaints strings.Builder
	status = cli.Run(arguments, &out, &complaints)
	return out.String(), complaints.String(), status
}

var (
	finding = regexp.MustCompile(`(?m)^[\s*]*((?:warning: )?[a-z][\w.:\[\]-]*: .+; .+|warning: .+)$`)
	// The mocks do not have all of the provider's words for a thing that is missing.
	providersWords = regexp.MustCompile(`(cannot be found[^(]*)\(.*\)`)
)

// findings returns the refusals and warnings in a command's output.
func findings(output string) []string {
	found := map[string]bool{}
	for _, match := range finding.FindAllStringSubmatch(output, -1) {
		found[providersWords.ReplaceAllString(match[1], "$1")] = true
	}
	return slices.Sorted(maps.Keys(found))
}

// planFromAWS runs paddock account, and then paddock plan with its output.
func planFromAWS(t *testing.T, stackFile string, planFlags ...string) (account string, found []string) {
	document, complaints, status := paddock("account", stackFile)
	require.Zero(t, status, complaints)
	account = save(t, "account.json", document)
	output, refusals, status := paddock(append([]string{"plan", stackFile, "--json", "--account", account}, planFlags...)...)
	if status != 0 {
		assert.Contains(t, complaints, "paddock plan refuses the stack file")
		return account, findings(refusals)
	}
	assert.Empty(t, complaints)
	var plan struct{ Warnings []string }
	require.NoError(t, json.Unmarshal([]byte(output), &plan))
	return account, findings("warning: " + strings.Join(plan.Warnings, "\nwarning: "))
}

// leaveHub gives a stack the outputs, and the account the SSM parameters, of a hub that was planned on mocks.
func leaveHub(t *testing.T, box *sandboxtest.Sandbox, stackFile string) (hub *sandboxtest.Stack, outputs string) {
	hub = box.Stack(t, "hub", stackFile)
	account, _ := planFromAWS(t, hub.File()) // It gives the hub the account's zone IDs.
	plan, err := (&planner.Flags{Account: account}).Plan(hub.File())
	require.NoError(t, err)
	for _, parameter := range plan.OfType("aws:ssm/parameter:Parameter") {
		if strings.Contains(parameter.ID, "/state/") {
			input := map[string]string{"Name": parameter.ID, "Type": "String", "Value": parameter.Inputs.Get("insecureValue").Text()}
			require.NoError(t, box.AWS.Do("us-east-1", "ssm:PutParameter", input, nil))
		}
	}
	hub.Pulumi(t, "stack", "import", "--file", save(t, "state.json", fmt.Sprintf(`{"version": 3, "deployment": {"resources": [
		{"urn": "urn:pulumi:hub::paddock::pulumi:pulumi:Stack::paddock-hub", "type": "pulumi:pulumi:Stack", "outputs": %s}]}}`, plan.Outputs)))
	return hub, save(t, "hub.json", hub.Pulumi(t, "stack", "output", "--json"))
}

func TestAPlanWithTheAccountFromAWSAgreesWithThePreview(t *testing.T) {
	box := sandboxtest.Start(t, sandbox.Options{Account: troubledAccount(t)})
	require.NoError(t, box.AWS.PublishImages())
	var images struct{ Images []struct{ ImageID string } }
	require.NoError(t, box.AWS.Do("us-east-1", "ec2:DescribeImages", json.RawMessage(`{"Filters": [{"Name": "name", "Values": ["ubuntu/*amd64*"]}]}`), &images))
	require.NoError(t, box.AWS.Do("us-east-1", "ec2:RunInstances", json.RawMessage(`{"ImageId": "`+images.Images[0].ImageID+`",
		"InstanceType": "t3.large", "MinCount": 1, "MaxCount": 1, "SubnetId": "subnet-0b2acc3ba15a08e55",
		"TagSpecifications": [{"ResourceType": "instance", "Tags": [{"Key": "kubernetes.io/cluster/dev-eks", "Value": "owned"}]}]}`), nil))
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, variable := range box.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	smallest := fixture.Case(t, "stacks/smallest.yaml")
	hub, hubOutputs := leaveHub(t, box, strings.Replace(smallest, "    hub:\n", "    hub:\n      privateLink: {}\n", 1))
	stack := box.Stack(t, stackName, smallest)
	changes := len(box.Calls(t))

	type scenario struct {
		text, want string
		planFlags  []string
		// again is set if a second sandbox is to start from the account file.
		again bool
	}
	mistake := func(name, want string) scenario {
		return scenario{text: fixture.Case(t, "mistakes/"+name+".yaml"), want: want}
	}
	joining := func(config, keys, want string) scenario {
		const text = "config:\n  aws:region: us-east-1\n  %s\n  paddock:environment: {from: %s, %s clusters: {main: {version: v1.34.10+rke2r1}}}\n"
		return scenario{text: fmt.Sprintf(text, config, hub.Reference(), keys), want: want, planFlags: []string{"--ref", hubOutputs}}
	}
	detached := mistake("private-zone-not-attached", "is not associated with")
	detached.again = true
	for name, c := range map[string]scenario{
		"warnings":                               {text: smallest, want: `(?s)default key for EBS.*account's 5 on-demand vCPUs|account's 5 on-demand vCPUs.*default key for EBS`},
		"DNS host names are off":                 mistake("vpc-dns-hostnames-off", "enableDnsHostnames off"),
		"an existing VPC":                        {text: regexp.MustCompile(`(?m)^    dns: .*\n`).ReplaceAllString(detached.text, ""), want: `^(warning: .*\n?)+$`},
		"a detached zone":                        detached,
		"no way out":                             mistake("subnet-with-no-way-out", "no working default route"),
		"another VPC":                            mistake("subnet-in-another-vpc", "list only subnets of that VPC"),
		"a network ACL":                          mistake("network-acl-denies-all", "has the network ACL"),
		"DHCP options":                           mistake("dhcp-own-internal-domain", "set the domain corp.internal"),
		"an AMI's architecture":                  mistake("arm-type-with-x86-image", "of the same architecture"),
		"borrowed things":                        {text: smallest + borrowingBadly, want: "(?s)cluster of the instance.*does not trust EC2.*not the environment's VPC.*m5.hugee"},
		"a name that the hub's stack has":        joining("", "", "by the stack paddock/hub"),
		"a network of its own":                   joining("", "network: {existing: {vpcId: vpc-0ed78f24405811e0e, privateSubnetIds: [subnet-00e92f0d129ffb390]}},", "enableDnsHostnames off"),
		"a role in an account that may not join": joining("aws:assumeRole: {roleArn: 'arn:aws:iam::210987654321:role/deploy'}", "network: {},", "from: .*210987654321"),
	} {
		t.Run(name, func(t *testing.T) {
			stack.SetConfig(t, c.text)
			account, planned := planFromAWS(t, stack.File(), c.planFlags...)
			assert.Regexp(t, c.want, strings.Join(planned, "\n"))
			preview := stack.Preview(t)
			previewed := findings(preview.Output)
			if preview.Err != nil { // A plan that is refused prints no warnings.
				previewed = slices.DeleteFunc(previewed, func(line string) bool { return strings.HasPrefix(line, "warning: ") })
			}
			assert.Equal(t, previewed, planned, preview.Output)

			if c.again {
				second, err := awsfront.Start(t.Context(), awsfront.Options{Account: account, Log: t.Output()})
				require.NoError(t, err)
				t.Cleanup(func() { assert.NoError(t, second.Close()) })
				t.Setenv("AWS_ENDPOINT_URL", second.URL)
				_, again := planFromAWS(t, stack.File())
				assert.Equal(t, planned, again)
			}
		})
	}
	assert.Len(t, box.Calls(t), changes, "reading and previewing change nothing")
}
