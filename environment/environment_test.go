package environment_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/cluster"
	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/hub"
	"github.com/paddock/paddock/mocks"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
	"github.com/paddock/paddock/validation"
)

func smallest() *environment.Args {
	return &environment.Args{
		Shared:   settings.Shared{Domain: "dev.example.com", AdminCIDRs: []string{"203.0.113.7/32"}},
		Hub:      hub.Spec{RancherVersion: "2.13.1", RKE2Version: "v1.34.10+rke2r1"},
		Clusters: map[string]cluster.Spec{"apps": {Version: "v1.34.10+rke2r1"}},
	}
}

func build(name string, args *environment.Args) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		env, err := environment.New(ctx, name, args)
		if err == nil {
			env.Export(ctx)
		}
		return err
	}
}

func Example() {
	plan, err := mocks.Run(environment.Program, mocks.WithStack("dev"), mocks.WithConfig(map[string]string{
		"paddock:environment": `{
			"domain": "dev.example.com", "adminCidrs": ["203.0.113.7/32"],
			"hub": {"rancherVersion": "2.13.1", "rke2Version": "v1.34.10+rke2r1"},
			"clusters": {"apps": {"version": "v1.34.10+rke2r1"}}
		}`,
	}))
	fmt.Println(err)
	fmt.Println(plan.Outputs.Get("clusters", "apps", "apiUrl").Text(), plan.Outputs.Get("token"))
	// Output:
	// <nil>
	// https://api.apps.dev.example.com:6443 "[secret]"
}

func ignore[T any](_ T, err error) error { return err }

func TestNilAndZeroArgumentsAreMistakesAndNotPanics(t *testing.T) {
	emptyCluster := &cluster.Args{
		Spec: cluster.Spec{Version: "v1.34.10+rke2r1"}, Topology: &network.Topology{}, Connection: &hub.Connection{HostedZones: &network.HostedZones{}},
	}
	for name, run := range map[string]pulumi.RunFunc{
		"environment":    build("dev", nil),
		"empty specs":    build("dev", &environment.Args{Vault: &hub.VaultSpec{}, Hub: hub.Spec{TLS: &hub.TLS{}}, Clusters: map[string]cluster.Spec{"a": {}}}),
		"ref":            func(c *pulumi.Context) error { return ignore(environment.ReadRef(c, "")) },
		"lookup":         func(c *pulumi.Context) error { return ignore(network.Lookup(c, "dev", nil)) },
		"dns":            func(c *pulumi.Context) error { return ignore(network.NewDNS(c, "dev", nil)) },
		"group":          func(c *pulumi.Context) error { return ignore(network.NewSecurityGroup(c, "dev", nil)) },
		"existing group": func(c *pulumi.Context) error { return ignore(network.BorrowSecurityGroup(c, "dev", nil)) },
		"link":           func(c *pulumi.Context) error { return ignore(network.Link(c, network.LinkArgs{})) },
		"bastion":        func(c *pulumi.Context) error { return ignore(hub.NewBastion(c, "dev", nil)) },
		"hub":            func(c *pulumi.Context) error { return ignore(hub.NewHub(c, "dev", nil)) },
		"hub, no network": func(c *pulumi.Context) error {
			zones := &network.HostedZones{PrivateID: pulumi.String("Z1")}
			return ignore(hub.NewHub(c, "dev", &hub.Args{Spec: smallest().Hub, Settings: smallest().Shared, HostedZones: zones}))
		},
		"vault":            func(c *pulumi.Context) error { return ignore(hub.NewVault(c, "dev", nil)) },
		"vault, empty hub": func(c *pulumi.Context) error { return ignore(hub.NewVault(c, "dev", &hub.VaultArgs{Hub: &hub.Hub{}})) },
		"cluster":          func(c *pulumi.Context) error { return ignore(cluster.NewRke2Cluster(c, "dev", nil)) },
		"empty connection": func(c *pulumi.Context) error { return ignore(cluster.NewRke2Cluster(c, "dev", emptyCluster)) },
	} {
		plan, err := mocks.Run(run)
		var mistakes validation.Errors
		assert.ErrorAs(t, err, &mistakes, name)
		for _, resource := range plan.Resources {
			assert.Contains(t, resource.Type, "paddock:", name)
		}
	}
	assert.Error(t, (*environment.Args)(nil).Validate())
	assert.Error(t, ignore(environment.New(nil, "dev", nil)))
}

