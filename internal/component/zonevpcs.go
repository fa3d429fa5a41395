package component

import (
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component/account"
	"github.com/paddock/paddock/internal/names/tagkey"
)

// KeepZoneAssociations returns the option that leaves a private hosted zone's VPCs alone. Others may associate theirs, such
// as that of a VPN, and a refresh would otherwise lead to their removal.
//
// It returns no option if the zone exists and the environment's VPC is not among them, as after a forced change of the VPC.
// The run then moves the zone there.
func (b *Builder) KeepZoneAssociations(environment, domain string, vpc pulumi.StringInput) pulumi.ResourceOption {
	keep := pulumi.IgnoreChanges([]string{"vpcs"})
	// The error says if several zones match, as those of one environment name in two regions do.
	if err := b.findOwnZone(environment, domain, ""); err != nil && !strings.Contains(err.Error(), "multiple") {
		return keep
	}
	// Only a preview that creates or replaces the VPC does not know its ID.
	if vpcID := Await(b, vpc.ToStringOutput(), ""); vpcID != "" {
		if err := b.findOwnZone(environment, domain, vpcID); err == nil || !strings.Contains(err.Error(), "no matching") {
			return keep
		}
	}
	return pulumi.Composite()
}

// findOwnZone looks for an environment's private hosted zone, in a VPC if one is given. The errors are those of
// terraform-provider-aws, internal/service/route53/zone_data_source.go.
func (b *Builder) findOwnZone(environment, domain, vpcID string) error {
	args := &route53.LookupZoneArgs{Name: &domain, PrivateZone: new(true), Tags: map[string]string{tagkey.Environment: environment}}
	if vpcID != "" {
		args.VpcId = &vpcID
	}
	_, err := account.Lookup(b.Account, "own zone "+domain+" "+vpcID, route53.LookupZone, args)
	return err
}
