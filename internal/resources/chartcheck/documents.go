package chartcheck

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/render/manifest"
)

const (
	systemNamespace = "kube-system"
	storageClass    = "gp3"
)

var namePattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)

// objectID identifies a Kubernetes object, in whichever version of its API it is written.
type objectID struct{ group, kind, namespace, name string }

func helmID(kind, chart string) objectID {
	return objectID{"helm.cattle.io", kind, systemNamespace, chart}
}

// ownObjects are those that Paddock puts into a cluster's manifest.
var ownObjects = []objectID{
	helmID("HelmChart", string(manifest.CloudControllerChart)),
	helmID("HelmChart", string(manifest.EBSDriverChart)),
	{"apps", "DaemonSet", systemNamespace, "paddock-node-agent"},
	{"apps", "DaemonSet", systemNamespace, "paddock-node-agent-control-plane"},
	{"apps", "DaemonSet", systemNamespace, "paddock-node-agent-worker"},
	{"rbac.authorization.k8s.io", "ClusterRoleBinding", "", "paddock-vault-logins"},
}

// document is one object of a manifest. The items of a List share its number.
type document struct {
	field  check.Field
	number int
	id     objectID
	body   any
}

// parse reads manifests as YAML 1.1, as Kubernetes does, so that yes and on are booleans. It stops at a text's first
// syntax error, which validation reports.
func parse(manifests []Manifest) []document {
	var documents []document
	for _, m := range manifests {
		decoder := yaml.NewDecoder(strings.NewReader(m.Text))
		for number := 1; ; number++ {
			var read any
			if decoder.Decode(&read) != nil {
				break
			}
			bodies := []any{withStringKeys(read)}
			if strings.HasSuffix(stringAt(bodies[0], "kind"), "List") && listAt(bodies[0], "items") != nil {
				bodies = listAt(bodies[0], "items")
			}
			for _, body := range bodies {
				id := objectID{kind: stringAt(body, "kind"), namespace: stringAt(body, "metadata.namespace"), name: stringAt(body, "metadata.name")}
				if group, _, named := strings.Cut(stringAt(body, "apiVersion"), "/"); named {
					id.group = group
				}
				if id.name != "" {
					documents = append(documents, document{m.Field, number, id, body})
				}
			}
		}
	}
	return documents
}

// ObjectsIn names each object of some manifests, such as "ConfigMap shop/settings".
func ObjectsIn(texts []string) (names []string) {
	for _, text := range texts {
		for _, d := range parse([]Manifest{{Text: text}}) {
			name := d.id.name
			if d.id.namespace != "" && d.id.namespace != "default" {
				name = d.id.namespace + "/" + name
			}
			names = append(names, d.id.kind+" "+name)
		}
	}
	return names
}

func withStringKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		entries := object{}
		for key, entry := range value {
			entries[fmt.Sprint(key)] = withStringKeys(entry)
		}
		return entries
	case []any:
		entries := make([]any, len(value))
		for i, entry := range value {
			entries[i] = withStringKeys(entry)
		}
		return entries
	}
	return value
}

// checkDocuments follows RKE2's deploy controller (k3s-io/k3s, pkg/deploy/controller.go). It applies each file as a set,
// in which the last object of a name counts, and tries a file with a refused object again for ever.
func (c Cluster) checkDocuments(documents []document) {
	seen := map[objectID]document{}
	for _, d := range documents {
		if earlier, found := seen[d.id]; found && !reflect.DeepEqual(earlier.body, d.body) {
			d.field.Warnf("document %d is the same object as document %d of %s, and replaces it whole; merge the two", d.number, earlier.number, earlier.field.Path())
		}
		seen[d.id] = d
		c.checkOtherSources(d)
		c.checkContent(d)
		if d.id.group == "helm.cattle.io" {
			c.checkHelmObject(d, documents)
			c.checkSecondRelease(d)
		}
	}
}

// checkOtherSources reports an object that Paddock, Rancher or RKE2 creates too.
func (c Cluster) checkOtherSources(d document) {
	refuse := d.field.RefuseUnless(c.MayPredateChecks)
	_, hasValues := c.Values[d.id.name]
	switch {
	case c.isOwn(d.id):
		d.field.Warnf("document %d has the name of Paddock's own %s %s, and replaces it whole; use chartValues, or another name", d.number, d.id.kind, d.id.name)
	// Rancher writes one for each key, in a file of its own (rancher/rancher, pkg/capr/planner/config.go, addChartConfigs).
	case d.id == helmID("HelmChartConfig", d.id.name) && hasValues && strings.HasPrefix(d.id.name, "rke2-"):
		refuse("document %d is the HelmChartConfig that Rancher also writes for chartValues.%s, and whichever is applied last wins; keep all the chart's values in chartValues", d.number, d.id.name)
	case d.id == helmID("HelmChart", d.id.name) && c.rke2Installs(d.id.name):
		refuse("document %d is the HelmChart %s, which RKE2 also writes, and whichever is applied last wins; use chartValues, or add the chart to rke2Config.disable", d.number, d.id.name)
	case d.id == objectID{"storage.k8s.io", "StorageClass", "", storageClass}:
		if classes, given := c.ebsValues()["storageClasses"]; !given || classes != nil {
			d.field.Warnf("document %d is the StorageClass %s, which the EBS driver's chart creates too, and Helm installs no chart over another's object; choose another name", d.number, storageClass)
		}
	}
}

