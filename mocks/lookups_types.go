package mocks

import (
	_ "embed" // For the table of instance types.
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed instancetypes.tsv
var instanceTypeTable string

var knownTypes = sync.OnceValue(func() []instanceType {
	var types []instanceType
	for line := range strings.Lines(instanceTypeTable) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		t := instanceType{InstanceType: fields[0], Hypervisor: fields[4], SupportedUsageClasses: strings.Fields(fields[5])}
		t.NetworkInfo.EnaSupport = fields[6]
		t.ProcessorInfo.SupportedArchitectures = strings.Fields(fields[1])
		// The table is generated, and a test holds that every line has its numbers.
		t.VCpuInfo.DefaultVCpus, _ = strconv.Atoi(fields[2])
		t.MemoryInfo.SizeInMiB, _ = strconv.Atoi(fields[3])
		if count, vendor, found := strings.Cut(fields[7], " "); found {
			t.GpuInfo.Gpus = []gpu{{Manufacturer: vendor}}
			t.GpuInfo.Gpus[0].Count, _ = strconv.Atoi(count)
		}
		types = append(types, t)
	}
	return types
})

func (q *query) instanceTypes() []instanceType {
	return slices.Concat(q.cloud.account.InstanceTypes, knownTypes())
}

func getInstanceType(q *query) (object, error) {
	name := q.text("instanceType")
	for _, t := range q.instanceTypes() {
		if t.InstanceType == name {
			return object{
				"id": name, "instanceType": name, "supportedArchitectures": t.ProcessorInfo.SupportedArchitectures,
				"defaultVcpus": t.VCpuInfo.DefaultVCpus, "memorySize": t.MemoryInfo.SizeInMiB, "hypervisor": t.Hypervisor,
				"bareMetal": t.Hypervisor == "", "supportedUsagesClasses": t.SupportedUsageClasses, "enaSupport": t.NetworkInfo.EnaSupport,
				"gpuses": each(t.GpuInfo.Gpus, func(g gpu) object { return object{"manufacturer": g.Manufacturer, "count": g.Count} }),
			}, nil
		}
	}
	return nil, fmt.Errorf("reading EC2 Instance Type: InvalidInstanceType: the instance type %s does not exist "+
		"(if it is newer than the mocks, add it to the account file under InstanceTypes)", name)
}

func getOfferings(q *query) (object, error) {
	locationType := q.text("locationType")
	offerings, err := matching(q.offerings(locationType), q.filters(nil), func(o offering) facts {
		return facts{"instance-type": {o.InstanceType}, "location": {o.Location}}
	})
	return object{
		"id":            q.region,
		"instanceTypes": each(offerings, func(o offering) string { return o.InstanceType }),
		"locations":     each(offerings, func(o offering) string { return o.Location }),
		"locationTypes": each(offerings, func(o offering) string { return o.LocationType }),
	}, err
}

// offerings are those that the account file lists for the type of location, or else every type everywhere. An empty list offers none.
func (q *query) offerings(locationType string) []offering {
	locations := []string{q.region}
	switch locationType {
	case "availability-zone":
		locations = each(q.zones(), func(z zone) string { return z.ZoneName })
	case "availability-zone-id":
		locations = each(q.zones(), func(z zone) string { return z.ZoneID })
	default:
		locationType = "region"
	}
	listed := q.cloud.account.InstanceTypeOfferings
	offerings := where(listed, func(o offering) bool { return o.LocationType == locationType })
	if len(offerings) > 0 || listed != nil && len(listed) == 0 {
		return offerings
	}
	names := each(q.instanceTypes(), func(t instanceType) string { return t.InstanceType })
	if asked := q.filterValues("instance-type"); len(asked) > 0 {
		names = where(names, newFilter("", asked...).pattern.MatchString)
	}
	for _, name := range sorted(names) {
		for _, location := range locations {
			offerings = append(offerings, offering{InstanceType: name, LocationType: locationType, Location: location})
		}
	}
	return offerings
}
