package rancher

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// template is what a pool's Machines are created from. Only the fingerprint decides whether a Machine is outdated: the
// config's name, the credential, labels and taints do not (rancher v2.14.3, provisioningcluster/template.go,
// createMachineTemplateHash).
type template struct {
	config      machineConfig
	fingerprint string // the config's fields, as JSON
	credential  string
}

type pool struct {
	poolSpec
	template
}

type node struct {
	Node
	template
	// driverState is what the driver stored at the launch, and needs for the removal.
	driverState json.RawMessage
	// unhealthy is set once the node has been dead for longer than any timeout.
	unhealthy bool
	created   time.Time
	// waitsFor is what the planner waits for on a node that has not joined.
	waitsFor string
}

// amount is a count or a percentage.
type amount string

// UnmarshalJSON takes a number or a string.
func (a *amount) UnmarshalJSON(text []byte) error {
	*a = amount(strings.Trim(string(text), `"`))
	_, err := strconv.Atoi(strings.TrimSuffix(string(*a), "%"))
	return err
}

// of returns the count for a pool's size. A percentage is rounded down, after the bias is added to it.
func (a amount) of(size, bias int) int {
	digits, percent := strings.CutSuffix(string(a), "%")
	number, _ := strconv.Atoi(digits)
	if percent {
		return (number*size + bias) / 100
	}
	return number
}

// readPools refuses what machineDeployments does (rancher v2.14.3, provisioningcluster/template.go). That also puts a
// pool's name into its MachineDeployment's, which Kubernetes wants to be a DNS subdomain.
func (r *Rancher) readPools(c *cluster) ([]pool, error) {
	var pools []pool
	for _, spec := range c.spec.RKEConfig.MachinePools {
		switch {
		case !spec.EtcdRole && !spec.ControlPlaneRole && !spec.WorkerRole:
			return nil, fmt.Errorf("pool %s has no role", spec.Name)
		case !objectName.MatchString(spec.Name):
			return nil, fmt.Errorf("pool %s makes an invalid name for its MachineDeployment", spec.Name)
		case slices.ContainsFunc(pools, func(p pool) bool { return p.Name == spec.Name }):
			return nil, fmt.Errorf("duplicate pool name %s", spec.Name)
		}
		wanted, err := r.readTemplate(c, spec)
		if err != nil {
			return nil, fmt.Errorf("pool %s: %w", spec.Name, err)
		}
		pools = append(pools, pool{spec, wanted})
	}
	return pools, nil
}

// readTemplate follows toMachineTemplate and takeOwnership in the same file.
func (r *Rancher) readTemplate(c *cluster, spec poolSpec) (template, error) {
	t := template{credential: cmp.Or(spec.CloudCredentialSecretName, c.spec.CloudCredentialSecretName)}
	config := r.objects[objectKey{configType, spec.MachineConfigRef.Name}]
	switch {
	case config == nil || spec.MachineConfigRef.Kind != "Amazonec2Config":
		return t, fmt.Errorf("%s %q not found", spec.MachineConfigRef.Kind, spec.MachineConfigRef.Name)
	case config.owner == "":
		config.owner = c.name
		config.version++
	case config.owner != c.name:
		return t, fmt.Errorf("%s is already owned by cluster %s", config.name, config.owner)
	}
	if t.credential != "" && r.credentials[t.credential] == nil {
		return t, fmt.Errorf("cloud credential %q not found", t.credential)
	}
	content := maps.Clone(config.content)
	for _, key := range []string{"id", "links", "actions", "metadata"} {
		delete(content, key)
	}
	text, err := json.Marshal(content)
	t.fingerprint = string(text)
	return t, cmp.Or(err, config.as(&t.config))
}

