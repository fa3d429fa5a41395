package sweep

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/names/clusterid"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/tagkey"
)

// Owner says whose the resources with the cluster's tag are. A cluster of another environment or tool may have the same ID.
type Owner struct {
	// Known is whether the environment has the cluster, or remembers deleting it.
	Known bool
	// Clusters are the names of the clusters that the environment has.
	Clusters []string
	// Other names another cluster that has or had the same ID, if there is one.
	Other string
	// Nodes counts the cluster's running nodes.
	Nodes int

	// vpcs are the environment's, and are unknown once it is destroyed. Another cluster with the same ID runs in otherVPCs.
	vpcs, otherVPCs []string
}

// Doubt says why an item may not be this cluster's, or returns "".
func (o Owner) Doubt(item Item) string {
	switch {
	case item.VPC != "" && len(o.vpcs) > 0 && !slices.Contains(o.vpcs, item.VPC):
		return "in " + item.VPC + ", not the environment's VPC"
	case slices.Contains(o.otherVPCs, item.VPC), o.Other != "" && (item.VPC == "" || len(o.vpcs) == 0):
		return "may be the other cluster's"
	}
	return ""
}

// FindOwner reads who has the cluster's ID.
func (s *Sweeper) FindOwner(ctx context.Context) (Owner, error) {
	var owner Owner
	for _, read := range []func(context.Context, *Owner) error{s.readVPCs, s.readSecurityGroups, s.readFormerClusters, s.readNodes} {
		if err := read(ctx, &owner); err != nil {
			return Owner{}, err
		}
	}
	return owner, nil
}

func environmentFilter(names ...clusterid.Name) []types.Filter {
	filter := types.Filter{Name: aws.String("tag:" + tagkey.Environment)}
	for _, name := range names {
		filter.Values = append(filter.Values, name.Environment)
	}
	return []types.Filter{filter}
}

// readVPCs finds a VPC that Paddock created, also after a destroy has deleted its security groups.
func (s *Sweeper) readVPCs(ctx context.Context, owner *Owner) error {
	pages := ec2.NewDescribeVpcsPaginator(s.ec2, &ec2.DescribeVpcsInput{Filters: environmentFilter(s.name)})
	vpcs, err := collect(ctx, pages, func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs })
	for _, vpc := range vpcs {
		owner.vpcs = append(owner.vpcs, aws.ToString(vpc.VpcId))
	}
	// Until then the security groups tell the same, so a policy without ec2:DescribeVpcs will do.
	if awserror.Code(err) == "UnauthorizedOperation" {
		return nil
	}
	return err
}

// readSecurityGroups finds the clusters by their nodes' security groups, which exist for as long as they do.
func (s *Sweeper) readSecurityGroups(ctx context.Context, owner *Owner) error {
	pages := ec2.NewDescribeSecurityGroupsPaginator(s.ec2, &ec2.DescribeSecurityGroupsInput{Filters: environmentFilter(append(s.name.Namesakes(), s.name)...)})
	groups, err := collect(ctx, pages, func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
	for _, group := range groups {
		found := ec2Tags(group.Tags)
		environment := found[tagkey.Environment]
		if environment == s.name.Environment {
			owner.vpcs = append(owner.vpcs, aws.ToString(group.VpcId))
		}
		for key := range found {
			switch cluster, ofCluster := strings.CutPrefix(key, tagkey.KubernetesPrefix+environment+"-"); {
			case ofCluster && environment == s.name.Environment:
				owner.Clusters = append(owner.Clusters, cluster)
			case ofCluster && key == s.clusterTag:
				owner.Other = clusterid.Name{Environment: environment, Cluster: cluster}.String()
				owner.otherVPCs = append(owner.otherVPCs, aws.ToString(group.VpcId))
			}
		}
	}
	owner.Clusters = slices.Compact(slices.Sorted(slices.Values(owner.Clusters)))
	owner.Known = slices.Contains(owner.Clusters, s.name.Cluster)
	return err
}

// readFormerClusters finds the deleted clusters that had the ID, whose volumes may be left.
func (s *Sweeper) readFormerClusters(ctx context.Context, owner *Owner) error {
	for _, name := range append(s.name.Namesakes(), s.name) {
		path := strings.TrimSuffix(params.Layout(name.Environment).AppliedState(clusterid.FormerKey), "/")
		pages := ssm.NewGetParametersByPathPaginator(s.ssm, &ssm.GetParametersByPathInput{Path: &path})
		parameters, err := collect(ctx, pages, func(page *ssm.GetParametersByPathOutput) []ssmtypes.Parameter { return page.Parameters })
		// A deployer may be confined to its own environment's parameters.
		if err != nil && awserror.Code(err) != "AccessDeniedException" {
			return err
		}
		for _, parameter := range parameters {
			var former []string
			switch {
			case json.Unmarshal([]byte(aws.ToString(parameter.Value)), &former) != nil || !slices.Contains(former, name.Cluster):
			case name == s.name:
				owner.Known = true
			case owner.Other == "":
				owner.Other = name.String()
			}
		}
	}
	return nil
}

// readNodes counts the running nodes, and takes any outside the environment for another cluster's, which may be stopped for the night.
func (s *Sweeper) readNodes(ctx context.Context, owner *Owner) error {
	pages := ec2.NewDescribeInstancesPaginator(s.ec2, &ec2.DescribeInstancesInput{Filters: []types.Filter{
		{Name: aws.String("tag-key"), Values: []string{s.clusterTag}},
		{Name: aws.String("instance-state-name"), Values: []string{"pending", "running", "stopping", "stopped"}},
	}})
	nodes, err := collect(ctx, pages, func(page *ec2.DescribeInstancesOutput) (nodes []types.Instance) {
		for _, reservation := range page.Reservations {
			nodes = append(nodes, reservation.Instances...)
		}
		return nodes
	})
	for _, node := range nodes {
		// A spot node has no tags of Paddock's at first, and a node of the user's own tools never has.
		environment, vpc := ec2Tags(node.Tags)[tagkey.Environment], aws.ToString(node.VpcId)
		if environment == s.name.Environment || environment == "" && owner.Known && slices.Contains(owner.vpcs, vpc) {
			if node.State != nil && node.State.Name == types.InstanceStateNameRunning {
				owner.Nodes++
			}
			continue
		}
		if owner.otherVPCs = append(owner.otherVPCs, vpc); owner.Other == "" {
			owner.Other = "the cluster of the instance " + aws.ToString(node.InstanceId)
		}
	}
	return err
}
