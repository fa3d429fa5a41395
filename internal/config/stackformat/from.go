package stackformat

// FromKeys returns the keys of a stack whose clusters run in the VPC of the stack that from names.
func FromKeys() []string { return []string{"from", "clusters", "hardening", "alerts"} }

// LinkedKeys returns the keys of a stack that has both from and network, and so reaches the hub by PrivateLink.
func LinkedKeys() []string {
	return append(FromKeys(), "network", "name", "domain", "dns", "tags", "protect", "rancherCidrs", "kmsKeyArn", "iam", "image", "proxy", "mirrors")
}
