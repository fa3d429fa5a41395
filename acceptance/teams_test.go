package acceptance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/mocks"
)

const (
	oidcConfigType    = "rancher2:index/authConfigGenericOidc:AuthConfigGenericOidc"
	globalRoleType    = "rancher2:index/globalRole:GlobalRole"
	globalBindingType = "rancher2:index/globalRoleBinding:GlobalRoleBinding"
	ownerBindingType  = "rancher2:index/clusterRoleTemplateBinding:ClusterRoleTemplateBinding"
	memberBindingType = "rancher2:index/projectRoleTemplateBinding:ProjectRoleTemplateBinding"
	projectType       = "rancher2:index/project:Project"
	namespaceType     = "rancher2:index/namespace:Namespace"

	oidcClient = `oidc: {issuer: "https://login.example.org/realms/x/", clientId: rancher, clientSecret: the-client-secret}`
)

func withSSO(keys string) string { return "hub: {sso: {" + oidcClient + ", " + keys + "}}" }

func withProjects(projects string) string { return onCluster("projects: {" + projects + "}") }

func hubManifests(documents ...string) string {
	return fmt.Sprintf("hub: {manifests: [%q]}", strings.Join(documents, "\n---\n"))
}

func TestSignOnAllowsOnlyTheNamedGroups(t *testing.T) {
	s := withOptions(t, withSSO("adminGroups: [platform], userGroups: [/eng/a.b, 'genericoidc_group://sre', platform]")).
		plus(t, onCluster("ownerGroups: [sre], projects: {shop: {namespaces: [shop], viewerGroups: [/eng/a-b]}}")).plus(t, "protect: true")
	p := s.plan(t)
	assertSound(t, p)
	assert.Empty(t, p.warningsOf("group"))
	assert.NotContains(t, s.json(t), "the-client-secret")

	config := only(t, p.OfType(oidcConfigType))
	assert.Equal(t, "required", text(config, "accessMode"))
	assert.Equal(t, "https://rancher.dev.example.com/verify-auth", text(config, "rancherUrl"))
	assert.Equal(t, "https://login.example.org/realms/x/", text(config, "issuer"), "the issuer must match to the last slash")
	assert.Equal(t, "openid profile email", text(config, "scopes"))
	assert.True(t, config.Protect)
	assert.True(t, p.DependsOn(config, only(t, p.OfType(globalRoleType))), "a first login would keep the role user")

	var allowed, roles []string
	for _, id := range config.Inputs.Get("allowedPrincipalIds").List() {
		allowed = append(allowed, strings.TrimPrefix(id.Text(), "genericoidc_group://"))
	}
	for _, binding := range p.OfType(globalBindingType) {
		roles = append(roles, strings.TrimPrefix(text(binding, "groupPrincipalId"), "genericoidc_group://")+" "+text(binding, "globalRoleId"))
	}
	assert.Equal(t, []string{"/eng/a-b", "/eng/a.b", "platform", "sre"}, allowed)
	assert.Equal(t, []string{"/eng/a-b user-base", "/eng/a.b user-base", "platform admin", "sre user-base"}, set(roles))

	sameResources(t, p.Resources, s.plan(t, mocks.WithPrevious(p.Plan)).Resources)
	assert.Len(t, s.plan(t, mocks.WithPreview()).Resources, len(p.Resources))
	assert.NotEmpty(t, s.replace(t, "realms/x", "realms/y").plan(t, mocks.WithPrevious(p.Plan)).warningsOf("hub.sso.oidc.issuer: was"))
}

// Rancher deletes a sign-on's bindings with it, and the provider fails on one that goes during its own delete.
func TestRoleBindingsAreDeletedBeforeTheSignOn(t *testing.T) {
	p := withOptions(t, withSSO("adminGroups: [platform]")).plus(t, onCluster("ownerGroups: [sre], projects: {shop: {memberGroups: [shop]}}")).plan(t)
	for _, token := range []string{globalBindingType, ownerBindingType, memberBindingType} {
		for _, binding := range some(t, p.OfType(token)) {
			assert.True(t, p.DependsOn(binding, only(t, p.OfType(oidcConfigType))), binding.URN)
		}
	}
	assert.False(t, p.DependsOn(only(t, p.OfType(clusterType)), only(t, p.OfType(oidcConfigType))), "a cluster needs no sign-on")
}

