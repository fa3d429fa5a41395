package versions

// Newest returns the versions for a new environment: the last public patch of the newest known Rancher, which is the only line that
// gets public security fixes, and a release of the newest RKE2 that it supports.
func Newest() (rancher, rke2 string) {
	line := rancherLines[len(rancherLines)-1]
	return line.patch(line.lastPublic), kubernetesLines[line.newestKubernetes-kubernetesLines[0].minor].retriesSince
}
