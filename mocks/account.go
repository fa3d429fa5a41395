package mocks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// account is what exists before a run, in the AWS CLI's own JSON. Field names match its keys but for case.
type account struct {
	Account               string
	AvailabilityZones     []zone
	Vpcs                  []vpc
	DhcpOptions           []dhcpOptions
	Subnets               []subnet
	RouteTables           []routeTable
	NetworkACLs           []networkACL
	SecurityGroups        []securityGroup
	Images                []image
	InstanceTypes         []instanceType
	InstanceTypeOfferings []offering
	Reservations          []struct{ Instances []instance }
	HostedZones           []hostedZone
	Roles                 []role
	Parameters            []struct{ Name, Type, Value string }
	// KmsKeyID is the default key for EBS, and KeyMetadata describes it.
	KmsKeyID    string
	KeyMetadata struct{ Arn, KeyManager string }
	Quotas      []serviceQuota
}

type (
	tag  struct{ Key, Value string }
	tags []tag

	zone struct{ ZoneName, ZoneID, ZoneType, OptInStatus, State, GroupName string }

	attribute struct{ Value bool }
	vpc       struct {
		VpcID, OwnerID, CidrBlock, DhcpOptionsID, InstanceTenancy string
		IsDefault                                                 bool
		EnableDNSSupport, EnableDNSHostnames                      *attribute
		CidrBlockAssociationSet                                   []cidrAssociation
		Tags                                                      tags
	}
	cidrAssociation struct {
		AssociationID, CidrBlock string
		CidrBlockState           struct{ State string }
	}
	dhcpOptions struct {
		DhcpOptionsID      string
		DhcpConfigurations []struct {
			Key    string
			Values []struct{ Value string }
		}
	}
	subnet struct {
		SubnetID, VpcID, OwnerID, CidrBlock, AvailabilityZone, AvailabilityZoneID, OutpostArn string
		AvailableIPAddressCount                                                               *int
		MapPublicIPOnLaunch, IPv6Native                                                       bool
		PrivateDNSNameOptionsOnLaunch                                                         struct{ HostnameType string }
		Tags                                                                                  tags
	}

	routeTable struct {
		RouteTableID, VpcID string
		Associations        []association
		Routes              []route
		Tags                tags
	}
	association struct {
		RouteTableAssociationID, SubnetID, GatewayID string
		Main                                         bool
	}
	route struct {
		DestinationCidrBlock, DestinationIPv6CidrBlock, DestinationPrefixListID, Origin, State    string
		GatewayID, NatGatewayID, TransitGatewayID, NetworkInterfaceID, InstanceID, CoreNetworkArn string
		VpcPeeringConnectionID, EgressOnlyInternetGatewayID, LocalGatewayID, CarrierGatewayID     string
	}

	securityGroup struct {
		GroupID, GroupName, Description, VpcID string
		Tags                                   tags
	}

	image struct {
		ImageID, Name, OwnerID, ImageOwnerAlias, Architecture, State, CreationDate, Description string
		RootDeviceName, RootDeviceType, VirtualizationType, Platform, PlatformDetails           string
		EnaSupport                                                                              *bool
		BlockDeviceMappings                                                                     []blockDevice
		Tags                                                                                    tags
	}
	blockDevice struct {
		DeviceName string
		Ebs        *ebsDevice
	}
	ebsDevice struct {
		VolumeSize             int
		VolumeType, SnapshotID string
	}

	instanceType struct {
		InstanceType, Hypervisor string
		SupportedUsageClasses    []string
		ProcessorInfo            struct{ SupportedArchitectures []string }
		VCpuInfo                 struct{ DefaultVCpus int }
		NetworkInfo              struct{ EnaSupport string }
		MemoryInfo               struct{ SizeInMiB int }
		GpuInfo                  struct{ Gpus []gpu }
	}
	gpu struct {
		Manufacturer string
		Count        int
	}
	offering struct{ InstanceType, LocationType, Location string }
	instance struct {
		InstanceID, PrivateIPAddress string
		State                        struct{ Name string }
		Tags                         tags
	}

	hostedZone struct {
		ID, Name string
		Config   struct {
			PrivateZone bool
			Comment     string
		}
		ResourceRecordSetCount int
		VPCs                   []zoneVPC
		Tags                   tags
	}
	zoneVPC struct{ VPCID string }

	serviceQuota struct {
		ServiceCode, QuotaCode, QuotaName string
		Value                             float64
	}

	role struct {
		RoleName, RoleID, Path, Arn string
		AssumeRolePolicyDocument    json.RawMessage
		PermissionsBoundary         struct{ PermissionsBoundaryArn string }
		Tags                        tags
	}
)

func parseAccount(document []byte) (*account, error) {
	const remedy = "give one JSON object, as `paddock account` prints it"
	var parsed account
	err := json.Unmarshal(document, &parsed)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		line := 1 + bytes.Count(document[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("the account is not JSON at line %d: %w; %s", line, err, remedy)
	}
	if shape, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return nil, fmt.Errorf("the account has a JSON %s at %s; %s", shape.Value, cmp.Or(shape.Field, "its top"), remedy)
	}
	return &parsed, err
}

// id is that of `aws sts get-caller-identity`, or else that of the first VPC's owner, if the file has either.
func (a *account) id() string {
	if a.Account == "" && len(a.Vpcs) > 0 {
		return a.Vpcs[0].OwnerID
	}
	return a.Account
}

// asMap leaves out AWS's own tags, as the provider does.
func (t tags) asMap() map[string]string {
	values := map[string]string{}
	for _, tag := range t {
		if !strings.HasPrefix(tag.Key, "aws:") {
			values[tag.Key] = tag.Value
		}
	}
	return values
}

func (z hostedZone) id() string { return strings.TrimPrefix(z.ID, "/hostedzone/") }
