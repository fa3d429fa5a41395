package accountfile

import (
	"context"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/paddock/paddock/internal/cli/awspages"
	"github.com/paddock/paddock/mocks"
)

// hostedZones searches the account's list even for an ID, since asking for another account's zone would look like a missing permission.
func (r *reader) hostedZones(ctx context.Context, args mocks.Value) {
	if args.Get("tags").IsSet() { // This looks for the stack's own zone.
		return
	}
	client := route53.NewFromConfig(r.config)
	r.require("route53:ListHostedZones", "", func() error {
		return awspages.Each(ctx, route53.NewListHostedZonesPaginator(client, nil), func(page *route53.ListHostedZonesOutput) {
			r.allZones = append(r.allZones, page.HostedZones...)
		})
	})
	for _, zone := range r.allZones {
		id, private := path.Base(aws.ToString(zone.Id)), zone.Config != nil && zone.Config.PrivateZone
		isNamed := strings.TrimSuffix(aws.ToString(zone.Name), ".") == args.Get("name").Text() && private == args.Get("privateZone").Bool()
		switch {
		case id != args.Get("zoneId").Text() && !isNamed:
		case private:
			r.privateZone(ctx, client, zone)
		default:
			r.file.HostedZones.put(zone.Id, hostedZone{HostedZone: zone})
		}
	}
}

func (r *reader) privateZone(ctx context.Context, client *route53.Client, zone types.HostedZone) {
	r.require("route53:GetHostedZone", aws.ToString(zone.Id), func() error {
		found, err := client.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: zone.Id})
		if err == nil {
			// Without the key, a plan would take the zone to be associated with any VPC.
			r.file.HostedZones.put(zone.Id, hostedZone{HostedZone: zone, VPCs: append([]types.VPC{}, found.VPCs...)})
		}
		return unless("NoSuchHostedZone", err)
	})
}
