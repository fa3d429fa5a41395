package mocks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ssm"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/mocks"
)

func inAccount(name, region string) []mocks.Option {
	return []mocks.Option{mocks.WithAccountFile(testkit.Case("accounts/" + name + ".json")), mocks.WithRegion(region)}
}

func TestZones(t *testing.T) {
	names := func(args *aws.GetAvailabilityZonesArgs, options ...mocks.Option) (names []string) {
		run(t, func(ctx *pulumi.Context) { names = must(aws.GetAvailabilityZones(ctx, args)).Names }, options...)
		return names
	}
	regular := &aws.GetAvailabilityZonesArgs{Filters: []aws.GetAvailabilityZonesFilter{{Name: "zone-type", Values: []string{"availability-zone"}}}}

	assert.Equal(t, []string{"us-east-1a", "us-east-1b", "us-east-1c"}, names(nil))
	assert.Contains(t, names(nil, inAccount("fleet", "us-west-2")...), "us-west-2-lax-1a")
	assert.Equal(t, []string{"us-west-2a", "us-west-2b", "us-west-2c", "us-west-2d"}, names(regular, inAccount("fleet", "us-west-2")...))
	assert.Contains(t, names(regular, mocks.WithAccount([]byte(`{"Subnets": [{"AvailabilityZone": "us-east-1f"}]}`))), "us-east-1f")
}

func TestImages(t *testing.T) {
	rhel := &ec2.LookupAmiArgs{
		Owners: []string{"309956199498"}, MostRecent: new(true), Filters: []ec2.GetAmiFilter{{Name: "name", Values: []string{"RHEL-9.*-x86_64-*"}}},
	}
	byID := &ec2.LookupAmiArgs{Filters: []ec2.GetAmiFilter{{Name: "image-id", Values: []string{"ami-0123456789abcdef0"}}}}

	run(t, func(ctx *pulumi.Context) {
		newest := must(ec2.LookupAmi(ctx, rhel))
		assert.Equal(t, "ami-0c207fcee6c85de0b", newest.Id)
		assert.Equal(t, "10", newest.BlockDeviceMappings[0].Ebs["volume_size"])
		_, err := ec2.LookupAmi(ctx, byID)
		require.ErrorContains(t, err, "no results")
		_, err = ec2.LookupAmi(ctx, &ec2.LookupAmiArgs{Owners: rhel.Owners})
		require.ErrorContains(t, err, "more than one")
		_, err = ec2.LookupAmi(ctx, &ec2.LookupAmiArgs{Filters: []ec2.GetAmiFilter{{Name: "nmae", Values: []string{"x"}}}})
		require.ErrorContains(t, err, `do not know the filter "nmae"`)
	}, inAccount("vault-rhel", "us-east-1")...)

	run(t, func(ctx *pulumi.Context) {
		assert.Equal(t, "x86_64", must(ec2.LookupAmi(ctx, rhel)).Architecture)
		given := must(ec2.LookupAmi(ctx, byID))
		assert.Equal(t, "ami-0123456789abcdef0", given.Id)
		assert.Empty(t, given.Architecture)
	})
}

func TestInstanceTypes(t *testing.T) {
	offered := func(ctx *pulumi.Context, name string) *ec2.GetInstanceTypeOfferingsResult {
		return must(ec2.GetInstanceTypeOfferings(ctx, &ec2.GetInstanceTypeOfferingsArgs{
			LocationType: new("availability-zone"), Filters: []ec2.GetInstanceTypeOfferingsFilter{{Name: "instance-type", Values: []string{name}}},
		}))
	}
	run(t, func(ctx *pulumi.Context) {
		graviton := must(ec2.GetInstanceType(ctx, &ec2.GetInstanceTypeArgs{InstanceType: "m7g.large"}))
		assert.Equal(t, []any{[]string{"arm64"}, 2, 8192}, []any{graviton.SupportedArchitectures, graviton.DefaultVcpus, graviton.MemorySize})
		assert.Len(t, offered(ctx, "m7g.large").Locations, 3)
		_, err := ec2.GetInstanceType(ctx, &ec2.GetInstanceTypeArgs{InstanceType: "z9.large"})
		require.ErrorContains(t, err, "InvalidInstanceType")
	})
	run(t, func(ctx *pulumi.Context) {
		assert.Equal(t, 7, must(ec2.GetInstanceType(ctx, &ec2.GetInstanceTypeArgs{InstanceType: "z9.large"})).DefaultVcpus)
		assert.Equal(t, []string{"us-east-1b"}, offered(ctx, "z9.large").Locations)
		assert.Empty(t, offered(ctx, "m7g.large").Locations)
	}, mocks.WithAccount([]byte(`{"InstanceTypes": [{"InstanceType": "z9.large", "VCpuInfo": {"DefaultVCpus": 7}}],
		"InstanceTypeOfferings": [{"InstanceType": "z9.large", "LocationType": "availability-zone", "Location": "us-east-1b"}]}`)))
}

