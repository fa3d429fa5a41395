package rancher

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"strconv"
)

// The root of the newer API, which serves Kubernetes objects, and the types that the stand-in has there.
const (
	steve       = "/k8s/clusters/local/v1"
	clusterType = "provisioning.cattle.io.cluster"
	configType  = "rke-machine-config.cattle.io.amazonec2config"
	secretType  = "secret"
)

// workspace is the namespace of clusters. The stand-in has one more, for Secrets, and tells objects apart by their names alone.
const workspace = "fleet-default"

var objectName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

type objectKey struct{ typ, name string }

// object is a Kubernetes object, kept as it was sent.
type object struct {
	objectKey
	content map[string]json.RawMessage
	meta    metadata
	version int
	uid     string
	// owner is the cluster that owns a machine config.
	owner string
}

type metadata struct {
	Name            string            `json:"name"`
	GenerateName    string            `json:"generateName,omitempty"`
	Namespace       string            `json:"namespace"`
	ResourceVersion string            `json:"resourceVersion"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`

	CreationTimestamp string `json:"creationTimestamp,omitempty"`
}

// as decodes the object's content.
func (o *object) as(into any) error {
	text, err := json.Marshal(o.content)
	if err != nil {
		return err
	}
	return call{body: text}.decode(into)
}

func (r *Rancher) routeObjects() {
	for _, typ := range []string{clusterType, configType, secretType} {
		collection := steve + "/" + typ + "s"
		r.route("POST "+collection, func(c call) (any, error) { return r.createObject(c, typ) })
		for method, handle := range map[string]func(call, *object) (any, error){"GET": r.readObject, "PUT": r.updateObject, "DELETE": r.deleteObject} {
			r.route(method+" "+collection+"/{namespace}/{name}", func(c call) (any, error) {
				if o := r.objects[objectKey{typ, c.PathValue("name")}]; o != nil && o.meta.Namespace == c.PathValue("namespace") {
					return handle(c, o)
				}
				return nil, notFound(c)
			})
		}
	}
}

// decodeObject names and checks an object as Kubernetes does (k8s.io/apiserver, pkg/storage/names and pkg/registry/rest).
func decodeObject(c call, typ string) (*object, error) {
	var head struct{ Metadata metadata }
	o := &object{}
	if err := cmp.Or(c.decode(&head), c.decode(&o.content)); err != nil {
		return nil, err
	}
	o.meta = head.Metadata
	if o.meta.Name == "" && o.meta.GenerateName != "" {
		o.meta.Name = o.meta.GenerateName[:min(len(o.meta.GenerateName), 58)] + randomText(5)
	}
	o.objectKey = objectKey{typ, o.meta.Name}
	if o.meta.Namespace != workspace && (typ != secretType || o.meta.Namespace != localWorkspace) {
		return nil, refuse(http.StatusNotFound, "namespaces %q not found", o.meta.Namespace)
	}
	if !objectName.MatchString(o.name) || len(o.name) > 253 {
		return nil, refuse(http.StatusUnprocessableEntity, "metadata.name: %q is not a lowercase RFC 1123 subdomain", o.name)
	}
	return o, nil
}

func (r *Rancher) createObject(c call, typ string) (any, error) {
	o, err := decodeObject(c, typ)
	if err != nil {
		return nil, err
	}
	if r.objects[o.objectKey] != nil {
		return nil, refuse(http.StatusConflict, "%s %q already exists", typ, o.name)
	}
	o.uid = randomText(16)
	return r.storeObject(o)
}

// updateObject refuses what Kubernetes does (k8s.io/apiserver, pkg/registry/generic/registry/store.go, Update).
func (r *Rancher) updateObject(c call, old *object) (any, error) {
	o, err := decodeObject(c, old.typ)
	if err != nil {
		return nil, err
	}
	if o.name != old.name {
		return nil, refuse(http.StatusBadRequest, "the name of the object does not match the name in the URL")
	}
	if o.meta.ResourceVersion != strconv.Itoa(old.version) {
		return nil, refuse(http.StatusConflict, "%s %q has been modified; apply your changes to the latest version", o.typ, o.name)
	}
	o.version, o.owner, o.uid = old.version, old.owner, old.uid
	return r.storeObject(o)
}

