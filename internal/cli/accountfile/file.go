package accountfile

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	quotatypes "github.com/aws/aws-sdk-go-v2/service/servicequotas/types"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
)

// file is an account file. The SDK's field names are the AWS CLI's keys.
type file struct {
	Account           *string
	AvailabilityZones list[types.AvailabilityZone]  `json:",omitempty"`
	Vpcs              list[vpc]                     `json:",omitempty"`
	DhcpOptions       list[types.DhcpOptions]       `json:",omitempty"`
	Subnets           list[types.Subnet]            `json:",omitempty"`
	RouteTables       list[types.RouteTable]        `json:",omitempty"`
	NetworkACLs       list[types.NetworkAcl]        `json:"NetworkAcls,omitempty"`
	SecurityGroups    list[types.SecurityGroup]     `json:",omitempty"`
	InstanceTypes     list[types.InstanceTypeInfo]  `json:",omitempty"`
	Reservations      list[types.Reservation]       `json:",omitempty"`
	HostedZones       list[hostedZone]              `json:",omitempty"`
	Roles             list[role]                    `json:",omitempty"`
	Parameters        list[ssmtypes.Parameter]      `json:",omitempty"`
	Quotas            list[quotatypes.ServiceQuota] `json:",omitempty"`
	KMSKeyID          *string                       `json:"KmsKeyId"`
	KeyMetadata       *kmstypes.KeyMetadata
	// These are written even if they are empty, since without their keys a plan assumes that everything exists.
	Images                list[types.Image]
	InstanceTypeOfferings list[types.InstanceTypeOffering]
}

type (
	vpc struct {
		types.Vpc
		EnableDNSSupport   *types.AttributeBooleanValue `json:"EnableDnsSupport"`
		EnableDNSHostnames *types.AttributeBooleanValue `json:"EnableDnsHostnames"`
	}
	hostedZone struct {
		route53types.HostedZone
		VPCs []route53types.VPC
	}
	role struct {
		iamtypes.Role
		// The SDK has this as URL-encoded text, and the CLI as an object.
		AssumeRolePolicyDocument json.RawMessage
	}
)

// list holds things by their IDs, and is written as an array in that order.
type list[T any] map[string]T

func (l *list[T]) put(id *string, thing T) {
	if *l == nil {
		*l = list[T]{}
	}
	(*l)[aws.ToString(id)] = thing
}

// MarshalJSON implements json.Marshaler.
func (l list[T]) MarshalJSON() ([]byte, error) {
	things := make([]T, 0, len(l))
	for _, id := range slices.Sorted(maps.Keys(l)) {
		things = append(things, l[id])
	}
	return json.Marshal(things)
}

func (f *file) encode() ([]byte, error) {
	text, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return nil, err
	}
	dropUnset(tree)
	text, err = json.MarshalIndent(tree, "", "  ")
	return append(text, '\n'), err
}

// dropUnset removes what AWS did not send, as the CLI does. The SDK has null for that, or "" for an enum. A tag's value may be empty.
func dropUnset(tree any) {
	switch node := tree.(type) {
	case []any:
		for _, item := range node {
			dropUnset(item)
		}
	case map[string]any:
		maps.DeleteFunc(node, func(key string, value any) bool { return value == nil || value == "" && key != "Value" })
		for _, value := range node {
			dropUnset(value)
		}
	}
}