// checkContent reports what the API server would refuse.
func (c Cluster) checkContent(d document) {
	refuse, apiVersion := d.field.RefuseUnless(c.MayPredateChecks), stringAt(d.body, "apiVersion")
	if successor := cmp.Or(removedKinds[apiVersion+" "+d.id.kind], removedAPIs[apiVersion]); successor != "" {
		refuse("document %d has the apiVersion %s, in which Kubernetes no longer serves its kind; use %s", d.number, apiVersion, successor)
	} else if served := usualKinds[d.id.kind]; served != "" && apiVersion != served && !strings.Contains(d.id.group, ".") { // A CRD's group has a dot.
		refuse("document %d has an apiVersion in which Kubernetes serves no %s; use %s", d.number, d.id.kind, served)
	}
	c.checkShape(d)
	const notString = "document %d has a number or a boolean in %s, where Kubernetes takes only strings; put it in quotes"
	for _, path := range []string{"metadata.labels", "metadata.annotations", "spec.template.metadata.labels", "spec.template.metadata.annotations"} {
		if hasEntry(d.body, path, isBare) {
			d.field.Warnf(notString, d.number, path)
		}
	}
	if !slices.Contains([]string{"", "apps", "batch"}, d.id.group) {
		return
	}
	if usualKinds[d.id.kind] == apiVersion && !namePattern.MatchString(d.id.name) {
		refuse("document %d has a name that Kubernetes does not take; use lower-case letters, digits, hyphens and dots", d.number)
	}
	for _, path := range []string{"data", "stringData"} {
		if hasEntry(d.body, path, isBare) {
			refuse(notString, d.number, path)
		}
	}
	if d.id.kind == "Secret" && hasEntry(d.body, "data", isNotBase64) {
		refuse("document %d is a Secret whose data is not in base64; encode it, or use stringData", d.number)
	}
	for _, pod := range []string{"spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"} {
		for _, container := range slices.Concat(listAt(d.body, pod+".containers"), listAt(d.body, pod+".initContainers")) {
			if slices.ContainsFunc(listAt(container, "env"), func(variable any) bool { return isBare(lookup(variable, "value")) }) {
				refuse(notString, d.number, "a container's env")
			}
		}
	}
}

// checkHelmObject follows k3s-io/helm-controller, which gives a HelmChart the HelmChartConfig of its name and namespace.
func (c Cluster) checkHelmObject(d document, documents []document) {
	if content := lookup(d.body, "spec.valuesContent"); content != nil {
		if text, isString := content.(string); !isString || yaml.Unmarshal([]byte(text), &object{}) != nil {
			d.field.RefuseUnless(c.MayPredateChecks)("document %d has a valuesContent that is not a string with a YAML object in it; write the values as a block, after valuesContent: |", d.number)
		}
	}
	if isBare(lookup(d.body, "spec.version")) {
		d.field.RefuseUnless(c.MayPredateChecks)("document %d has a number as its spec.version, where a HelmChart takes only a string; put it in quotes", d.number)
	}
	if d.id.kind != "HelmChartConfig" {
		return
	}
	if spec, _ := lookup(d.body, "spec").(object); len(spec) > 0 && !slices.ContainsFunc([]string{"valuesContent", "values", "valuesSecrets", "failurePolicy"}, func(key string) bool { return spec[key] != nil }) {
		d.field.Warnf("document %d is a HelmChartConfig without values; put them into spec.valuesContent", d.number)
	}
	if d.id.namespace == systemNamespace && c.rke2Installs("rke2-"+d.id.name) && !slices.ContainsFunc(documents, func(other document) bool { return other.id == helmID("HelmChart", d.id.name) }) {
		d.field.Warnf("document %d is a HelmChartConfig that does nothing, since no chart has its name; name it rke2-%s", d.number, d.id.name)
	}
	isSystemChart := c.rke2Installs(d.id.name) || c.isOwn(helmID("HelmChart", d.id.name))
	if isSystemChart && d.id.namespace != systemNamespace {
		d.field.Warnf("document %d does nothing, since a HelmChartConfig must be in the namespace of its HelmChart; set metadata.namespace to %s", d.number, systemNamespace)
	} else if problem, remedy := c.whyUnused(d.id.name, documents); problem != "" && d.id.namespace == systemNamespace {
		d.field.Warnf("document %d is a HelmChartConfig that does nothing, since %s; %s", d.number, problem, remedy)
	}
}

func hasEntry(body any, path string, matches func(any) bool) bool {
	entries, _ := lookup(body, path).(object)
	for _, entry := range entries {
		if matches(entry) {
			return true
		}
	}
	return false
}

func isNotBase64(value any) bool {
	text, _ := value.(string)
	_, err := base64.StdEncoding.DecodeString(text)
	return err != nil
}
