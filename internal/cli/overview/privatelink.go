package overview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paddock/paddock/mocks"
)

// EndpointService offers Rancher to other VPCs through AWS PrivateLink.
type EndpointService struct {
	// Accounts may create endpoints. The hub's own is among them.
	Accounts []string
	// OtherRegions are the regions, other than the hub's, in which they may do so.
	OtherRegions []string
}

// Endpoint is the interface endpoint through which a linked stack reaches Rancher.
type Endpoint struct {
	// Host is Rancher's DNS name, and Region is the hub's.
	Host, Region string
	// SubnetIDs has one subnet for each of the endpoint's zones.
	SubnetIDs        []string
	SecurityGroupIDs []string
}

const httpsPort = "443"

// addEndpointService adds the hub's side, with the links that no security group rule shows.
func (r reader) addEndpointService(o *Overview) {
	for _, declared := range r.plan.OfType("aws:ec2/vpcEndpointService:VpcEndpointService") {
		o.EndpointService = &EndpointService{
			Accounts:     mapSlice(declared.Inputs.Get("allowedPrincipals").Texts(), accountOfRoot),
			OtherRegions: slices.DeleteFunc(declared.Inputs.Get("supportedRegions").Texts(), func(region string) bool { return region == o.Region }),
		}
		service := Peer{ID: declared.ID, Name: "endpoint service", Kind: EndpointServicePeer}
		regions := strings.Join(append([]string{o.Region}, o.EndpointService.OtherRegions...), ", ")
		for _, account := range o.EndpointService.Accounts {
			o.Links = append(o.Links, Link{
				From: Peer{ID: account, Name: "account " + account, Kind: AccountPeer}, To: service,
				Ports: []string{httpsPort}, Reasons: []string{"PrivateLink from its VPCs in " + regions},
			})
		}
		for _, balancer := range r.plan.OfType(loadBalancerType) {
			if slices.Contains(declared.Inputs.Get("networkLoadBalancerArns").Texts(), balancer.Outputs.Get("arn").Text()) {
				o.Links = append(o.Links, Link{
					From: service, To: r.peers()(balancer.Inputs.Get("securityGroups").Texts()[0]),
					Ports: []string{httpsPort}, Reasons: []string{"Rancher for every endpoint, with no inbound rule"},
				})
			}
		}
	}
}

// accountOfRoot returns the account's ID in a principal such as arn:aws:iam::123456789012:root.
func accountOfRoot(principal string) string {
	_, account, _ := strings.Cut(strings.TrimSuffix(principal, ":root"), "::")
	return account
}

// addEndpoint adds a linked stack's side. The other kind of endpoint, S3's gateway, is only a route.
func (r reader) addEndpoint(o *Overview) {
	for _, declared := range r.plan.OfType("aws:ec2/vpcEndpoint:VpcEndpoint") {
		if input(declared, "vpcEndpointType") != "Interface" {
			continue
		}
		o.Endpoint = &Endpoint{
			Host: r.hostOf(declared), Region: cmp.Or(input(declared, "serviceRegion"), o.Region),
			SubnetIDs: declared.Inputs.Get("subnetIds").Texts(), SecurityGroupIDs: declared.Inputs.Get("securityGroupIds").Texts(),
		}
		o.Links = append(o.Links, Link{
			From:  r.peers()(o.Endpoint.SecurityGroupIDs[0]),
			To:    Peer{ID: input(declared, "serviceName"), Name: "Rancher in " + o.Endpoint.Region, Existing: true, Kind: RancherPeer},
			Ports: []string{httpsPort}, Reasons: []string{o.Endpoint.Host + " by PrivateLink"},
		})
	}
}

// hostOf returns the name of the DNS record that is declared beside an endpoint.
func (r reader) hostOf(endpoint *mocks.Resource) string {
	for _, record := range r.plan.OfType(recordType) {
		if record.Parent == endpoint.Parent {
			return input(record, "name")
		}
	}
	return ""
}