// converge drops the pools that are gone, and then scales and rolls all others side by side. Rancher applies one
// MachineDeployment for each pool at once, and prunes the rest (rancher v2.14.3, provisioningcluster/controller.go).
func (r *Rancher) converge(c *cluster, pools []pool) error {
	gone := func(name string) bool {
		return !slices.ContainsFunc(pools, func(p pool) bool { return p.Name == name })
	}
	maps.DeleteFunc(c.templates, func(name string, _ template) bool { return gone(name) })
	if err := r.removeNodes(c, func(n *node) bool { return gone(n.Pool) }); err != nil {
		return err
	}
	if err := r.remediate(c); err != nil {
		return err
	}
	for _, p := range pools {
		if !p.Paused {
			c.templates[p.Name] = p.template
		}
	}
	for changed := true; changed; {
		changed = false
		for _, step := range []func(*cluster, pool) (bool, error){r.grow, r.shrink} {
			for _, p := range pools {
				acted, err := step(c, p)
				if err != nil {
					return fmt.Errorf("pool %s: %w", p.Name, err)
				}
				changed = changed || acted
			}
		}
	}
	return nil
}

// members returns a pool's nodes, oldest first.
func (c *cluster) members(name string) (outdated, current []*node) {
	for _, n := range c.nodes {
		switch {
		case n.Pool != name:
		case n.fingerprint == c.templates[name].fingerprint:
			current = append(current, n)
		default:
			outdated = append(outdated, n)
		}
	}
	return outdated, current
}

// pace returns a rolling pool's maxSurge and maxUnavailable as node counts (cluster-api v1.12.2,
// internal/controllers/machinedeployment/mdutil/util.go, ResolveFenceposts).
func (p pool) pace() (surge, unavailable int) {
	surge, unavailable = cmp.Or(p.RollingUpdate.MaxSurge, "1").of(p.Quantity, 99), p.RollingUpdate.MaxUnavailable.of(p.Quantity, 0)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return surge, unavailable
}

// grow launches the nodes that a pool may have now. A pool that has always been paused has no template to grow from,
// as a paused MachineDeployment only scales the sets that it has (cluster-api v1.12.2, machinedeployment_sync.go).
func (r *Rancher) grow(c *cluster, p pool) (bool, error) {
	from, rolled := c.templates[p.Name]
	if !rolled {
		return false, nil
	}
	outdated, current := c.members(p.Name)
	surge, _ := p.pace()
	missing := p.Quantity - len(current) - max(len(outdated)-surge, 0)
	for range missing {
		if err := r.addNode(c, p.poolSpec, from); err != nil {
			return false, err
		}
	}
	return missing > 0, nil
}

// shrink removes the oldest nodes that a pool can spare now. Rancher sets that order (provisioningcluster/template.go).
func (r *Rancher) shrink(c *cluster, p pool) (bool, error) {
	outdated, current := c.members(p.Name)
	_, unavailable := p.pace()
	spare := max(len(outdated)+len(current)-p.Quantity+min(unavailable, len(outdated)), 0)
	if len(outdated) > 0 {
		spare = min(spare, len(outdated))
	}
	leaving := append(outdated, current...)[:spare]
	return spare > 0, r.removeNodes(c, func(n *node) bool { return slices.Contains(leaving, n) })
}

func (r *Rancher) addNode(c *cluster, p poolSpec, from template) error {
	name := c.name + "-" + p.Name + "-" + randomText(5) + "-" + randomText(5)
	if len(name) > 63 { // Rancher ends it with a digest (rancher v2.14.3, machineprovision/args.go, getInstanceName).
		name = name[:57] + "-" + randomText(5)
	}
	n := &node{template: from, created: time.Now(), Node: Node{
		Cluster: c.name, Pool: p.Name, Name: name,
		Etcd: p.EtcdRole, ControlPlane: p.ControlPlaneRole, Worker: p.WorkerRole,
	}}
	if err := r.createMachine(c, n); err != nil {
		return fmt.Errorf("creating %s: %w", n.Name, err)
	}
	c.nodes = append(c.nodes, n)
	r.events = append(r.events, Event{Kind: Launched, Node: n.Node})
	return nil
}

func (r *Rancher) removeNodes(c *cluster, match func(*node) bool) error {
	for _, n := range slices.Clone(c.nodes) {
		if !match(n) {
			continue
		}
		if err := r.removeMachine(n); err != nil {
			return fmt.Errorf("deleting %s: %w", n.Name, err)
		}
		c.nodes = slices.DeleteFunc(c.nodes, func(other *node) bool { return other == n })
		c.lostEtcd = c.lostEtcd || n.Etcd && !c.has(isEtcd)
		r.events = append(r.events, Event{Kind: Terminated, Node: n.Node})
	}
	return nil
}
