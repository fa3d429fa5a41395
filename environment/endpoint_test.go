package environment_test

import (
	"testing"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/cluster"
	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/hub"
	"github.com/paddock/paddock/mocks"
	"github.com/paddock/paddock/network"
	"github.com/paddock/paddock/settings"
)

// linkCluster adds a cluster in a VPC of its own, component by component.
func linkCluster(ctx *pulumi.Context, rancher *hub.Connection, opts ...pulumi.ResourceOption) error {
	shared := settings.Shared{Name: "ohio", Domain: "ohio.example.com"}
	vpc, err := network.NewNetwork(ctx, "ohio", &network.Args{Settings: shared}, opts...)
	if err != nil {
		return err
	}
	dns, err := network.NewDNS(ctx, "ohio", &network.DNSArgs{Settings: shared, Topology: vpc.Topology}, opts...)
	if err != nil {
		return err
	}
	endpoint, err := hub.NewEndpoint(ctx, "ohio", &hub.EndpointArgs{Hub: rancher, Settings: shared, Topology: vpc.Topology, HostedZones: dns.HostedZones}, opts...)
	if err != nil {
		return err
	}
	args := &cluster.Args{Spec: cluster.Spec{Version: "v1.34.10+rke2r1"}, Topology: vpc.Topology, Connection: endpoint.Connection}
	return ignore(cluster.NewRke2Cluster(ctx, "far", args, opts...))
}

func TestComponentsLinkAClusterOneByOne(t *testing.T) {
	newHub := func(ctx *pulumi.Context) (*environment.Environment, error) {
		args := smallest()
		args.Hub.PrivateLink = &hub.PrivateLink{Accounts: []string{"210987654321"}, Regions: []string{"us-east-2"}}
		return environment.New(ctx, "corp", args)
	}
	assertLinked := func(t *testing.T, hubPlan, plan *mocks.Plan) {
		endpoint, far := plan.Find("aws:ec2/vpcEndpoint:VpcEndpoint", "ohio.rancher"), plan.Find("rancher2:index/clusterV2:ClusterV2", "far.cluster")
		require.NotNil(t, endpoint)
		assert.Equal(t, hubPlan.OfType("aws:ec2/vpcEndpointService:VpcEndpointService")[0].Outputs.Get("serviceName").Text(), endpoint.Inputs.Get("serviceName").Text())
		assert.Equal(t, "us-east-1", endpoint.Inputs.Get("serviceRegion").Text())
		assert.Equal(t, "us-east-2", far.Inputs.Get("rkeConfig", "etcd", "s3Config", "region").Text())
		assert.True(t, plan.DependsOn(far, plan.Find("aws:route53/record:Record", "ohio.rancher")))
	}

	t.Run("in the hub's program", func(t *testing.T) {
		program := func(ctx *pulumi.Context) error {
			env, err := newHub(ctx)
			if err != nil {
				return err
			}
			ohio, err := aws.NewProvider(ctx, "ohio", &aws.ProviderArgs{Region: pulumi.String("us-east-2")})
			if err != nil {
				return err
			}
			return linkCluster(ctx, env.Connection, pulumi.Providers(ohio))
		}
		plan, err := mocks.Run(program)
		require.NoError(t, err)
		assertLinked(t, plan, plan)
		assert.True(t, plan.DependsOn(plan.Find("rancher2:index/clusterV2:ClusterV2", "far.cluster"), plan.OfType("rancher2:index/bootstrap:Bootstrap")[0]))
		assert.NoError(t, ignore(mocks.Run(program, mocks.WithPreview())))
	})

	t.Run("in another account's program", func(t *testing.T) {
		hubPlan, err := mocks.Run(func(ctx *pulumi.Context) error {
			env, err := newHub(ctx)
			if err == nil {
				env.Export(ctx)
			}
			return err
		})
		require.NoError(t, err)
		plan, err := mocks.Run(func(ctx *pulumi.Context) error {
			rancher, err := environment.ReadHub(ctx, "acme/paddock/hub")
			if err != nil {
				return err
			}
			return linkCluster(ctx, rancher)
		}, mocks.WithReference("acme/paddock/hub", hubPlan.Outputs), mocks.WithAccountID("210987654321"), mocks.WithRegion("us-east-2"))
		require.NoError(t, err)
		assertLinked(t, hubPlan, plan)
	})

	t.Run("without a hub", func(t *testing.T) {
		assert.ErrorContains(t, ignore(mocks.Run(func(ctx *pulumi.Context) error { return linkCluster(ctx, nil) })), "hub: is required")
	})
}