func TestEveryInstanceTypeHasItsFacts(t *testing.T) {
	for line := range strings.Lines(string(must(os.ReadFile("instancetypes.tsv")))) {
		assert.Regexp(t, `^(#.*|\S+\t[^\t]+\t[1-9]\d*\t[1-9]\d*\t\w*\t[^\t]*\t(required|supported|unsupported)\t(-|\d+ \w+))\n$`, line)
	}
}

func TestRouteTables(t *testing.T) {
	const nodes = "subnet-019b038910f224b94"
	run(t, func(ctx *pulumi.Context) {
		table := must(ec2.LookupRouteTable(ctx, &ec2.LookupRouteTableArgs{SubnetId: new(nodes)}))
		require.Len(t, table.Routes, 1, "the local and the propagated route are left out")
		assert.Equal(t, "nat-0179324866b2ffd12", table.Routes[0].NatGatewayId)

		propagated := []ec2.GetRouteTablesFilter{{Name: "route.destination-cidr-block", Values: []string{"203.0.113.0/24"}}}
		assert.Equal(t, []string{table.Id}, must(ec2.GetRouteTables(ctx, &ec2.GetRouteTablesArgs{Filters: propagated})).Ids)
		assert.Equal(t, "rtb-0b87e339771e3c8e5", must(ec2.LookupVpc(ctx, &ec2.LookupVpcArgs{Id: &table.VpcId})).MainRouteTableId)
	}, inAccount("existing-rancher", "us-west-2")...)

	run(t, func(ctx *pulumi.Context) {
		_, err := ec2.LookupRouteTable(ctx, &ec2.LookupRouteTableArgs{SubnetId: new("subnet-0f008dcd9d0abf33d")})
		require.ErrorContains(t, err, "no matching", "a subnet of the main table is not found")
	}, inAccount("shuffled-subnets", "eu-west-1")...)
}

func TestBorrowedThings(t *testing.T) {
	const vpcID, zoneID = "vpc-0c5b203ceecfa1dd3", "Z0D4552F4A9C43E5C795B"
	subnet := &ec2.LookupSubnetArgs{Id: new("subnet-031a865f059742b43")}
	first := run(t, func(ctx *pulumi.Context) {
		network := must(ec2.LookupVpc(ctx, &ec2.LookupVpcArgs{Id: new(vpcID)}))
		assert.True(t, network.EnableDnsHostnames)
		options := must(ec2.LookupVpcDhcpOptions(ctx, &ec2.LookupVpcDhcpOptionsArgs{DhcpOptionsId: &network.DhcpOptionsId}))
		assert.Equal(t, []string{"AmazonProvidedDNS"}, options.DomainNameServers)
		assert.Equal(t, "us-west-2a", must(ec2.LookupSubnet(ctx, subnet)).AvailabilityZone)
		assert.Equal(t, "/platform/", must(iam.LookupRole(ctx, &iam.LookupRoleArgs{Name: "k8s-worker"})).Path)
		assert.Equal(t, zoneID, must(route53.LookupZone(ctx, &route53.LookupZoneArgs{Name: new("internal.example.com"), VpcId: new(vpcID)})).ZoneId)
		assert.Equal(t, "internal.example.com", must(route53.LookupZone(ctx, &route53.LookupZoneArgs{ZoneId: new(zoneID)})).Name)

		_, err := route53.LookupZone(ctx, &route53.LookupZoneArgs{Name: new("internal.example.com"), VpcId: new("vpc-other")})
		require.ErrorContains(t, err, "no matching")
		_, err = iam.LookupRole(ctx, &iam.LookupRoleArgs{Name: "absent"})
		require.Error(t, err)
		_, err = ec2.LookupSecurityGroup(ctx, &ec2.LookupSecurityGroupArgs{Id: new("sg-absent")})
		require.Error(t, err)
		must(ec2.NewTag(ctx, "t", &ec2.TagArgs{ResourceId: pulumi.String(*subnet.Id), Key: pulumi.String("k"), Value: pulumi.String("v")}))
	}, inAccount("private-existing-vpc", "us-west-2")...)

	run(t, func(ctx *pulumi.Context) {
		assert.Equal(t, "v", must(ec2.LookupSubnet(ctx, subnet)).Tags["k"])
	}, append(inAccount("private-existing-vpc", "us-west-2"), mocks.WithPrevious(first))...)

	run(t, func(ctx *pulumi.Context) {
		_, err := ec2.LookupSubnet(ctx, subnet)
		require.ErrorContains(t, err, "no matching", "the subnet is in another region")
	}, inAccount("private-existing-vpc", "eu-west-1")...)
}

