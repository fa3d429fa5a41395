package awsfront_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/sandbox/awsfront"
)

const trust = `"{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Principal\":{\"Service\":\"ec2.amazonaws.com\"},\"Action\":\"sts:AssumeRole\"}]}"`

// account calls a Front with JSON in which $name stands for what an earlier call kept.
type account struct {
	*awsfront.Front
	t      *testing.T
	region string
	kept   map[string]string
}

func start(t *testing.T, file, region string) *account {
	t.Helper()
	front, err := awsfront.Start(t.Context(), awsfront.Options{Account: file, Log: t.Output()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, front.Close()) })
	return &account{Front: front, t: t, region: region, kept: map[string]string{"trust": trust}}
}

// in returns a caller in another account or region, who knows the values that were kept so far.
func (a *account) in(id, region string) *account {
	return &account{Front: a.In(id), t: a.t, region: region, kept: maps.Clone(a.kept)}
}

// refuses asserts that a call fails with the code, and with a message that contains a text.
func (a *account) refuses(action, input, code, says string) {
	a.t.Helper()
	_, err := a.try(action, input)
	var refusal *awsfront.Error
	if assert.ErrorAs(a.t, err, &refusal, "%s %s", action, input) {
		assert.Equal(a.t, code, refusal.Code, "%s %s: %s", action, input, refusal.Message)
		assert.Contains(a.t, refusal.Message, says, "%s %s", action, input)
	}
}

func (a *account) try(action, input string) (map[string]any, error) {
	var output map[string]any
	err := a.Do(a.region, action, json.RawMessage(os.Expand(input, func(name string) string { return a.kept[name] })), &output)
	return output, err
}

// do returns the value at a dotted path of the result, where a list stands for its first item.
func (a *account) do(action, input, path string) string {
	a.t.Helper()
	output, err := a.try(action, input)
	require.NoError(a.t, err, action)
	var value any = output
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		value = value.(map[string]any)[key]
		if list, ok := value.([]any); ok {
			if len(list) == 0 {
				return ""
			}
			value = list[0]
		}
	}
	return fmt.Sprint(value)
}

func (a *account) keep(name, action, input, path string) {
	a.t.Helper()
	a.kept[name] = a.do(action, input, path)
}

// post sends a query request as a client outside does, and returns the status and the body.
func (a *account) post(service string, values url.Values) (int, string) {
	a.t.Helper()
	return a.postWith("any", service, values)
}