func (r *Rancher) storeObject(o *object) (any, error) {
	admit := map[string]func(*object) error{clusterType: r.admitCluster, configType: r.admitConfig, secretType: r.admitSecret}[o.typ]
	if err := admit(o); err != nil {
		return nil, err
	}
	o.version++
	r.objects[o.objectKey] = o
	return r.describeObject(o), nil
}

// admitConfig fills in the one default of the driver's that the provider does not send. A change reaches the cluster
// through infraWatch in pkg/controllers/provisioningv2/provisioningcluster/controller.go.
func (r *Rancher) admitConfig(o *object) error {
	if err := o.as(&machineConfig{}); err != nil {
		return err
	}
	if o.content["httpProtocolIpv6"] == nil {
		o.content["httpProtocolIpv6"] = json.RawMessage(`"disabled"`)
	}
	if owner := r.clusters[o.owner]; owner != nil {
		r.reconcileSoon(owner)
	}
	return nil
}

type secret struct {
	Type       string `json:"_type"`
	StringData map[string]string
}

// admitSecret follows ValidateSecret and ValidateSecretUpdate in kubernetes/kubernetes, pkg/apis/core/validation.
func (r *Rancher) admitSecret(o *object) error {
	var given, old secret
	if err := o.as(&given); err != nil {
		return err
	}
	if stored := r.objects[o.objectKey]; stored != nil && stored.as(&old) == nil && old.Type != given.Type {
		return refuse(http.StatusUnprocessableEntity, "type: the field is immutable")
	}
	data := map[string][]byte{}
	for key, value := range given.StringData {
		data[key] = []byte(value)
	}
	if given.Type == basicAuth && data["username"] == nil && data["password"] == nil {
		return refuse(http.StatusUnprocessableEntity, "data[username] or data[password]: required value")
	}
	delete(o.content, "stringData")
	var err error
	o.content["data"], err = json.Marshal(data)
	return err
}

func (r *Rancher) describeObject(o *object) fields {
	described := fields{}
	for key, value := range o.content {
		described[key] = value
	}
	meta := o.meta
	meta.ResourceVersion = strconv.Itoa(o.version)
	described["metadata"] = meta
	if o.typ == clusterType {
		c := r.clusters[o.name]
		described["status"] = fields{"clusterName": c.id, "ready": c.problem == nil && !c.busy(), "conditions": c.conditions()}
	}
	return r.resource(steve, o.typ, o.meta.Namespace+"/"+o.name, described)
}

func (r *Rancher) readObject(c call, o *object) (any, error) {
	if o.typ == clusterType {
		if err := r.await(c.Context(), r.clusters[o.name]); err != nil {
			return nil, err
		}
	}
	if o = r.objects[o.objectKey]; o == nil {
		return nil, notFound(c)
	}
	return r.describeObject(o), nil
}

func (r *Rancher) deleteObject(_ call, o *object) (any, error) {
	described := r.describeObject(o)
	if o.typ != clusterType {
		delete(r.objects, o.objectKey)
		return described, nil
	}
	c := r.clusters[o.name]
	c.deleting, c.deleterWaits = true, true
	r.reconcileSoon(c)
	return described, nil
}

// forget removes a cluster that has no nodes left, and the machine configs that it owns (takeOwnership in
// pkg/controllers/provisioningv2/provisioningcluster/template.go).
func (r *Rancher) forget(c *cluster) {
	delete(r.clusters, c.name)
	delete(r.objects, objectKey{clusterType, c.name})
	maps.DeleteFunc(r.objects, func(_ objectKey, o *object) bool { return o.owner == c.name })
}
