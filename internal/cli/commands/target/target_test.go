package target

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/dev/testkit"
)

// TestMain also stands in for pulumi. It answers with the file in its working folder that is named after its arguments.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "pulumi" {
		os.Exit(m.Run())
	}
	answer, err := os.ReadFile(strings.ReplaceAll(strings.Join(os.Args[1:len(os.Args)-1], " "), "/", "_"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "error: no stack")
		os.Exit(255)
	}
	fmt.Print(string(answer))
}

var files = map[string]string{
	"aws":                        "[profile ops]\nregion = sa-east-1\naws_access_key_id = OPS\naws_secret_access_key = x\n[profile hub]\naws_access_key_id = hub\naws_secret_access_key = x\n",
	"infra/Pulumi.yaml":          "name: paddock\nruntime: go\nconfig:\n  aws:region: us-east-2\n",
	"infra/stack --show-name":    "acme/dev\n",
	"infra/Pulumi.dev.yaml":      "\ufeffconfig:\r\n  environment: {domain: a.example.com}\r\n",
	"infra/Pulumi.prod.yaml":     "config:\n  aws:region: eu-west-1\n  aws:profile: ops\n  paddock:environment: {name: live, hub: {tls: {privateKey: {secure: v1:x}}}}",
	"infra/Pulumi.apps.yaml":     "config:\n  paddock:environment: {from: acme/paddock/prod}",
	"infra/Pulumi.near.yaml":     "config:\n  paddock:environment: {from: closed}",
	"infra/Pulumi.linked.yaml":   "config:\n  aws:region: us-west-2\n  aws:profile: ops\n  paddock:environment: {from: closed, network: {}}",
	"infra/Pulumi.member.yaml":   "config:\n  aws:assumeRole: {roleArn: 'arn:aws:iam::2:role/member'}\n  paddock:environment: {from: closed, network: {zones: [a]}}",
	"infra/Pulumi.sibling.yaml":  "config:\n  aws:assumeRole: {roleArn: 'arn:aws:iam::1:role/hub'}\n  paddock:environment: {from: closed, network: {zones: [a]}}",
	"infra/Pulumi.direct.yaml":   "config:\n  aws:profile: ops\n  paddock:environment: {from: acme/paddock/prod, name: shop, domain: Shop.example.com, network: {zones: [a]}}",
	"infra/Pulumi.early.yaml":    "config:\n  paddock:environment: {from: acme/paddock/absent}",
	"infra/Pulumi.future.yaml":   "config:\n  paddock:environment: {from: new}",
	"infra/Pulumi.hidden.yaml":   "config:\n  paddock:environment: {name: {secure: v1:x}}",
	"infra/Pulumi.own.yaml":      "config:\n  aws:profile: ops",
	"infra/Pulumi.assumes.yaml":  "config:\n  aws:assumeRole: {roleArn: 'arn:aws:iam::123456789012:role/deploy', externalId: e1}\n  paddock:environment: {domain: x}",
	"infra/Pulumi.quoted.yaml":   `config: {aws:assumeRole: '{"roleArn": "arn:aws:iam::1:role/quoted"}', paddock:environment: '{"from": "closed"}'}`,
	"other/Pulumi.yaml":          "name: other\nruntime: go\nstackConfigDir: stacks\nconfig:\n  paddock:environment: {value: {name: common}}\n",
	"other/stacks/Pulumi.x.yaml": "config:\n  aws:region: ca-central-1",

	"infra/stack output ref --json --stack acme_paddock_prod": `{"version":1,"region":"eu-west-1","settings":{"name":"live","domain":"Live.example.com."}}`,
	"infra/stack output ref --json --stack closed": `{"version":2,"account":"111111111111","region":"eu-west-1","bastionGroupId":"sg-1",` +
		`"settings":{"name":"live","domain":"live.example.com","access":{"via":"ssm"}}}`,
	"infra/stack output ref --json --stack new": `{"version":99,"region":"eu-west-1","settings":{"name":"live"}}`,
}

func setUp(t *testing.T) {
	root := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(root, "pulumi")))
	sts := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.FormValue("Action") == "GetCallerIdentity" {
			account := "222222222222"
			if regexp.MustCompile(`Credential=(hub|SHELL)/`).MatchString(request.Header.Get("Authorization")) {
				account = "111111111111"
			}
			_, _ = io.WriteString(response, "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>"+account+
				"</Account></GetCallerIdentityResult></GetCallerIdentityResponse>")
			return
		}
		_, _ = io.WriteString(response, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>"+
			filepath.Base(request.FormValue("RoleArn"))+request.FormValue("ExternalId")+"</AccessKeyId><SecretAccessKey>x</SecretAccessKey>"+
			"<SessionToken>x</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>")
	}))
	t.Cleanup(sts.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "PADDOCK_HUB_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"PATH": root, "AWS_ACCESS_KEY_ID": "SHELL", "AWS_SECRET_ACCESS_KEY": "x", "AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": sts.URL,
		"AWS_CONFIG_FILE": filepath.Join(root, "aws"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(root, "absent"),
	} {
		t.Setenv(name, value)
	}
	t.Chdir(root)
}

