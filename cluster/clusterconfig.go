package cluster

import (
	"maps"
	"net/url"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"go.yaml.in/yaml/v3"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/render/egress"
	"github.com/paddock/paddock/internal/render/manifest"
	"github.com/paddock/paddock/internal/resources/rancher2"
	"github.com/paddock/paddock/internal/resources/rke2"
)

func (p *plan) egress() egress.Config {
	cidrs := p.args.cidrs()
	direct := []string{cidrs.Pod, cidrs.Service}
	if p.args.viaEndpoint() { // Rancher's name may be outside the domain, and only this VPC resolves it to the endpoint.
		direct = append(direct, p.args.Connection.Host())
	}
	return p.site.Egress(direct...)
}

// rke2Settings returns the RKE2 config of all nodes. Rancher gives each node only the settings that apply to its roles.
func (p *plan) rke2Settings() string {
	cidrs := p.args.cidrs()
	ours := rke2.Config{
		"cni":                string(p.args.cni()), // Rancher's default differs from RKE2's.
		"cluster-cidr":       cidrs.Pod,
		"service-cidr":       cidrs.Service,
		"ingress-controller": p.args.ingressController(),
		// AWS's cloud controller replaces RKE2's, and finds a node by its EC2 private DNS name. "aws" only makes RKE2 use that as the
		// node name. There is a newer setting for this, but Rancher 2.13 silently drops it.
		"cloud-provider-name":         "aws",
		"disable-cloud-controller":    true,
		"kubelet-arg":                 []string{"cloud-provider=external"},
		"kube-controller-manager-arg": []string{"cloud-provider=external"},
	}
	if p.args.isHardened() {
		maps.Copy(ours, hardenedSettings())
	}
	if p.args.hasBalancer() {
		ours["tls-san"] = []string{p.apiHost()}
	}
	if args := p.controlPlane.apiServerArgs; len(args) > 0 {
		ours[apiServerArgsKey] = args
	}
	return string(component.Must(yaml.Marshal(rke2.Merge(ours, p.args.RKE2Config))))
}

func (p *plan) rke2ChartValues() pulumi.StringPtrInput {
	values := maps.Clone(p.args.ChartValues)
	maps.DeleteFunc(values, func(chart string, _ map[string]any) bool { return isPaddockChart(chart) })
	if len(values) == 0 {
		return nil
	}
	// JSON is valid YAML, and quotes every string, so none is read as a number or a boolean.
	return component.JSONInput(values)
}

func (p *plan) valuesByChart() map[manifest.Chart]manifest.Values {
	byChart := map[manifest.Chart]manifest.Values{}
	for chart, values := range p.args.ChartValues {
		byChart[manifest.Chart(chart)] = values
	}
	return byChart
}

func (p *plan) manifest(targets targetGroups) pulumi.StringOutput {
	args := manifest.ClusterArgs{
		ID: p.cluster.ID, Version: p.args.Version, Region: p.site.Identity.Region, CNI: string(p.args.cni()),
		Tags: p.site.Settings.Tags, KMSKey: p.site.Settings.KMSKeyARN,
		CAParameter: p.caParameter, VaultRoles: p.vaultRoles, Egress: p.egress(),
		Values: p.valuesByChart(),
	}
	// Combining the caller's own Inputs keeps the result secret if one of them is.
	inputs := slices.Concat(targets.controlPlane, targets.workers)
	targetGroupCount := len(inputs)
	for _, name := range slices.Sorted(maps.Keys(p.args.ManifestInputs)) {
		inputs = append(inputs, p.args.ManifestInputs[name])
	}
	return component.MarkUnknown(append(inputs, p.webhookCA(), p.addonManifest()).ToStringArrayOutput().ApplyT(func(values []string) (string, error) {
		values, args.PodIdentity, args.Addons = values[:len(inputs)], p.podIdentityManifest(values[len(inputs)]), values[len(inputs)+1]
		args.ControlPlaneTargetGroups, args.WorkerTargetGroups = values[:len(targets.controlPlane)], values[len(targets.controlPlane):targetGroupCount]
		args.Extra = slices.Concat(p.args.Manifests, values[targetGroupCount:])
		return manifest.Cluster(args)
	}).(pulumi.StringOutput)).ToStringOutput()
}

// registries returns containerd's mirrors and registry configs. They are sorted by host, the order in which Rancher returns them.
func (p *plan) registries() *rancher2.ClusterV2RkeConfigRegistriesArgs {
	if len(p.site.Settings.Mirrors.Registries) == 0 {
		return nil
	}
	args := &rancher2.ClusterV2RkeConfigRegistriesArgs{}
	configs := map[string]*rancher2.ClusterV2RkeConfigRegistriesConfigArgs{}
	for _, name := range p.site.Registries() {
		registry := p.site.Settings.Mirrors.Registries[name]
		args.Mirrors = append(args.Mirrors, &rancher2.ClusterV2RkeConfigRegistriesMirrorArgs{
			Hostname: pulumi.String(name), Endpoints: pulumi.ToStringArray(registry.Endpoints),
		})
		if registry.Username == "" && registry.CA == "" {
			continue
		}
		for _, endpoint := range registry.Endpoints {
			host := component.Must(url.Parse(endpoint)).Host
			configs[host] = &rancher2.ClusterV2RkeConfigRegistriesConfigArgs{
				Hostname: pulumi.String(host), CaBundle: component.OptionalString(check.NormalizePEM(registry.CA)),
			}
			if registry.Username != "" {
				configs[host].AuthConfigSecretName = pulumi.String(p.site.RegistrySecret(name))
			}
		}
	}
	for _, host := range slices.Sorted(maps.Keys(configs)) {
		args.Configs = append(args.Configs, configs[host])
	}
	return args
}