func TestGroupsOfOtherStacksAndOtherRanchers(t *testing.T) {
	hub := withOptions(t, withSSO("userGroups: [shop]")).plan(t)
	from := stack{name: "extra", text: `config:
  aws:region: us-east-1
  paddock:environment:
    from: acme/paddock/hub
    clusters: {extra: {version: v1.34.10+rke2r1, ownerGroups: [shop, unknown, "okta_group://shop"]}}
`}
	from.Ref = write(t, "ref.json", hub.Outputs.String())
	p := from.plan(t)
	assert.Len(t, p.OfType(ownerBindingType), 3)
	warnings := p.warningsOf("ownerGroups")
	require.Len(t, warnings, 2)
	assert.Regexp(t, `ownerGroups\[1\]: .*hub.sso.userGroups`, warnings[0])
	assert.Regexp(t, `ownerGroups\[2\]: .*another provider`, warnings[1])

	existing := inBorrowedVPC(t, onCluster("ownerGroups: ['github_team://42', sre]")).plan(t)
	assert.Equal(t, []string{"genericoidc_group://sre", "github_team://42"}, set(texts(existing.OfType(ownerBindingType), "groupPrincipalId")))
	assert.Regexp(t, `ownerGroups\[1\]: .*principal ID`, only(t, existing.warningsOf("ownerGroups")))
	assert.Regexp(t, `^hub.sso: .*existing`, inBorrowedVPC(t, withSSO("adminGroups: [a]")).refusal(t))
	assert.Regexp(t, `^hub.manifests: .*existing`, inBorrowedVPC(t, hubManifests("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")).refusal(t))

	owners := withOptions(t, withSSO("adminGroups: [a]")).plus(t, onCluster("ownerGroups: [sre], credential: {hubRole: true}"))
	assert.NotEmpty(t, owners.plan(t).warningsOf("another cluster's IAM role"))
}

func TestMistakesOfTeamsAreRefusedAtTheirPath(t *testing.T) {
	const shop, oidc = "clusters.main.projects.shop.", "hub.sso.oidc."
	quota := func(keys string) string { return withProjects("shop: {namespaces: [a, b], quota: {" + keys + "}}") }
	object := func(version, kind, namespace, name string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: '%s', name: %s}}", version, kind, namespace, name)
	}
	for _, c := range []struct{ path, options string }{
		{"hub.sso.adminGroups", withSSO("adminGroups: []")},
		{"hub.sso.adminGroups[0]", "hub: {sso: {adminGroups: ['okta_group://a']}}"},
		{"hub.sso.userGroups[0]", "hub: {sso: {userGroups: [' a']}}"},
		{oidc + "issuer", "hub: {sso: {oidc: {issuer: 'http://login.example.org'}}}"},
		{oidc + "issuer", "hub: {sso: {oidc: {issuer: 'https://login.example.org/.well-known/openid-configuration'}}}"},
		{oidc + "issuer", "hub: {sso: {oidc: {issuer: 'https://login.dev.example.com'}}}"},
		{oidc + "clientId", "hub: {sso: {oidc: {clientId: 'a&b'}}}"},
		{oidc + "clientSecret", "hub: {sso: {oidc: {clientSecret: ''}}}"},
		{oidc + "scopes[0]", "hub: {sso: {oidc: {scopes: [groups roles]}}}"},
		{"clusters.main.ownerGroups[0]", onCluster("ownerGroups: ['genericoidc_user://alice']")},
		{"clusters.main.ownerGroups[0]", onCluster("ownerGroups: ['']")},
		{"clusters.main.projects.Shop", withProjects("Shop: {}")},
		{shop + "memberGroups[1]", withProjects("shop: {memberGroups: [a, a]}")},
		{shop + "namespaces[0]", withProjects("shop: {namespaces: [kube-system]}")},
		{shop + "namespaces[0]", withProjects("shop: {namespaces: [a.b]}")},
		{shop + "namespaces[0]", withProjects("cart: {namespaces: [a]}, shop: {namespaces: [a]}")},
		{shop + "quota.cpu", quota("cpu: 2 cores")},
		{shop + "quota.cpu", quota("cpu: '-1'")},
		{shop + "quota.cpu", quota("cpu: 4Gi")},
		{shop + "quota.memory", quota("memory: 64GB")},
		{shop + "quota.memory", quota("memory: 512m")},
		{shop + "quota.memory", quota("memory: '64'")},
		{shop + "quota", quota("cpu: 1m")},
		{"clusters.main.labels.a b", onCluster("labels: {a b: c}")},
		{"clusters.main.labels.stage", onCluster("labels: {stage: in use}")},
		{"clusters.main.labels.provider.cattle.io/x", onCluster("labels: {provider.cattle.io/x: c}")},
		{"hub.manifests[0]", hubManifests("kind: [")},
		{"hub.manifests[0]", hubManifests(object("v1", "Namespace", "", "cattle-system"))},
		{"hub.manifests[0]", hubManifests(object("v1", "Namespace", "", "fleet-default"))},
		{"hub.manifests[0]", hubManifests(object("helm.cattle.io/v1", "HelmChartConfig", "kube-system", "rancher"))},
		{"hub.manifests[0]", hubManifests(object("v1", "Secret", "cattle-system", "tls-rancher-ingress"))},
		{"hub.manifests[0]", hubManifests(object("provisioning.cattle.io/v1", "Cluster", "fleet-default", "dev-main"))},
		{"hub.manifests[0]", hubManifests(object("v1", "ConfigMap", "a", "a"), object("v1", "ConfigMap", "a", "a"))},
		{"hub.manifests[0]", hubManifests(object("batch/v1beta1", "CronJob", "a", "a"))},
	} {
		s := withOptions(t, withSSO("adminGroups: [platform]")).plus(t, c.options)
		_, err := s.Plan(s.save(t))
		assert.ErrorContains(t, err, c.path+": ", c.options)
	}
}

