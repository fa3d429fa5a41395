package mocks

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"
)

var ec2Kinds = map[string]kind{
	"aws:ec2/vpc:Vpc":                                     ec2Kind("vpc", "vpc", newVPC),
	"aws:ec2/subnet:Subnet":                               ec2Kind("subnet", "subnet", newSubnet),
	"aws:ec2/internetGateway:InternetGateway":             ec2Kind("igw", "internet-gateway"),
	"aws:ec2/eip:Eip":                                     ec2Kind("eipalloc", "elastic-ip", newElasticIP),
	"aws:ec2/eipAssociation:EipAssociation":               ec2Kind("eipassoc", ""),
	"aws:ec2/natGateway:NatGateway":                       ec2Kind("nat", "", assignPrivateIP),
	"aws:ec2/routeTable:RouteTable":                       ec2Kind("rtb", "route-table"),
	"aws:ec2/routeTableAssociation:RouteTableAssociation": ec2Kind("rtbassoc", ""),
	"aws:ec2/vpcEndpoint:VpcEndpoint":                     ec2Kind("vpce", "vpc-endpoint", newEndpoint),
	"aws:ec2/vpcEndpointService:VpcEndpointService":       ec2Kind("vpce-svc", "vpc-endpoint-service", newEndpointService),
	"aws:ec2/flowLog:FlowLog":                             ec2Kind("fl", "vpc-flow-log"),
	securityGroupType:                                     ec2Kind("sg", "security-group", newSecurityGroup),
	"aws:ec2/instance:Instance":                           ec2Kind("i", "instance", assignPrivateIP, newInstance),
	"aws:ec2/launchTemplate:LaunchTemplate":               ec2Kind("lt", "launch-template", newLaunchTemplate),
	"aws:ec2/networkInterface:NetworkInterface":           ec2Kind("eni", "network-interface", assignPrivateIP, newInterface),
	"aws:ebs/volume:Volume":                               ec2Kind("vol", "volume"),
	ingressRuleType:                                       ec2Kind("sgr", "security-group-rule", newRule),
	egressRuleType:                                        ec2Kind("sgr", "security-group-rule", newRule),
	"aws:ec2/tag:Tag":                                     newTag,
	"aws:autoscaling/group:Group":                         newAutoScalingGroup,

	classicRuleType: identified(func(d *declaration) string { return "sgrule-" + d.seed().letters("0123456789", 10) }),
	"aws:ec2/route:Route": identified(func(d *declaration) string {
		return "r-" + d.text("routeTableId") + d.seed().letters("0123456789", 10)
	}),
}

func ec2Kind(idPrefix, arnType string, steps ...func(*declaration)) kind {
	return func(d *declaration) error {
		d.ID = d.seed().ec2ID(idPrefix)
		if arnType != "" {
			d.out["arn"] = d.arn("ec2", arnType+"/"+d.ID)
		}
		for _, step := range steps {
			step(d)
		}
		return nil
	}
}

func newVPC(d *declaration) {
	d.out["ownerId"] = d.owner
	d.out["mainRouteTableId"] = d.seed().ec2ID("rtb")
	d.out["defaultSecurityGroupId"] = d.seed().ec2ID("sg")
	d.cloud.vpcs[d.ID] = vpc{
		VpcID: d.ID, OwnerID: d.owner, CidrBlock: d.text("cidrBlock"), Tags: d.tags(),
		EnableDNSHostnames: &attribute{d.Inputs.Get("enableDnsHostnames").Bool()},
	}
}

func newSubnet(d *declaration) {
	d.out["ownerId"] = d.owner
	d.cloud.subnets[d.ID] = subnet{
		SubnetID: d.ID, OwnerID: d.owner, VpcID: d.text("vpcId"), CidrBlock: d.text("cidrBlock"), Tags: d.tags(),
		AvailabilityZone: cmp.Or(d.text("availabilityZone"), d.region+"a"),
	}
}

func newSecurityGroup(d *declaration) {
	d.cloud.securityGroups[d.ID] = securityGroup{
		GroupID: d.ID, GroupName: d.name("name"), Description: d.text("description"), VpcID: d.text("vpcId"), Tags: d.tags(),
	}
}

func newEndpointService(d *declaration) {
	d.out["serviceName"] = "com.amazonaws.vpce." + d.region + "." + d.ID
}

// newEndpoint gives an interface endpoint its regional DNS name.
func newEndpoint(d *declaration) {
	if d.text("vpcEndpointType") != "Interface" {
		return
	}
	name := d.text("serviceName")
	host := strings.Join([]string{d.ID, name[strings.LastIndex(name, ".")+1:], cmp.Or(d.text("serviceRegion"), d.region), "vpce", d.dnsSuffix()}, ".")
	d.out["dnsEntries"] = []any{object{"dnsName": host, "hostedZoneId": "Z" + seed("vpce "+d.region).letters(capitals, 13)}}
}

func newRule(d *declaration) { d.out["securityGroupRuleId"] = d.ID }

func newElasticIP(d *declaration) {
	// This CIDR is reserved for documentation.
	address := addressIn("192.0.2.0/24", d.seed())
	d.out["allocationId"], d.out["publicIp"] = d.ID, address
	d.out["publicDns"] = fmt.Sprintf("ec2-%s.%s.compute.%s", strings.ReplaceAll(address, ".", "-"), d.region, d.dnsSuffix())
}

func assignPrivateIP(d *declaration) {
	given := append(d.Inputs.Get("privateIps").Texts(), d.text("privateIp"))
	d.out["privateIp"] = cmp.Or(given[0], addressIn(d.cloud.subnets[d.text("subnetId")].CidrBlock, d.seed()))
}

func newInstance(d *declaration) {
	d.out["availabilityZone"] = d.cloud.subnets[d.text("subnetId")].AvailabilityZone
	d.out["primaryNetworkInterfaceId"] = d.seed().ec2ID("eni")
	d.out["instanceState"] = "running"
}

func newInterface(d *declaration) { d.out["privateIps"] = []any{d.out["privateIp"]} }

func newLaunchTemplate(d *declaration) {
	version := 1
	if d.before != nil {
		version = d.before.Outputs.Get("latestVersion").Int()
		if !d.Inputs.Equal(d.before.Inputs) {
			version++
		}
	}
	d.out["latestVersion"], d.out["defaultVersion"] = version, 1
	d.cloud.templates[d.ID], d.cloud.templates[d.name("name")] = d.Resource, d.Resource
}

func newTag(d *declaration) error {
	d.ID = d.text("resourceId") + "," + d.text("key")
	d.cloud.addedTags[[2]string{d.text("resourceId"), d.text("key")}] = d.text("value")
	return nil
}

func (d *declaration) tags() tags {
	given := d.Inputs.Get("tags")
	return each(given.Keys(), func(key string) tag { return tag{Key: key, Value: given.Get(key).Text()} })
}

// addressIn picks an address that AWS does not reserve: not the first four, and not the last.
func addressIn(cidr string, from seed) string {
	prefix, err := netip.ParsePrefix(cidr)
	if err != nil || !prefix.Addr().Is4() || prefix.Bits() > 28 {
		prefix = netip.MustParsePrefix("10.0.0.0/16")
	}
	usable := uint32(1)<<(32-prefix.Bits()) - 5
	number := binary.BigEndian.Uint32(prefix.Masked().Addr().AsSlice()) + 4 + binary.BigEndian.Uint32(from.bytes())%usable
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, number))).String()
}
