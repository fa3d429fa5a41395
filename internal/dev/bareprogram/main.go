// Command bareprogram is what the benchmark holds `paddock plan` against: a Pulumi program that only registers a given
// number of resources on the SDK's own mocks. They are of the type that a plan has most of.
package main

import (
	"flag"
	"log"
	"strconv"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/vpc"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() {
	resources := flag.Int("resources", 0, "how many resources to register")
	flag.Parse()
	err := pulumi.RunErr(func(ctx *pulumi.Context) error {
		for i := range *resources {
			if _, err := vpc.NewSecurityGroupIngressRule(ctx, strconv.Itoa(i), &vpc.SecurityGroupIngressRuleArgs{
				SecurityGroupId: pulumi.String("sg-0123456789abcdef0"), IpProtocol: pulumi.String("tcp"),
			}); err != nil {
				return err
			}
		}
		return nil
	}, pulumi.WithMocks("bare", "dev", echo{}))
	if err != nil {
		log.Fatal(err)
	}
}

type echo struct{}

func (echo) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return args.Name, args.Inputs, nil
}

func (echo) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) { return args.Args, nil }
