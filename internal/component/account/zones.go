package account

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"

	"github.com/paddock/paddock/internal/config/check"
)

// ZoneIDs returns the IDs of the region's Availability Zones by name, without Local Zones. It includes impaired zones.
// An ID means the same zone in every account, whereas a name may not.
func (a *Account) ZoneIDs(field check.Field) (ids map[string]string, ok bool) {
	found, err := Lookup(a, "zones", aws.GetAvailabilityZones, &aws.GetAvailabilityZonesArgs{
		Filters: []aws.GetAvailabilityZonesFilter{{Name: "zone-type", Values: []string{"availability-zone"}}},
	})
	if err != nil {
		field.Refusef("the region's Availability Zones cannot be read (%s); allow ec2:DescribeAvailabilityZones", ErrorSummary(err))
		return nil, false
	}
	ids = map[string]string{}
	for i, name := range found.Names {
		ids[name] = ""
		if i < len(found.ZoneIds) { // A program's own mocks may give only the names.
			ids[name] = found.ZoneIds[i]
		}
	}
	return ids, true
}
