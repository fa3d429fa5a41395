package mocks

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func (c *cloud) sortedASGs() []autoScalingGroup {
	return slices.SortedFunc(maps.Values(c.groups), func(a, b autoScalingGroup) int { return strings.Compare(a.name, b.name) })
}

func getGroups(q *query) (object, error) {
	names := q.args.Get("names").Texts()
	named := where(q.cloud.sortedASGs(), func(g autoScalingGroup) bool { return len(names) == 0 || slices.Contains(names, g.name) })
	groups, err := matching(named, q.filters(nil), func(g autoScalingGroup) facts {
		return facts{"tag-value": slices.Collect(maps.Values(g.tags))}.with(g.tags)
	})
	return object{
		"id":    q.region,
		"names": each(groups, func(g autoScalingGroup) string { return g.name }),
		"arns":  each(groups, func(g autoScalingGroup) string { return g.arn }),
	}, err
}

// instances are those of the account file, and those of Auto Scaling groups, which are all running.
func (c *cloud) instances() (all []instance) {
	for _, reservation := range c.account.Reservations {
		all = append(all, reservation.Instances...)
	}
	for _, g := range c.sortedASGs() {
		launched := instance{InstanceID: g.instance, PrivateIPAddress: g.address, Tags: tags{{"aws:autoscaling:groupName", g.name}}}
		for key, value := range g.tags {
			launched.Tags = append(launched.Tags, tag{key, value})
		}
		all = append(all, launched)
	}
	return all
}

func getInstances(q *query) (object, error) {
	filters := q.filters(nil)
	if states := q.args.Get("instanceStateNames").Texts(); len(states) > 0 {
		filters = append(filters, newFilter("instance-state-name", states...))
	}
	found, err := matching(q.cloud.instances(), filters, func(i instance) facts {
		values := map[string]string{} // A filter sees AWS's own tags too.
		for _, tag := range i.Tags {
			values[tag.Key] = tag.Value
		}
		return facts{"instance-id": {i.InstanceID}, "instance-state-name": {cmp.Or(i.State.Name, "running")}}.with(values)
	})
	return object{
		"id":         q.region,
		"ids":        each(found, func(i instance) string { return i.InstanceID }),
		"privateIps": each(found, func(i instance) string { return i.PrivateIPAddress }),
	}, err
}