func TestParametersByPath(t *testing.T) {
	run(t, func(ctx *pulumi.Context) {
		assert.Equal(t, []string{"1"}, must(ssm.GetParametersByPath(ctx, &ssm.GetParametersByPathArgs{Path: "/a"})).Values)
		assert.Equal(t, []string{"1", "2"}, must(ssm.GetParametersByPath(ctx, &ssm.GetParametersByPathArgs{Path: "/a/", Recursive: new(true)})).Values)
		assert.Empty(t, must(ssm.GetParametersByPath(ctx, &ssm.GetParametersByPathArgs{Path: "/z"})).Names)
		_, err := ssm.LookupParameter(ctx, &ssm.LookupParameterArgs{Name: "/z"})
		require.Error(t, err)
	}, mocks.WithParameters(map[string]string{"/a/b": "1", "/a/c/d": "2", "/ab/c": "3"}))
}

func TestAccountFiles(t *testing.T) {
	load := func(content string) (string, error) {
		path := filepath.Join(t.TempDir(), "account.json")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		var id string
		_, err := try(func(ctx *pulumi.Context) { id = must(aws.GetCallerIdentity(ctx, nil)).AccountId }, mocks.WithAccountFile(path))
		return id, err
	}
	const clean = `{"Account": "42"}`
	for _, saved := range []string{clean, "\ufeff" + clean + "\r\n", "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"} {
		assert.Equal(t, "42", must(load(saved)))
	}
	for content, want := range map[string]string{
		"":              "not JSON at line 1",
		"{}\n{}":        "not JSON at line 2",
		"[]":            "array at its top",
		`{"Vpcs": "x"}`: "string at Vpcs",
	} {
		_, err := load(content)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "paddock account")
	}
}

func TestEachRegionHasItsOwnThings(t *testing.T) {
	in := func(ctx *pulumi.Context, region string) pulumi.ResourceOrInvokeOption {
		return pulumi.Provider(must(aws.NewProvider(ctx, region, &aws.ProviderArgs{Region: pulumi.String(region)})))
	}
	first := run(t, func(ctx *pulumi.Context) {
		for _, region := range []string{"us-east-1", "eu-west-1"} {
			must(ssm.NewParameter(ctx, region, &ssm.ParameterArgs{
				Name: pulumi.String("/where"), Type: pulumi.String("String"), InsecureValue: pulumi.String(region),
			}, in(ctx, region)))
		}
		ctx.Export("vpc", must(ec2.NewVpc(ctx, "net", nil)).ID())
		must(iam.NewRole(ctx, "role", &iam.RoleArgs{Name: pulumi.String("worker"), AssumeRolePolicy: pulumi.String("{}")}))
		must(route53.NewZone(ctx, "zone", &route53.ZoneArgs{Name: pulumi.String("example.com")}))
	}, mocks.WithAccount([]byte(`{"Vpcs": [{"VpcId": "vpc-listed", "CidrBlock": "10.9.0.0/16"}]}`)))
	made, where := &ec2.LookupVpcArgs{Id: new(first.Outputs.Get("vpc").Text())}, &ssm.LookupParameterArgs{Name: "/where"}

	run(t, func(ctx *pulumi.Context) {
		east, europe, asia := in(ctx, "us-east-1"), in(ctx, "eu-west-1"), in(ctx, "ap-south-1")
		assert.Equal(t, "us-east-1", must(ssm.LookupParameter(ctx, where, east)).Value)
		assert.Equal(t, "eu-west-1", must(ssm.LookupParameter(ctx, where, europe)).Value)
		_, err := ssm.LookupParameter(ctx, where, asia)
		require.ErrorContains(t, err, "couldn't find")

		assert.Equal(t, *made.Id, must(ec2.LookupVpc(ctx, made, east)).Id)
		_, err = ec2.LookupVpc(ctx, made, europe)
		require.ErrorContains(t, err, "no matching")

		assert.Equal(t, "10.9.0.0/16", must(ec2.LookupVpc(ctx, &ec2.LookupVpcArgs{Id: new("vpc-listed")}, asia)).CidrBlock)
		assert.Equal(t, "worker", must(iam.LookupRole(ctx, &iam.LookupRoleArgs{Name: "worker"}, asia)).Name)
		assert.Equal(t, "example.com", must(route53.LookupZone(ctx, &route53.LookupZoneArgs{Name: new("example.com")}, asia)).Name)
	}, mocks.WithPrevious(first))
}
