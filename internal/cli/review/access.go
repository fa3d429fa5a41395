package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/overview"
	"github.com/paddock/paddock/mocks"
)

const signOnType = "rancher2:index/authConfigGenericOidc:AuthConfigGenericOidc"

// grant is the smallest piece of access, such as one port for one CIDR. Grants that differ only in their detail share a line.
type grant struct {
	who, cluster, what, detail string
	// denies is set for a statement of a policy that takes access away.
	denies bool
}

func (r *reviewer) access() []Finding {
	keys := keyNames(r.OldConfig, r.NewConfig)
	grantsOf := func(o *overview.Overview, plan *mocks.Plan, config mocks.Value) []grant {
		return slices.Concat(r.networkGrants(o), privateLinkGrants(o), rancherGrants(plan), configGrants(config, keys))
	}
	old, edited := grantsOf(r.first(), r.Runs[0].Before, r.OldConfig), grantsOf(r.last(), r.Runs[len(r.Runs)-1].After, r.NewConfig)
	// That nobody can reach a deleted cluster needs no saying.
	old = slices.DeleteFunc(old, func(g grant) bool { return g.cluster != "" && clusterIn(r.last(), g.cluster).Name == "" })

	findings := slices.Concat(describeGrants(without(edited, old), true), describeGrants(without(old, edited), false))
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(a.Subject, b.Subject) })
	if len(findings) > 0 {
		r.say("changes who has access")
	}
	return findings
}

// without returns the grants that are not among the others, each once.
func without(grants, others []grant) (rest []grant) {
	seen := map[grant]bool{}
	for _, other := range others {
		seen[other] = true
	}
	for _, g := range grants {
		if !seen[g] {
			seen[g], rest = true, append(rest, g)
		}
	}
	return rest
}

func describeGrants(grants []grant, added bool) []Finding {
	var lines []grant
	details := map[grant][]string{}
	for _, g := range grants {
		detail := g.detail
		if g.detail = ""; details[g] == nil {
			lines = append(lines, g)
		}
		details[g] = append(details[g], detail)
	}
	findings := make([]Finding, len(lines))
	for i, g := range lines {
		verb := "loses"
		if added != g.denies {
			verb = "gains"
		}
		findings[i] = finding(g.cluster, g.who, "%s", strings.TrimSpace(verb+" "+g.what+" "+strings.Join(details[g], ", ")))
	}
	return findings
}

// networkGrants reads the security group rules. It leaves out those between two of the stack's own groups, unless both stay,
// and PrivateLink, which has no rules.
func (r *reviewer) networkGrants(o *overview.Overview) []grant {
	before, after := ownPeers(r.first()), ownPeers(r.last())
	stays := func(peer overview.Peer) bool { return peer.Owner == "" || before[peer.Label()] && after[peer.Label()] }
	var grants []grant
	for _, link := range o.Links {
		if link.From.Owner != "" && (!stays(link.From) || !stays(link.To)) ||
			link.From.Kind == overview.AccountPeer || link.From.Kind == overview.EndpointServicePeer {
			continue
		}
		cluster := cmp.Or(link.To.Cluster, link.From.Cluster)
		label := func(peer overview.Peer) string {
			if peer.Cluster != "" {
				return "the cluster's " + peer.Name
			}
			return peer.Label()
		}
		for _, port := range link.Ports {
			grants = append(grants, grant{who: label(link.From), cluster: cluster, what: label(link.To) + " on", detail: port})
		}
	}
	return grants
}

// privateLinkGrants are rights to create an endpoint, since AWS leaves those that exist connected.
func privateLinkGrants(o *overview.Overview) []grant {
	if o.EndpointService == nil {
		return nil
	}
	var grants []grant
	for _, account := range o.EndpointService.Accounts {
		for _, region := range append([]string{o.Region}, o.EndpointService.OtherRegions...) {
			grants = append(grants, grant{who: "account " + account, what: "the right to create an endpoint for Rancher in", detail: region})
		}
	}
	return grants
}

func ownPeers(o *overview.Overview) map[string]bool {
	labels := map[string]bool{}
	for _, link := range o.Links {
		labels[link.From.Label()], labels[link.To.Label()] = true, true
	}
	return labels
}

// rancherGrants reads who may log in to Rancher, the role bindings, and whether projects are isolated.
func rancherGrants(plan *mocks.Plan) []grant {
	group := func(principal string) string { return "group " + strings.TrimPrefix(principal, "genericoidc_group://") }
	projects := map[string]string{}
	for _, project := range plan.OfType("rancher2:index/project:Project") {
		projects[project.ID] = project.Inputs.Get("name").Text()
	}
	var grants []grant
	for _, resource := range plan.Resources {
		input := func(key string) string { return resource.Inputs.Get(key).Text() }
		what := ""
		switch resource.Type {
		case signOnType:
			for _, principal := range resource.Inputs.Get("allowedPrincipalIds").Texts() {
				grants = append(grants, grant{who: group(principal), what: "the login to Rancher through " + input("issuer")})
			}
		case clusterType:
			if _, cluster := overview.OwnerOf(plan, resource); !resource.Inputs.Get("enableNetworkPolicy").Bool() {
				grants = append(grants, grant{who: "every pod", cluster: cluster, what: "the pods of other projects"})
			}
		case "rancher2:index/globalRoleBinding:GlobalRoleBinding":
			if input("globalRoleId") == "admin" { // The other role comes with the login.
				what = "the role admin in Rancher and every cluster"
			}
		case "rancher2:index/clusterRoleTemplateBinding:ClusterRoleTemplateBinding":
			what = "the role " + input("roleTemplateId")
		case "rancher2:index/projectRoleTemplateBinding:ProjectRoleTemplateBinding":
			what = "the role " + input("roleTemplateId") + " in the project " + projects[input("projectId")]
		}
		if what != "" {
			_, cluster := overview.OwnerOf(plan, resource)
			grants = append(grants, grant{who: group(input("groupPrincipalId")), cluster: cluster, what: what})
		}
	}
	return grants
}
