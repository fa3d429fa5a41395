package mocks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func getImage(q *query) (object, error) {
	filters := q.filters(nil)
	if owners := q.args.Get("owners").Texts(); len(owners) > 0 {
		filters = append(filters, newFilter("owner", owners...))
	}
	images, err := matching(q.cloud.account.Images, filters, q.imageFacts)
	if err != nil {
		return nil, err
	}
	namePattern, err := regexp.Compile(q.text("nameRegex"))
	if err != nil {
		return nil, fmt.Errorf("nameRegex: %w", err)
	}
	images = where(images, func(i image) bool { return namePattern.MatchString(i.Name) })
	switch {
	case q.cloud.account.Images == nil:
		images = []image{q.imageAskedFor()}
	case len(images) == 0:
		return nil, errors.New("Your query returned no results. Please change your search criteria and try again.") //nolint:revive,staticcheck // The provider's words.
	case len(images) > 1 && !q.args.Get("mostRecent").Bool():
		return nil, errors.New("the query returned more than one AMI; narrow it, or set mostRecent")
	}
	newest := slices.MaxFunc(images, func(a, b image) int {
		return cmp.Or(strings.Compare(a.CreationDate, b.CreationDate), strings.Compare(a.ImageID, b.ImageID))
	})
	if q.cloud.run.newerImages && len(q.filterValues("image-id")) == 0 {
		newest.ImageID = seed(newest.ImageID).ec2ID("ami")
	}
	return newest.completed().result(), nil
}

func (q *query) imageFacts(i image) facts {
	i = i.completed()
	owner := []string{i.OwnerID, i.ImageOwnerAlias}
	if i.OwnerID == q.owner {
		owner = append(owner, "self")
	}
	return facts{
		"owner": owner, "owner-id": {i.OwnerID}, "image-id": {i.ImageID}, "name": {i.Name}, "architecture": {i.Architecture},
		"state": {i.State}, "root-device-type": {i.RootDeviceType}, "virtualization-type": {i.VirtualizationType},
	}.with(i.Tags.asMap())
}

// imageAskedFor invents the AMI that a query describes. An AMI that is looked up by ID alone has no architecture, because
// nothing is known about it.
func (q *query) imageAskedFor() image {
	first := func(values []string) string { return append(values, "")[0] }
	name, architecture := first(q.filterValues("name")), first(q.filterValues("architecture"))
	switch {
	case architecture != "" || name == "":
	case strings.Contains(name, "arm64") || strings.Contains(name, "aarch64"):
		architecture = "arm64"
	default:
		architecture = "x86_64"
	}
	owner := cmp.Or(first(q.args.Get("owners").Texts()), first(q.filterValues("owner-id")), q.owner)
	id := cmp.Or(first(q.filterValues("image-id")), seed(q.region+owner+name+architecture).ec2ID("ami"))
	return image{
		ImageID: id, OwnerID: owner, Architecture: architecture, CreationDate: issued.Format("2006-01-02T15:04:05.000Z"),
		Name:                strings.NewReplacer("*", "0", "?", "0").Replace(name),
		BlockDeviceMappings: []blockDevice{{DeviceName: defaultRootDevice, Ebs: &ebsDevice{VolumeSize: 8, VolumeType: "gp3"}}},
	}
}

const defaultRootDevice = "/dev/sda1"

// completed fills in what a shortened account file leaves out.
func (i image) completed() image {
	i.State, i.VirtualizationType = cmp.Or(i.State, "available"), cmp.Or(i.VirtualizationType, "hvm")
	i.RootDeviceType, i.RootDeviceName = cmp.Or(i.RootDeviceType, "ebs"), cmp.Or(i.RootDeviceName, defaultRootDevice)
	return i
}

func (i image) result() object {
	return object{
		"id": i.ImageID, "imageId": i.ImageID, "name": i.Name, "description": i.Description, "ownerId": i.OwnerID,
		"architecture": i.Architecture, "state": i.State, "creationDate": i.CreationDate, "tags": i.Tags.asMap(),
		"rootDeviceName": i.RootDeviceName, "rootDeviceType": i.RootDeviceType, "virtualizationType": i.VirtualizationType,
		"platform": i.Platform, "platformDetails": i.PlatformDetails, "enaSupport": i.EnaSupport == nil || *i.EnaSupport,
		"blockDeviceMappings": each(i.BlockDeviceMappings, func(d blockDevice) object {
			ebs := object{}
			if d.Ebs != nil {
				ebs = object{"volume_size": strconv.Itoa(d.Ebs.VolumeSize), "volume_type": d.Ebs.VolumeType, "snapshot_id": d.Ebs.SnapshotID}
			}
			return object{"deviceName": d.DeviceName, "ebs": ebs}
		}),
	}
}