func TestValidateFindsWithoutAContextWhatNewFinds(t *testing.T) {
	args := smallest()
	args.Name, args.Network.CIDR = "dev", "10.42.0.0/16"
	args.Clusters["batch"] = cluster.Spec{
		Version: "v1.36.1+rke2r1", Ingress: cluster.Ingress{PublicCIDRs: []string{"0.0.0.0/0"}},
		VaultRoles: map[string]cluster.VaultRole{"web": {Namespace: "a", ServiceAccount: "b", Read: []string{"c"}}},
	}
	var validated, planned validation.Errors
	require.ErrorAs(t, args.Validate(), &validated)
	require.ErrorAs(t, ignore(mocks.Run(build("dev", args))), &planned)

	assert.Len(t, validated, 6)
	assert.Equal(t, validated, planned)
}

func TestTwoEnvironmentsShareAProgram(t *testing.T) {
	other := smallest()
	other.Domain = "other.example.com"
	plan, err := mocks.Run(func(ctx *pulumi.Context) error {
		return errors.Join(ignore(environment.New(ctx, "dev", smallest())), ignore(environment.New(ctx, "other", other)))
	})
	require.NoError(t, err)

	names := map[string]bool{}
	for _, resource := range plan.Resources {
		if name := resource.Inputs.Get("name").Text(); name != "" && resource.Type != "aws:iam/rolePolicy:RolePolicy" {
			assert.False(t, names[resource.Type+name], "%s twice", name)
			names[resource.Type+name] = true
		}
	}
	assert.Len(t, plan.OfType("aws:ec2/vpc:Vpc"), 2)
}

func TestMistakesInFormValuesAndLookupsComeInOneRun(t *testing.T) {
	_, err := mocks.Run(environment.Program, mocks.WithAccountID("111122223333"), mocks.WithConfig(map[string]string{"paddock:environment": `{
		"name": "Dev", "domain": "dev.example.com", "adminCidrs": ["203.0.113.7/32"], "bastoin": {},
		"iam": {"permissionsBoundary": "arn:aws:iam::999988887777:policy/theirs"},
		"hub": {"rancherVersion": 2.13, "rke2Version": "v1.34.10+rke2r1", "instanceType": "t3.xlarg"},
		"clusters": {"apps": {"version": "v1.34.10+rke2r1", "pools": {
			"control": {"roles": ["etcd", "controlPlane"], "count": 2}, "web": {"zones": ["f"], "instanceType": "m5.larg"}}}}
	}`}))

	var mistakes validation.Errors
	require.ErrorAs(t, err, &mistakes)
	var paths []string
	for _, mistake := range mistakes {
		paths = append(paths, mistake.Path)
	}
	assert.Equal(t, []string{
		"bastoin", "clusters.apps.pools", "clusters.apps.pools.web.instanceType", "clusters.apps.pools.web.zones[0]",
		"hub.instanceType", "hub.rancherVersion", "iam.permissionsBoundary", "name",
	}, paths)
}

func TestChangesThatWouldLoseDataAreRefused(t *testing.T) {
	withVault := func() *environment.Args {
		args := smallest()
		args.Vault = &hub.VaultSpec{}
		return args
	}
	before, err := mocks.Run(build("dev", withVault()))
	require.NoError(t, err)
	for path, change := range map[string]func(*environment.Args){
		"kmsKeyArn":        func(a *environment.Args) { a.KMSKeyARN = "arn:aws:kms:us-east-1:123456789012:key/new" },
		"hub.instanceType": func(a *environment.Args) { a.Hub.InstanceType = "m7g.xlarge" },
		"vault.existing":   func(a *environment.Args) { a.Vault.Existing = &hub.ExistingVault{Address: "https://vault.example.com"} },
	} {
		args := withVault()
		change(args)
		assert.ErrorContains(t, ignore(mocks.Run(build("dev", args), mocks.WithPrevious(before))), path+": was ")
	}
}