// resolve returns the name, region and access key, or the error.
func resolve(t *testing.T, commandLine string) string {
	found, err := parse(t, commandLine).Resolve(t.Context())
	return describe(t, found, err)
}

func parse(t *testing.T, commandLine string) *Flags {
	var flags Flags
	command := &cobra.Command{}
	flags.RegisterWithHub(command)
	require.NoError(t, command.ParseFlags(strings.Fields(commandLine)))
	require.NoError(t, flags.InheritPulumiFlags(command.Flags().Args()))
	return &flags
}

func describe(t *testing.T, found Target, err error) string {
	if err != nil {
		return err.Error()
	}
	credentials, err := found.AWS.Credentials.Retrieve(t.Context())
	require.NoError(t, err)
	return found.Name + " " + found.AWS.Region + " " + credentials.AccessKeyID
}

func TestFindsTheDomain(t *testing.T) {
	setUp(t)
	for commandLine, expected := range map[string]string{
		"-s dev": "a.example.com", "-s apps": "live.example.com", "-s direct": "shop.example.com", "-s member": "live.example.com", "-s dev --environment mine": "",
	} {
		var flags Flags
		command := &cobra.Command{}
		flags.Register(command)
		require.NoError(t, command.ParseFlags(strings.Fields("-C infra "+commandLine)))
		found, err := flags.Resolve(t.Context())
		require.NoError(t, err)
		assert.Equal(t, expected, found.Domain, commandLine)
	}
}

func TestFindsTheEnvironment(t *testing.T) {
	setUp(t)
	for commandLine, expected := range map[string]string{
		"-C infra":                                 "dev us-east-2 SHELL",
		"-C infra --region eu-north-1":             "dev eu-north-1 SHELL",
		"-C infra --stack acme/paddock/prod":       "live eu-west-1 OPS",
		"-C infra -s apps":                         "live eu-west-1 SHELL",
		"-C infra -s assumes":                      "assumes us-east-2 deploye1",
		"-C infra -s quoted":                       "live eu-west-1 quoted",
		"-C infra -s own --environment mine":       "mine us-east-2 OPS",
		"-C infra -s early --environment mine":     "mine us-east-2 SHELL",
		"-C infra -s new --environment mine":       "mine us-east-2 SHELL",
		"-C other -s x":                            "common ca-central-1 SHELL",
		"--environment mine --region eu-west-3":    "mine eu-west-3 SHELL",
		"-C infra -- kubectl -s prod":              "dev us-east-2 SHELL",
		"-- pulumi -C infra up --yes --stack prod": "live eu-west-1 OPS",
		"-- /bin/pulumi up --cwd=infra -ys prod":   "live eu-west-1 OPS",
		"-- pulumi up -C infra -mstuff -h":         "dev us-east-2 SHELL",
		"-s dev -- pulumi up -C infra -s prod":     "dev us-east-2 SHELL",

		"-- pulumi up -C infra --config-file Pulumi.prod.yaml": "live eu-west-1 OPS",
	} {
		assert.Equal(t, expected, resolve(t, commandLine), commandLine)
	}
}

func TestReadsTheRefThatTheLibraryWrites(t *testing.T) {
	plan, err := (&planner.Flags{}).Plan(testkit.Case("stacks/smallest.yaml"))
	require.NoError(t, err)
	setUp(t)
	require.NoError(t, os.WriteFile("infra/stack output ref --json --stack acme_paddock_prod", []byte(plan.Outputs.Get("ref").String()), 0o600))

	assert.Equal(t, "smallest us-east-1 SHELL", resolve(t, "-C infra -s apps"))
}

func TestErrorsNameWhatIsMissing(t *testing.T) {
	setUp(t)
	for commandLine, expected := range map[string]string{
		"":                   "there is no Pulumi.yaml",
		"-C other":           "no Pulumi stack is selected",
		"-C infra -s own":    "Pulumi.own.yaml has no paddock:environment; name the environment with --environment",
		"-C infra -s early":  "cannot read the output ref of acme/paddock/absent",
		"-C infra -s future": "not a reference of version 1",
		"-C infra -s hidden": "paddock:environment.name: is a secret",
		"--environment mine": "no AWS region",
		"-C infra -s prd":    "the stack prd has no file",

		"-C infra/absent -s prod":                               "--cwd: ",
		"-C infra --config-file absent.yaml --environment mine": "--config-file: ",
	} {
		assert.Contains(t, resolve(t, commandLine), expected)
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	assert.Contains(t, resolve(t, "-C infra"), "no AWS credentials")
	t.Setenv("PATH", t.TempDir())
	assert.Contains(t, resolve(t, "-C infra"), "pulumi is not on PATH")
}
