package mocks

import (
	"cmp"
	"maps"
	"slices"

	"github.com/paddock/paddock/internal/names/params"
)

// world is everything that lookups can find: the account file, what earlier runs left, and what this run has created so
// far. It holds IAM roles and hosted zones directly, because they are global.
type world struct {
	run         *settings
	account     *account
	hostedZones map[string]hostedZone
	roles       map[string]role
	regions     map[string]*cloud
	// untouched is the state of a region that no run has used. An account file names no region, so its resources are in all.
	untouched *cloud
}

// cloud is one region's view of the world.
type cloud struct {
	*world
	vpcs           map[string]vpc
	subnets        map[string]subnet
	securityGroups map[string]securityGroup
	parameters     map[string]parameter
	// addedTags holds the values of ec2.Tag resources, by resource id and key.
	addedTags map[[2]string]string
	// groups are the Auto Scaling groups, keyed by URN so that a replacement overwrites the old one.
	groups map[string]autoScalingGroup
	// templates are the launch templates, keyed both by ID and by name.
	templates map[string]*Resource
}

type parameter struct{ kind, value string }

func newWorld(run *settings) *world {
	earlier := run.previous.world
	w := &world{
		run:         run,
		account:     run.account,
		hostedZones: indexed(earlier.hostedZones, run.account.HostedZones, hostedZone.id),
		roles:       indexed(earlier.roles, run.account.Roles, func(r role) string { return r.RoleName }),
	}
	w.regions, w.untouched = eachValue(earlier.regions, w.newCloud), w.newCloud(earlier.untouched)
	return w
}

func (w *world) in(region string) *cloud {
	if w.regions[region] == nil {
		w.regions[region] = w.newCloud(w.untouched)
	}
	return w.regions[region]
}

func (w *world) clouds() []*cloud { return append(slices.Collect(maps.Values(w.regions)), w.untouched) }

func (w *world) newCloud(earlier *cloud) *cloud {
	c := &cloud{
		world:          w,
		vpcs:           indexed(earlier.vpcs, w.account.Vpcs, func(v vpc) string { return v.VpcID }),
		subnets:        indexed(earlier.subnets, w.account.Subnets, func(s subnet) string { return s.SubnetID }),
		securityGroups: indexed(earlier.securityGroups, w.account.SecurityGroups, func(g securityGroup) string { return g.GroupID }),
		parameters:     copied(earlier.parameters),
		addedTags:      copied(earlier.addedTags),
		groups:         copied(earlier.groups),
		templates:      map[string]*Resource{},
	}
	if isUpdate := w.run.replaces != nil; !isUpdate {
		for _, p := range w.account.Parameters {
			c.parameters[p.Name] = parameter{kind: cmp.Or(p.Type, "String"), value: p.Value}
		}
	}
	for name, value := range w.run.parameters {
		c.parameters[name] = parameter{kind: "String", value: value}
	}
	for _, server := range w.run.unhealthy {
		for name, p := range c.parameters {
			if isHealthReport(name, server) && p.value != params.None {
				c.parameters[name] = parameter{kind: p.kind, value: params.Unhealthy}
			}
		}
	}
	return c
}

func (c *cloud) tagsOf(id string, own tags) map[string]string {
	values := own.asMap()
	for key, value := range c.addedTags {
		if key[0] == id {
			values[key[1]] = value
		}
	}
	return values
}