func TestACorrectedConfigReachesAllServersOnlyIfNoneIsHealthy(t *testing.T) {
	before, err := mocks.Run(build("dev", smallest()))
	require.NoError(t, err)
	corrected := smallest()
	corrected.Hub.InstanceType = "m6i.xlarge"
	chained := func(down ...string) bool {
		reports := map[string]string{}
		for _, server := range down {
			reports["/paddock/dev/state/records/hub/"+server] = "unhealthy"
		}
		plan, err := mocks.Run(build("dev", corrected), mocks.WithPrevious(before), mocks.WithParameters(reports))
		require.NoError(t, err)
		const asg = "aws:autoscaling/group:Group"
		return plan.DependsOn(plan.Find(asg, "dev.hub.hub-b"), plan.Find(asg, "dev.hub.hub-a"))
	}
	assert.True(t, chained("hub-a", "hub-b"))
	assert.False(t, chained("hub-a", "hub-b", "hub-c"))
}

func TestTheBastionsUserDataDoesNotDependOnGosCompressor(t *testing.T) {
	plan, err := mocks.Run(build("dev", smallest()))
	require.NoError(t, err)

	bastion := plan.OfType("aws:ec2/instance:Instance")[0]
	assert.Equal(t, base64.StdEncoding.EncodeToString([]byte(bastion.UserData())), bastion.Inputs.Get("userDataBase64").Text())
}

func TestAnAMIThatIsDeregisteredLaterStopsOnlyARoll(t *testing.T) {
	const id = "ami-0123456789abcdef0"
	withAMI := func(image string) mocks.Option {
		return mocks.WithAccount([]byte(`{"Images": [{"ImageId": "` + image + `", "Name": "corp-rhel-9", "Architecture": "x86_64",
			"RootDeviceName": "/dev/xvda", "BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 200}}]}]}`))
	}
	gone, args := withAMI("ami-0fedcba9876543210"), smallest()
	args.Image.ID = id
	assert.ErrorContains(t, ignore(mocks.Run(build("dev", args), gone)), "image.id: "+id+" cannot be found")

	before, err := mocks.Run(build("dev", args), withAMI(id))
	require.NoError(t, err)
	after, err := mocks.Run(build("dev", args), gone, mocks.WithPrevious(before))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(after.Warnings, "\n"), "image.id: "+id+" is no longer available")
	require.Len(t, after.Resources, len(before.Resources))
	for i, resource := range before.Resources {
		assert.Equal(t, resource.Inputs.String(), after.Resources[i].Inputs.String(), resource.URN)
	}

	throttled := mocks.WithLookup("aws:ec2/getAmi:getAmi", func(mocks.Value) (mocks.Value, error) {
		return mocks.Value{}, errors.New("RequestLimitExceeded")
	})
	assert.ErrorContains(t, ignore(mocks.Run(build("dev", args), throttled, mocks.WithPrevious(before))), "image.id: cannot be looked up")
	assert.ErrorContains(t, ignore(mocks.Run(build("dev", smallest()), throttled)), "hub.image: cannot be looked up")

	tagged := smallest()
	tagged.Image.ID, tagged.Tags = id, map[string]string{"team": "shop"}
	assert.ErrorContains(t, ignore(mocks.Run(build("dev", tagged), gone, mocks.WithPrevious(after))), "needs new etcd nodes")
	grown := smallest()
	apps := grown.Clusters["apps"]
	apps.Pools = map[string]cluster.Pool{"control": {Roles: []cluster.Role{cluster.Etcd, cluster.ControlPlane}, Count: new(5)}, "workers": {}}
	grown.Image.ID, grown.Clusters["apps"] = id, apps
	assert.ErrorContains(t, ignore(mocks.Run(build("dev", grown), gone, mocks.WithPrevious(after))), "needs new etcd nodes")

	args.Hub.InstanceType = "m6i.xlarge"
	assert.ErrorContains(t, ignore(mocks.Run(build("dev", args), gone, mocks.WithPrevious(after))), "hub-a keeps its machine")
}

func TestAMalformedDomainIsReportedOnceAndAsItWasWritten(t *testing.T) {
	args := smallest()
	args.Domain = "Bad_Domain."
	_, err := mocks.Run(build("dev", args))
	var mistakes validation.Errors
	require.ErrorAs(t, err, &mistakes)
	assert.Len(t, mistakes, 1)
	assert.ErrorContains(t, err, `domain: "Bad_Domain." is not a domain name`)
}
