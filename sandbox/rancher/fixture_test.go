package rancher

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/sandbox/awsfront"
)

const (
	region       = "us-west-2"
	configsPath  = steve + "/" + configType + "s"
	clustersPath = steve + "/" + clusterType + "s"
	secretsPath  = steve + "/secrets"
	trustInEC2   = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}]}`
)

// account is the AWS account that all tests share, each with a Rancher of its own.
var account struct {
	once                  sync.Once
	aws                   *awsfront.Front
	server                *Server
	vpc, otherVPC, subnet string
	image, key            string
}

func TestMain(m *testing.M) {
	code := m.Run()
	if account.server != nil {
		if err := errors.Join(account.server.Close(), account.aws.Close()); err != nil {
			fmt.Println(err)
			code = 1
		}
	}
	os.Exit(code)
}

func do(t *testing.T, action string, input fields, output any) {
	t.Helper()
	require.NoError(t, account.aws.Do(region, action, input, output))
}

func setUpAccount(t *testing.T) {
	var err error
	account.aws, err = awsfront.Start(context.Background(), awsfront.Options{})
	require.NoError(t, err)
	var made struct {
		Vpc    struct{ VpcID string }
		Subnet struct{ SubnetID string }
		Images []struct{ ImageID string }
	}
	do(t, "ec2:CreateVpc", fields{"CidrBlock": "10.1.0.0/16"}, &made)
	account.otherVPC = made.Vpc.VpcID
	do(t, "ec2:CreateVpc", fields{"CidrBlock": "10.0.0.0/16"}, &made)
	account.vpc = made.Vpc.VpcID
	do(t, "ec2:CreateSubnet", fields{"VpcId": account.vpc, "CidrBlock": "10.0.0.0/20", "AvailabilityZone": region + "b"}, &made)
	do(t, "ec2:DescribeImages", fields{"Filters": []fields{{"Name": "architecture", "Values": []string{"x86_64"}}}}, &made)
	account.subnet, account.image = made.Subnet.SubnetID, made.Images[0].ImageID
	do(t, "ec2:CreateSecurityGroup", fields{"VpcId": account.vpc, "GroupName": "nodes", "Description": "nodes"}, nil)
	addProfile(t, "node")
	account.key = addUser(t, "driver", "ec2:*", "iam:PassRole")
	account.server, err = Start(context.Background(), Options{AWS: account.aws})
	require.NoError(t, err)
}

// allowing returns a policy, or "" for no actions.
func allowing(actions ...string) string {
	if actions == nil {
		return ""
	}
	text, _ := json.Marshal(fields{"Version": "2012-10-17", "Statement": []fields{{"Effect": "Allow", "Action": actions, "Resource": "*"}}})
	return string(text)
}

func addProfile(t *testing.T, name string, actions ...string) {
	addProfileAt(t, "/", name, allowing(actions...))
}

func addProfileAt(t *testing.T, path, name, policy string) {
	do(t, "iam:CreateRole", fields{"RoleName": name, "Path": path, "AssumeRolePolicyDocument": trustInEC2}, nil)
	do(t, "iam:CreateInstanceProfile", fields{"InstanceProfileName": name, "Path": path}, nil)
	do(t, "iam:AddRoleToInstanceProfile", fields{"InstanceProfileName": name, "RoleName": name}, nil)
	if policy != "" {
		do(t, "iam:PutRolePolicy", fields{"RoleName": name, "PolicyName": name, "PolicyDocument": policy}, nil)
	}
}

// addUser returns the user's access key.
func addUser(t *testing.T, name string, actions ...string) string {
	return addUserWith(t, name, allowing(actions...))
}

func addUserWith(t *testing.T, name, policy string) string {
	var made struct {
		Policy    struct{ Arn string }
		AccessKey struct{ AccessKeyID string }
	}
	do(t, "iam:CreateUser", fields{"UserName": name}, nil)
	if policy != "" {
		do(t, "iam:CreatePolicy", fields{"PolicyName": name, "PolicyDocument": policy}, &made)
		do(t, "iam:AttachUserPolicy", fields{"UserName": name, "PolicyArn": made.Policy.Arn}, nil)
	}
	do(t, "iam:CreateAccessKey", fields{"UserName": name}, &made)
	return made.AccessKey.AccessKeyID
}

// session talks to a new Rancher through the proxy, and builds one cluster there.
type session struct {
	*Rancher
	t      *testing.T
	client *http.Client
	bearer string

	name               string
	config, pool, spec fields
}

func newSession(t *testing.T) *session {
	t.Parallel()
	return newSerialSession(t)
}

func newSerialSession(t *testing.T) *session {
	account.once.Do(func() { setUpAccount(t) })
	require.NotNil(t, account.server)
	r, err := account.server.Existing(randomText(8)+".example.com", "2.13.1")
	require.NoError(t, err)
	s := &session{Rancher: r, t: t, client: clientTrusting(t, r.CACerts), bearer: r.Token, name: "apps"}
	s.config = fields{
		"region": region, "zone": "b", "vpcId": account.vpc, "subnetId": account.subnet, "securityGroup": []string{"nodes"},
		"ami": account.image, "instanceType": "t3.large", "iamInstanceProfile": "node", "rootSize": "40",
	}
	s.pool = fields{"name": "all", "etcdRole": true, "controlPlaneRole": true, "workerRole": true, "quantity": 1}
	s.spec = fields{
		"kubernetesVersion": "v1.34.10+rke2r1", "cloudCredentialSecretName": r.AddCredential(account.key, "secret"),
		"rkeConfig": fields{"machinePools": []fields{s.pool}},
	}
	return s
}

func clientTrusting(t *testing.T, ca string) *http.Client {
	proxy, err := url.Parse(account.server.ProxyURL)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ca))
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

type answer struct {
	ID, Token, Message string
	Metadata           metadata
	Status             json.RawMessage
	code               int
	text               string
}

func (s *session) send(method, path string, body fields) answer {
	s.t.Helper()
	text, err := json.Marshal(body)
	require.NoError(s.t, err)
	request, err := http.NewRequest(method, s.URL+path, bytes.NewReader(text))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.bearer)
	response, err := s.client.Do(request)
	require.NoError(s.t, err)
	text, err = io.ReadAll(response.Body)
	require.NoError(s.t, errors.Join(err, response.Body.Close()))
	a := answer{code: response.StatusCode, text: string(text)}
	require.NoError(s.t, json.Unmarshal(text, &a), a.text)
	return a
}

func (s *session) rkeConfig() fields { return s.spec["rkeConfig"].(fields) }

// newConfig stores the session's config under a new name, and returns a reference to it.
func (s *session) newConfig() fields {
	body := maps.Clone(s.config)
	body["metadata"] = metadata{GenerateName: "nc-test-", Namespace: workspace}
	made := s.send("POST", configsPath, body)
	require.Equal(s.t, http.StatusOK, made.code, made.text)
	return fields{"kind": "Amazonec2Config", "name": made.Metadata.Name}
}

func (s *session) clusterPath() string { return clustersPath + "/" + workspace + "/" + s.name }

// apply creates or updates the cluster, and returns the refusal or the failure, if there is one.
func (s *session) apply() string {
	if s.pool["machineConfigRef"] == nil {
		s.pool["machineConfigRef"] = s.newConfig()
	}
	method, path, meta := "POST", clustersPath, metadata{Name: s.name, Namespace: workspace}
	if old := s.send("GET", s.clusterPath(), nil); old.code == http.StatusOK {
		method, path, meta = "PUT", s.clusterPath(), old.Metadata
	}
	if sent := s.send(method, path, fields{"metadata": meta, "spec": s.spec}); sent.code != http.StatusOK {
		return sent.Message
	}
	return s.settle()
}

// settle waits until the cluster is ready, failed or gone.
func (s *session) settle() string {
	for {
		read := s.send("GET", s.clusterPath(), nil)
		if read.code != http.StatusOK {
			return read.Message
		}
		var status struct {
			Conditions []struct{ Status, Message string }
		}
		require.NoError(s.t, json.Unmarshal(read.Status, &status))
		if updated := status.Conditions[1]; updated.Status != "Unknown" {
			return updated.Message
		}
	}
}

// changes applies the cluster, and returns what Rancher then did, such as "launched all".
func (s *session) changes() []string {
	s.t.Helper()
	before := len(s.Events())
	require.Empty(s.t, s.apply())
	var done []string
	for _, event := range s.Events()[before:] {
		done = append(done, string(event.Kind)+" "+event.Pool+event.Snapshot)
	}
	return done
}

type instance struct {
	State                              struct{ Name string }
	KeyName                            string
	PublicIPAddress, InstanceLifecycle string
	MetadataOptions                    struct{ HTTPTokens string }
	SecurityGroups                     []struct{ GroupName string }
	BlockDeviceMappings                []struct{ Ebs struct{ VolumeID string } }
	Tags                               []struct{ Key, Value string }
}

func (s *session) instance(n Node) instance {
	var found struct {
		Reservations []struct{ Instances []instance }
	}
	do(s.t, "ec2:DescribeInstances", fields{"InstanceIds": []string{n.InstanceID}}, &found)
	return found.Reservations[0].Instances[0]
}

func (i instance) tags() map[string]string {
	tags := map[string]string{}
	for _, tag := range i.Tags {
		tags[tag.Key] = tag.Value
	}
	return tags
}

// keyPairs lists the names of the key pairs that start with a prefix.
func keyPairs(t *testing.T, prefix string) (names []string) {
	var found struct{ KeyPairs []struct{ KeyName string } }
	do(t, "ec2:DescribeKeyPairs", fields{}, &found)
	for _, pair := range found.KeyPairs {
		if strings.HasPrefix(pair.KeyName, prefix) {
			names = append(names, pair.KeyName)
		}
	}
	return names
}