func TestAProjectGetsNoPrivilegedNamespaceUnnoticed(t *testing.T) {
	s := withOptions(t, withProjects("shop: {namespaces: [shop, cert-manager, istio-system]}"))
	assert.Empty(t, s.plan(t).warningsOf("exempt"))
	assert.Regexp(t, `^clusters.main.projects.shop.namespaces\[1\]: .*every Secret`, s.plus(t, onCluster("addons: {certManager: {}}")).refusal(t))

	warnings := s.plus(t, "hardening: cis").plan(t).warningsOf("exempt")
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], "projects.shop.namespaces[1]: cert-manager")
	assert.Contains(t, warnings[1], "projects.shop.namespaces[2]: istio-system")
}

func TestHubManifestsAndLabelsReplaceNothing(t *testing.T) {
	before := withOptions(t, "{}").plan(t)
	repo := "{apiVersion: fleet.cattle.io/v1alpha1, kind: GitRepo, metadata: {name: apps, namespace: fleet-default}, spec: {repo: '{{ x }}'}}"
	traefik := "{apiVersion: helm.cattle.io/v1, kind: HelmChartConfig, metadata: {name: rke2-traefik, namespace: kube-system}}"
	after := withOptions(t, hubManifests(repo, traefik)).plus(t, onCluster("labels: {stage: prod}")).plan(t, mocks.WithPrevious(before.Plan))
	for _, token := range []string{templateType, scalingType, configType, "aws:secretsmanager/secretVersion:SecretVersion"} {
		sameResources(t, some(t, before.OfType(token)), after.OfType(token))
	}
	assert.Contains(t, text(only(t, after.OfType("rancher2:index/secretV2:SecretV2")), "data", "manifests.yaml"), repo)
	assert.Len(t, after.warningsOf("GitRepo without targets"), 1)
	assert.JSONEq(t, `{"stage": "prod"}`, only(t, after.OfType(clusterType)).Inputs.Get("labels").String())
	assert.False(t, only(t, before.OfType(clusterType)).Inputs.Get("labels").IsSet())
}

