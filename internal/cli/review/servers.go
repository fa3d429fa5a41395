package review

import (
	"cmp"
	"slices"

	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/internal/cli/overview"
)

func (r *reviewer) servers() []Finding {
	var findings []Finding
	for _, role := range []struct{ owner, title string }{{"hub", "the hub"}, {"vault", "Vault"}, {"bastion", "the bastion"}} {
		names := r.changedServers(role.owner)
		switch rolled := names[diff.Replace]; {
		case rolled == nil:
		case role.owner == "bastion":
			r.say("replaces the bastion")
			findings = append(findings, finding("", role.title, "is replaced, and open tunnels drop"))
		case len(rolled) == 1:
			r.say("rolls %s", role.title)
			findings = append(findings, finding("", role.title, "rolls, and is down meanwhile: %s gets a new instance, and keeps its data", rolled[0]))
		default:
			r.say("rolls %s", role.title)
			findings = append(findings, finding("", role.title, "rolls: %s get new instances one at a time, and keep their data", enumerate(rolled)))
		}
		if role.owner == "bastion" {
			findings = append(findings, r.bastionInPlace(names)...)
			continue
		}
		if names[diff.Replace] != nil {
			findings = append(findings, r.newVersions(role.owner)...)
		}
		if added := names[diff.Create]; added != nil {
			findings = append(findings, finding("", role.title, "gets %s", enumerate(added)))
		}
		if deleted := names[diff.Delete]; deleted != nil {
			findings = append(findings, finding("", role.title, "loses %s", enumerate(deleted)))
		}
	}
	return findings
}

// newVersions reports the versions that a roll of the hub or Vault changes.
func (r *reviewer) newVersions(owner string) []Finding {
	var findings []Finding
	for _, software := range []struct{ key, title string }{{"rancherVersion", "Rancher"}, {"rke2Version", "the hub's RKE2"}, {"version", "Vault"}} {
		old, edited := r.OldConfig.Get(owner, software.key).Text(), r.NewConfig.Get(owner, software.key).Text()
		if old != edited {
			const unset = "the default version"
			findings = append(findings, finding("", software.title, "goes from %s to %s", cmp.Or(old, unset), cmp.Or(edited, unset)))
		}
	}
	return findings
}

// bastionInPlace reports what happens to a bastion that is not replaced.
func (r *reviewer) bastionInPlace(names map[diff.Op][]string) []Finding {
	instanceType := func(o *overview.Overview) string {
		return find(o.Servers, func(server overview.Server) bool { return server.Role == "bastion" }).InstanceType
	}
	switch {
	case names[diff.Create] != nil:
		return []Finding{finding("", "the bastion", "is added")}
	case names[diff.Delete] != nil:
		r.say("deletes the bastion")
		return []Finding{finding("", "the bastion", "is deleted")}
	case names[diff.Update] != nil && instanceType(r.first()) != instanceType(r.last()):
		return []Finding{finding("", "the bastion", "restarts as a %s, and open tunnels drop", instanceType(r.last()))}
	}
	return nil
}

// changedServers returns the names of a component's servers, by what any of the runs does to them.
func (r *reviewer) changedServers(owner string) map[diff.Op][]string {
	names := map[diff.Op][]string{}
	for _, run := range r.Runs {
		for _, change := range run.Changes {
			if change.Type != "aws:autoscaling/group:Group" && change.Type != "aws:ec2/instance:Instance" {
				continue
			}
			plan, resource := run.After, change.After
			if resource == nil {
				plan, resource = run.Before, change.Before
			}
			name := lastSegment(resource.Name)
			if of, _ := overview.OwnerOf(plan, resource); of == owner && !slices.Contains(names[change.Op], name) {
				names[change.Op] = append(names[change.Op], name)
			}
		}
	}
	return names
}
