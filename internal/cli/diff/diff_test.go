package diff

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/declared"
	"github.com/paddock/paddock/mocks"
)

func TestEveryResourceTypeIsInTheTable(t *testing.T) {
	for resourceType, position := range declared.Types(t) {
		_, known := replacingInputs[resourceType]
		assert.True(t, known, "%s declares %q; add it to internal/cli/diff/providers.go, with the inputs that the provider marks ForceNew", position, resourceType)
	}
}

// stepsOf runs a program as it is before an edit and after it, and returns the steps as "op name".
func stepsOf(t *testing.T, program func(ctx *pulumi.Context, edited bool) error) (steps []string, run Run) {
	t.Helper()
	before, err := mocks.Run(func(ctx *pulumi.Context) error { return program(ctx, false) })
	require.NoError(t, err)
	next := func(plan *mocks.Plan) Run {
		run, err := Next(plan, func(update mocks.Option) (*mocks.Plan, error) {
			return mocks.Run(func(ctx *pulumi.Context) error { return program(ctx, true) }, update)
		})
		require.NoError(t, err)
		return run
	}
	run = next(before)
	assert.Empty(t, next(run.After).Changes, "the run after it")
	for _, change := range run.Changes {
		resource := change.After
		if resource == nil {
			resource = change.Before
		}
		steps = append(steps, string(change.Op)+" "+resource.Name)
	}
	return steps, run
}

func either(edited bool, old, next string) pulumi.String {
	return pulumi.String(map[bool]string{false: old, true: next}[edited])
}

func TestAReplacementReachesWhatUsesTheID(t *testing.T) {
	steps, _ := stepsOf(t, func(ctx *pulumi.Context, edited bool) error {
		vpc, err := ec2.NewVpc(ctx, "vpc", &ec2.VpcArgs{CidrBlock: either(edited, "10.0.0.0/16", "10.1.0.0/16")})
		require.NoError(t, err)
		_, err = ec2.NewInternetGateway(ctx, "gateway", &ec2.InternetGatewayArgs{VpcId: vpc.ID()})
		require.NoError(t, err)
		_, err = ec2.NewEip(ctx, "waits", nil, pulumi.DependsOn([]pulumi.Resource{vpc}))
		require.NoError(t, err)
		table, err := ec2.NewRouteTable(ctx, "table", &ec2.RouteTableArgs{VpcId: vpc.ID()})
		require.NoError(t, err)
		_, err = ec2.NewRoute(ctx, "route", &ec2.RouteArgs{RouteTableId: table.ID()})
		return err
	})
	assert.ElementsMatch(t, []string{"replace vpc", "update gateway", "replace table", "replace route"}, steps)
}

func TestDeletingFirstTakesTheDependentsAlthoughTheirInputsStay(t *testing.T) {
	steps, _ := stepsOf(t, func(ctx *pulumi.Context, edited bool) error {
		role, err := iam.NewRole(ctx, "role", &iam.RoleArgs{Name: pulumi.String("a"), Path: either(edited, "/", "/b/"), AssumeRolePolicy: pulumi.String("{}")})
		require.NoError(t, err)
		_, err = iam.NewInstanceProfile(ctx, "profile", &iam.InstanceProfileArgs{Role: role.Name})
		require.NoError(t, err)
		_, err = iam.NewRolePolicy(ctx, "policy", &iam.RolePolicyArgs{Role: role.Name, Policy: pulumi.String("{}")})
		return err
	})
	assert.ElementsMatch(t, []string{"replace role", "replace policy"}, steps)
}

func TestTheOptionsOfAResourceCount(t *testing.T) {
	for want, options := range map[string][]pulumi.ResourceOption{
		"update address":                {pulumi.Protect(true)},
		"replace address":               {pulumi.ReplaceOnChanges([]string{"tags"})},
		"replace address; replace user": {pulumi.ReplaceOnChanges([]string{"tags"}), pulumi.DeleteBeforeReplace(true)},
		"":                              {pulumi.ReplaceOnChanges([]string{"tags"}), pulumi.IgnoreChanges([]string{"tags"})},
	} {
		steps, _ := stepsOf(t, func(ctx *pulumi.Context, edited bool) error {
			address, err := ec2.NewEip(ctx, "address", &ec2.EipArgs{Domain: pulumi.String("vpc"), Tags: pulumi.StringMap{"a": either(edited, "1", "2")}}, options...)
			require.NoError(t, err)
			_, err = ec2.NewEip(ctx, "user", &ec2.EipArgs{Domain: address.Domain})
			return err
		})
		assert.Equal(t, want, strings.Join(steps, "; "))
	}
}

func TestARenameIsADeletionUnlessItHasAnAlias(t *testing.T) {
	renamed := func(options ...pulumi.ResourceOption) ([]string, Run) {
		return stepsOf(t, func(ctx *pulumi.Context, edited bool) error {
			vpc, err := ec2.NewVpc(ctx, string(either(edited, "a", "b")), nil, options...)
			require.NoError(t, err)
			_, err = ec2.NewInternetGateway(ctx, "gateway", &ec2.InternetGatewayArgs{VpcId: vpc.ID()})
			return err
		})
	}
	steps, _ := renamed(pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("a")}}))
	assert.Empty(t, steps)

	steps, run := renamed()
	require.Equal(t, []string{"update gateway", "delete a", "create b"}, steps)
	assert.True(t, run.Changes[1].Destroys())
	assert.False(t, run.Changes[1].Blocked())
	_, run = renamed(pulumi.RetainOnDelete(true))
	assert.False(t, run.Changes[1].Destroys())
	_, run = renamed(pulumi.Protect(true))
	assert.True(t, run.Changes[1].Blocked())
}