// quotasOf returns the namespaces' quotas as "<name> <CPU> <memory>".
func quotasOf(p *planned) []string {
	return collect(p.OfType(namespaceType), func(r *mocks.Resource) string {
		limit := r.Inputs.Get("resourceQuota", "limit")
		return strings.TrimSpace(text(r, "name") + " " + limit.Get("requestsCpu").Text() + " " + limit.Get("requestsMemory").Text())
	})
}

func TestAQuotaIsSplitAndChangesInAnOrderThatRancherTakes(t *testing.T) {
	first := withOptions(t, withProjects(`shop: {namespaces: [b, a], quota: {cpu: "20", memory: 64Gi}}, web: {namespaces: [w], quota: {memory: 1.5G}}`)).plan(t)
	assert.Equal(t, []string{"a 10 32Gi", "b 10 32Gi", "w  1430Mi"}, quotasOf(first))
	assert.JSONEq(t, `{"requestsMemory": "128Mi"}`, only(t, first.with(projectType, "name", "web")).Inputs.Get("containerResourceLimit").String())
	for _, r := range append(first.OfType(projectType), first.OfType(namespaceType)...) {
		assert.True(t, r.RetainOnDelete, r.URN)
	}
	edit := func(shop, web string) stack {
		return withOptions(t, withProjects("shop: {"+shop+"}, web: {"+web+"}"))
	}
	const full, half, web = `quota: {cpu: "20", memory: 64Gi}`, `quota: {cpu: "10", memory: 32Gi}`, "namespaces: [w], quota: {memory: 1.5G}"
	for name, c := range map[string]struct {
		stack         stack
		quotas, order []string
	}{
		"it grows":          {edit(`namespaces: [a, b], quota: {cpu: "21", memory: 64Gi}`, web), []string{"a 10500m 32Gi", "b 10500m 32Gi"}, []string{"shop", "a"}},
		"it shrinks":        {edit("namespaces: [a, b], "+half, web), []string{"a 5 16Gi", "b 5 16Gi"}, []string{"b", "shop"}},
		"a namespace comes": {edit("namespaces: [a, b, c], "+full, web), []string{"a 6666m 21845Mi", "c 6666m 21845Mi"}, []string{"shop", "b", "c"}},
		"a namespace stays": {edit("namespaces: [a], "+full, web), []string{"a 10 32Gi"}, []string{"shop", "a"}},
		"a namespace moves": {edit("namespaces: [a], "+full, "namespaces: [w, b], quota: {memory: 2Gi}"), []string{"a 20 64Gi", "b  1Gi"}, []string{"w", "b", "a"}},
		"memory is free":    {edit(`namespaces: [a, b], quota: {cpu: "20"}`, web), []string{"a 10"}, []string{"shop", "a"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.stack.plan(t, mocks.WithPrevious(first.Plan))
			assert.Subset(t, quotasOf(p), c.quotas)
			named := func(name string) *mocks.Resource {
				return only(t, append(p.with(projectType, "name", name), p.with(namespaceType, "name", name)...))
			}
			for i, later := range c.order[1:] {
				assert.True(t, p.DependsOn(named(later), named(c.order[i])), "%s after %s", later, c.order[i])
			}
			sameResources(t, p.Resources, c.stack.plan(t, mocks.WithPrevious(p.Plan)).Resources)
		})
	}
	for want, s := range map[string]stack{
		"shop.quota: shrinks in one resource": edit(`namespaces: [a, b], quota: {cpu: "10", memory: 128Gi}`, web),
		"shop.quota: leaves nothing beside":   edit("namespaces: [a], "+half, web),
		"one move in each run":                edit("namespaces: [a, w], "+full, "namespaces: [b], quota: {memory: 1.5G}"),
	} {
		_, err := s.Plan(s.save(t), mocks.WithPrevious(first.Plan))
		assert.ErrorContains(t, err, want)
	}
	dropped := edit("namespaces: [a], "+full, web).plan(t, mocks.WithPrevious(first.Plan))
	assert.Len(t, dropped.warningsOf("no longer lists b, which stays"), 1)
	sameResources(t, first.OfType(namespaceType), edit("namespaces: [a, b], "+full, web).plan(t, mocks.WithPrevious(dropped.Plan)).OfType(namespaceType))
}
