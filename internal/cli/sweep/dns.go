package sweep

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/paddock/paddock/internal/cli/awserror"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/internal/render/manifest"
)

const accessDenied = "AccessDenied"

// FindDNSRecords lists the DNS records of the cluster's external-dns, and cert-manager's challenges below clusterDomain, which
// may be empty. It reads every hosted zone, since an add-on may have had further domains. A cluster without add-ons needs no
// right in Route 53, so what the caller may not list is no error: denied names it.
func (s *Sweeper) FindDNSRecords(ctx context.Context, clusterDomain string) (items []Item, denied []string, err error) {
	zones, err := collect(ctx, route53.NewListHostedZonesPaginator(s.route53, nil), func(page *route53.ListHostedZonesOutput) []types.HostedZone {
		return page.HostedZones
	})
	if awserror.Code(err) == accessDenied {
		return nil, []string{"the hosted zones"}, nil
	} else if err != nil {
		return nil, nil, err
	}
	for _, zone := range zones {
		id := path.Base(aws.ToString(zone.Id))
		pages := route53.NewListResourceRecordSetsPaginator(s.route53, &route53.ListResourceRecordSetsInput{HostedZoneId: &id})
		records, err := collect(ctx, pages, func(page *route53.ListResourceRecordSetsOutput) []types.ResourceRecordSet {
			return page.ResourceRecordSets
		})
		switch code := awserror.Code(err); {
		case code == accessDenied:
			denied = append(denied, id)
		case err == nil:
			items = append(items, s.recordItems(id, records, clusterDomain)...)
		case code != "NoSuchHostedZone": // A destroy may be running.
			return nil, nil, err
		}
	}
	return items, denied, nil
}

func (s *Sweeper) recordItems(zoneID string, records []types.ResourceRecordSet, clusterDomain string) (items []Item) {
	for _, record := range records {
		if clusterDomain != "" && isChallenge(record) && strings.HasSuffix(recordName(record), "."+clusterDomain) {
			items = append(items, s.recordItem(zoneID, record, manifest.CertManagerChart))
		}
		if !s.isOwnMark(record) {
			continue
		}
		// The mark goes last, so that a sweep that was cut short still finds the rest.
		for _, other := range records {
			if marks(record, other) {
				items = append(items, s.recordItem(zoneID, other, manifest.ExternalDNSChart))
			}
		}
		items = append(items, s.recordItem(zoneID, record, manifest.ExternalDNSChart))
	}
	return items
}

func recordName(record types.ResourceRecordSet) string {
	return strings.Replace(strings.TrimSuffix(aws.ToString(record.Name), "."), `\052`, "*", 1)
}

// txtValue returns the value of a TXT record that has exactly one, or "".
func txtValue(record types.ResourceRecordSet) string {
	if record.Type != types.RRTypeTxt || len(record.ResourceRecords) != 1 {
		return ""
	}
	return aws.ToString(record.ResourceRecords[0].Value)
}

// isChallenge knows cert-manager's by their identifier, which is their value (v1.21.1, pkg/issuer/acme/dns/route53).
func isChallenge(record types.ResourceRecordSet) bool {
	return strings.HasPrefix(recordName(record), "_acme-challenge.") && record.SetIdentifier != nil && *record.SetIdentifier == txtValue(record)
}

// isOwnMark reports whether this cluster's external-dns wrote the TXT record to mark another (v0.21.0, endpoint/labels.go).
func (s *Sweeper) isOwnMark(record types.ResourceRecordSet) bool {
	labels := strings.Split(strings.Trim(txtValue(record), `"`), ",")
	return strings.HasPrefix(recordName(record), naming.OwnerRecordLabel+".") && slices.Contains(labels, "external-dns/owner="+s.dnsOwner)
}

// marks reports whether the mark is that of the DNS record (external-dns v0.21.0, registry/txt/registry.go).
func marks(mark, record types.ResourceRecordSet) bool {
	recordType, name := record.Type, recordName(record)
	if recordType == types.RRTypeA && record.AliasTarget != nil {
		recordType = types.RRTypeCname
	}
	if parent, isWildcard := strings.CutPrefix(name, "*."); isWildcard {
		name = naming.OwnerWildcardLabel + "." + parent
	}
	return recordName(mark) == naming.OwnerRecordLabel+"."+strings.ToLower(string(recordType))+"."+name &&
		aws.ToString(mark.SetIdentifier) == aws.ToString(record.SetIdentifier)
}

func (s *Sweeper) recordItem(zoneID string, record types.ResourceRecordSet, creator manifest.Chart) Item {
	change := deleter(s.route53.ChangeResourceRecordSets, &route53.ChangeResourceRecordSetsInput{
		HostedZoneId: &zoneID, ChangeBatch: &types.ChangeBatch{Changes: []types.Change{{Action: types.ChangeActionDelete, ResourceRecordSet: &record}}},
	})
	return Item{
		Kind: DNSRecord, ID: recordName(record), Detail: string(record.Type) + " in " + zoneID, Creator: creator,
		remove: func(ctx context.Context) error {
			err := change(ctx)
			// Route 53 has one code for every bad change, so only the message says that the DNS record is gone.
			if code := awserror.Code(err); code == "NoSuchHostedZone" || code == "InvalidChangeBatch" && strings.Contains(err.Error(), "but it was not found") {
				return nil
			}
			return err
		},
	}
}
