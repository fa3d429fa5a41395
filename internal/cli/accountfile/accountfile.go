// Package accountfile writes a stack's account file from AWS.
//
// The plan's own lookups decide what is read. The stack is planned against what has been read so far, and what that plan looked up
// is read next, until a plan looks up nothing new.
package accountfile

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/mocks"
)

// Stack is what an account file is for.
type Stack struct {
	// Project is empty if it is not known.
	Project, Name string
	// Versions are the stack's file, and then any earlier ones that the account file must serve too.
	Versions []planner.Probe
}

// readers has an entry for each lookup of the library.
var readers = map[string]func(r *reader, ctx context.Context, args mocks.Value){
	"aws:ebs/getDefaultKmsKey:getDefaultKmsKey":                 (*reader).defaultEBSKey,
	"aws:ec2/getAmi:getAmi":                                     (*reader).image,
	"aws:ec2/getInstanceType:getInstanceType":                   (*reader).instanceType,
	"aws:ec2/getInstanceTypeOfferings:getInstanceTypeOfferings": (*reader).offerings,
	"aws:ec2/getInstances:getInstances":                         (*reader).foreignNodes,
	"aws:ec2/getNetworkAcls:getNetworkAcls":                     (*reader).networkACLs,
	"aws:ec2/getRouteTables:getRouteTables":                     (*reader).routeTables,
	"aws:ec2/getSecurityGroup:getSecurityGroup":                 (*reader).securityGroup,
	"aws:ec2/getSubnet:getSubnet":                               (*reader).subnet,
	"aws:ec2/getVpc:getVpc":                                     (*reader).vpc,
	"aws:ec2/getVpcDhcpOptions:getVpcDhcpOptions":               (*reader).dhcpOptions,
	"aws:iam/getRole:getRole":                                   (*reader).role,
	"aws:kms/getKey:getKey":                                     (*reader).kmsKey,
	"aws:route53/getZone:getZone":                               (*reader).hostedZones,
	"aws:servicequotas/getServiceQuota:getServiceQuota":         (*reader).quota,
	"aws:ssm/getParametersByPath:getParametersByPath":           (*reader).claims,

	// These are read before the first plan, or with the VPC's route tables.
	"aws:index/getCallerIdentity:getCallerIdentity":       nil,
	"aws:index/getAvailabilityZones:getAvailabilityZones": nil,
	"aws:ec2/getRouteTable:getRouteTable":                 nil,
	// These ask AWS nothing.
	"aws:index/getPartition:getPartition":         nil,
	"aws:index/getRegion:getRegion":               nil,
	"aws:iam/getPolicyDocument:getPolicyDocument": nil,
	// This finds the stack's own servers, and a plan shows a first deployment.
	"aws:autoscaling/getAmiIds:getAmiIds": nil,
}

// Read returns the account file as JSON, in the AWS CLI's form. Its error names every permission that was found missing. A
// permission without which `pulumi preview` only warns is a warning here too.
func Read(ctx context.Context, config aws.Config, stack Stack) (document []byte, warnings []string, err error) {
	r := newReader(config, stack)
	r.identity(ctx)
	r.availabilityZones(ctx)
	for _, probe := range stack.Versions {
		r.follow(ctx, probe)
	}
	if err := errors.Join(append(r.denied, r.failure)...); err != nil {
		return nil, r.warnings, err
	}
	document, err = r.file.encode()
	return document, r.warnings, err
}

// follow reads what a stack file looks up, until its plan asks for nothing more.
func (r *reader) follow(ctx context.Context, probe planner.Probe) {
	for r.failure == nil {
		document, err := r.file.encode()
		if err != nil {
			r.failure = err
			return
		}
		plan, refusal := probe(document)
		if plan == nil {
			r.failure = refusal
			return
		}
		before := len(r.asked)
		for _, lookup := range plan.Lookups {
			if read, known := readers[lookup.Token]; !known {
				r.failure = fmt.Errorf("paddock account cannot read the lookup %s; report this as a bug", lookup.Token)
			} else if read != nil {
				read(r, ctx, lookup.Args)
			}
		}
		if len(r.asked) == before {
			if refusal != nil && len(r.denied) == 0 {
				r.warn("paddock plan refuses the stack file, and stops before some checks; correct what it reports, and then run paddock account again")
			}
			return
		}
	}
}
