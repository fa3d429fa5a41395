package cost

import (
	"slices"

	"github.com/paddock/paddock/internal/cli/overview"
)

// addPrivateLink adds what the stack's own account pays. AWS charges the hub's for another region only while that has an endpoint,
// which one stack cannot know, so each region counts.
func (e *Estimate) addPrivateLink(o *overview.Overview) {
	const part = "PrivateLink"
	if service := o.EndpointService; service != nil {
		e.add(part, "other region", len(service.OtherRegions), otherRegionHourly*hoursPerMonth)
	}
	if endpoint := o.Endpoint; endpoint != nil {
		e.add(part, "zone of the endpoint", len(endpoint.SubnetIDs), endpointZoneHourly*hoursPerMonth)
		traffic := "traffic through the endpoint"
		if endpoint.Region != o.Region {
			traffic += ", and its transfer to and from " + endpoint.Region
		}
		e.LeftOut = slices.Insert(e.LeftOut, 0, traffic)
	}
}
