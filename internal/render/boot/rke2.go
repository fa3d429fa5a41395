package boot

// HubSnapshotSchedule is the cron schedule of the hub's etcd snapshots, unless hub.rke2Config has another.
const HubSnapshotSchedule = "0 */6 * * *"

// RKE2Inputs are the facts from which the hub's RKE2 settings follow.
type RKE2Inputs struct {
	Region    string
	DNSSuffix string
	// Bucket takes etcd's snapshots.
	Bucket      string
	PodCIDR     string
	ServiceCIDR string
	// Names go into the Kubernetes API's certificate. None may depend on the number of servers.
	Names []string
}

// RKE2Settings returns the hub's own RKE2 settings. Each value is a string, a bool, an int or a []string.
func RKE2Settings(in RKE2Inputs) map[string]any {
	return map[string]any{
		"tls-san":            append([]string{}, in.Names...),
		"cluster-cidr":       in.PodCIDR,
		"service-cidr":       in.ServiceCIDR,
		"cni":                "canal",
		"ingress-controller": "traefik",
		"secrets-encryption": true,
		"etcd-s3":            true,
		"etcd-s3-endpoint":   "s3." + in.Region + "." + in.DNSSuffix,
		"etcd-s3-region":     in.Region,
		"etcd-s3-bucket":     in.Bucket,
		"etcd-s3-folder":     string(Hub),

		"etcd-snapshot-schedule-cron": HubSnapshotSchedule,
		"etcd-s3-retention":           84, // a week of three servers' snapshots
	}
}

// ReservedRKE2Keys returns the settings that a user may not give for the hub: groups of keys, each with its
// "problem; remedy". Of the other keys of [RKE2Settings], a user's list adds to ours and a single value replaces ours.
func ReservedRKE2Keys() map[string]string {
	return map[string]string{
		"cluster-cidr": "is set by Paddock; use podCidr",
		"service-cidr": "is set by Paddock; use serviceCidr",

		`cni ingress-controller secrets-encryption server token node-name node-ip selinux
		etcd-s3 etcd-s3-endpoint etcd-s3-region etcd-s3-bucket etcd-s3-folder`: "is set by Paddock; remove it",

		`token-file with-node-id node-name-from-cloud-provider-metadata config data-dir write-kubeconfig bind-address
		advertise-address`: "changes a name, path or address that the servers' boot program relies on; remove it",

		`datastore-endpoint disable-etcd disable-apiserver disable-controller-manager disable-scheduler cloud-provider-name
		disable-cloud-controller`: "switches off a component that every hub server must run; remove it",

		"etcd-s3-config-secret etcd-s3-insecure etcd-s3-skip-ssl-verify": "changes how snapshots reach Paddock's bucket; remove it",

		"agent-token etcd-s3-access-key etcd-s3-secret-key etcd-s3-session-token": "would put a secret into user data; remove it, since the servers use their IAM role and Paddock's token",

		"cluster-reset cluster-reset-restore-path": "would reset etcd at every start; use restore",

		"private-registry": "would hide the registries file that Paddock writes; use mirrors.registries",
		"profile":          "needs an etcd user, kernel settings and a pod security exemption for Rancher, which only the key hardening sets up; remove it, and on a new hub use hardening: cis instead",
	}
}
