package naming

import "strings"

// Environment is the length limit of an environment's name.
const Environment = 40

// LinkedEnvironment returns the default name of a stack that joins a hub from a VPC of its own. It is a stored format.
func LinkedEnvironment(hub, stack string) string {
	name := hub + "-" + stack
	if readable := strings.Trim(invalidCharacters.ReplaceAllString(strings.ToLower(name), "-"), "-"); readable != name {
		return shorten(Environment, readable, Digest(name))
	}
	return Fit(Environment, name)
}