func (a *account) postWith(accessKey, service string, values url.Values) (int, string) {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.t.Context(), http.MethodPost, a.URL, strings.NewReader(values.Encode()))
	require.NoError(a.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization",
		"AWS4-HMAC-SHA256 Credential="+accessKey+"/20260101/"+a.region+"/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	require.NoError(a.t, err)
	defer func() { require.NoError(a.t, response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	require.NoError(a.t, err)
	return response.StatusCode, string(body)
}

func (a *account) snapshot() awsfront.Snapshot {
	a.t.Helper()
	snapshot, err := a.Snapshot()
	require.NoError(a.t, err)
	return snapshot
}

func policy(size int) string {
	document := `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::` +
		strings.Repeat("b", size) + `"}]}`
	return fmt.Sprintf("%q", document)
}

// network makes $vpc, with the private subnets $a and $b behind a NAT gateway in $public, and what a machine needs.
func (a *account) network() {
	a.keep("vpc", "ec2:CreateVpc", `{"CidrBlock":"10.0.0.0/16"}`, "Vpc.VpcId")
	for name, place := range map[string][2]string{"a": {"1", "a"}, "b": {"2", "b"}, "public": {"3", "a"}, "cut": {"4", "c"}} {
		a.keep(name, "ec2:CreateSubnet",
			`{"VpcId":"$vpc","CidrBlock":"10.0.`+place[0]+`.0/24","AvailabilityZone":"`+a.region+place[1]+`"}`, "Subnet.SubnetId")
	}
	a.keep("igw", "ec2:CreateInternetGateway", `{}`, "InternetGateway.InternetGatewayId")
	a.do("ec2:AttachInternetGateway", `{"InternetGatewayId":"$igw","VpcId":"$vpc"}`, "")
	a.keep("eip", "ec2:AllocateAddress", `{"Domain":"vpc"}`, "AllocationId")
	a.keep("nat", "ec2:CreateNatGateway", `{"SubnetId":"$public","AllocationId":"$eip"}`, "NatGateway.NatGatewayId")
	a.keep("table", "ec2:CreateRouteTable", `{"VpcId":"$vpc"}`, "RouteTable.RouteTableId")
	a.do("ec2:CreateRoute", `{"RouteTableId":"$table","DestinationCidrBlock":"0.0.0.0/0","NatGatewayId":"$nat"}`, "")
	a.do("ec2:AssociateRouteTable", `{"RouteTableId":"$table","SubnetId":"$a"}`, "")
	a.do("ec2:AssociateRouteTable", `{"RouteTableId":"$table","SubnetId":"$b"}`, "")
	a.keep("group", "ec2:CreateSecurityGroup", `{"VpcId":"$vpc","GroupName":"servers","Description":"d"}`, "GroupId")
	a.keep("image", "ec2:DescribeImages",
		`{"Owners":["099720109477"],"Filters":[{"Name":"name","Values":["*noble-24.04-amd64-server-*"]}]}`, "Images.ImageId")
	a.do("iam:CreateRole", `{"RoleName":"servers","AssumeRolePolicyDocument":$trust}`, "")
	a.do("iam:PutRolePolicy", `{"RoleName":"servers","PolicyName":"p","PolicyDocument":`+policy(6000)+`}`, "")
	a.do("iam:CreateInstanceProfile", `{"InstanceProfileName":"servers"}`, "")
	a.do("iam:AddRoleToInstanceProfile", `{"InstanceProfileName":"servers","RoleName":"servers"}`, "")
	a.do("secretsmanager:CreateSecret", `{"Name":"hub","SecretString":"{}"}`, "")
}

type server struct{ name, subnet, zone, volumeZone, secret, profile string }

func healthy(name string) server {
	return server{name: name, subnet: "$a", zone: "a", volumeZone: "a", secret: "hub", profile: "servers"}
}

// identity makes a server's $interface, $volume, record and launch template.
func (a *account) identity(s server) {
	a.keep("interface", "ec2:CreateNetworkInterface", `{"SubnetId":"`+s.subnet+`","Groups":["$group"]}`, "NetworkInterface.NetworkInterfaceId")
	a.keep("volume", "ec2:CreateVolume", `{"Size":20,"AvailabilityZone":"`+a.region+s.volumeZone+`"}`, "VolumeId")
	a.do("ssm:PutParameter", `{"Name":"/records/`+s.name+`","Type":"String","Value":"none"}`, "")
	config := fmt.Sprintf(`{"server":%[1]q,"group":%[1]q,"hook":"boot","revision":"r1","record":"/records/%[1]s","volumeId":%q,"secret":%q}`,
		s.name, a.kept["volume"], s.secret)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := fmt.Fprintf(writer, "#cloud-config\nwrite_files:\n- path: /etc/paddock/config.json\n  content: %q\n", config)
	require.NoError(a.t, err)
	require.NoError(a.t, writer.Close())
	a.do("ec2:CreateLaunchTemplate", `{"LaunchTemplateName":"`+s.name+`","LaunchTemplateData":{"ImageId":"$image",
		"InstanceType":"t3.large","IamInstanceProfile":{"Name":"`+s.profile+`"},
		"NetworkInterfaces":[{"DeviceIndex":0,"NetworkInterfaceId":"$interface"}],
		"TagSpecifications":[{"ResourceType":"instance","Tags":[{"Key":"Name","Value":"`+s.name+`"}]}],
		"UserData":"`+base64.StdEncoding.EncodeToString(packed.Bytes())+`"}}`, "")
}

func (a *account) launch(s server) awsfront.Server {
	a.do("autoscaling:CreateAutoScalingGroup", `{"AutoScalingGroupName":"`+s.name+`","MinSize":1,"MaxSize":1,
		"AvailabilityZones":["`+a.region+s.zone+`"],"LaunchTemplate":{"LaunchTemplateName":"`+s.name+`","Version":"1"},
		"LifecycleHookSpecificationList":[{"LifecycleHookName":"boot","LifecycleTransition":"autoscaling:EC2_INSTANCE_LAUNCHING"}]}`, "")
	return a.server(s.name)
}

func (a *account) server(name string) awsfront.Server {
	a.t.Helper()
	servers, err := a.Servers()
	require.NoError(a.t, err)
	for _, server := range servers {
		if server.Name == name {
			return server
		}
	}
	require.FailNow(a.t, "no server "+name)
	return awsfront.Server{}
}
