package servers

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
)

// DeclareRollout declares the ASGs so that they are replaced one at a time, each only while all before it are healthy.
// Whatever needs the servers to run depends on the returned resources.
func (s *Set) DeclareRollout(spec BootSpec) []pulumi.Resource {
	order := s.replacementOrder()
	revisions := pulumi.StringMap{}
	var asgs []pulumi.Resource
	replaceAllAtOnce := false
	for i, server := range order {
		userData := s.computeRevisionAndUserData(server, spec)
		willBeReplaced := server.revision.ApplyT(func(revision string) bool {
			return !slices.Contains(s.healthBeforeRun.asgNames, s.asgName(server, revision))
		}).(pulumi.BoolOutput)
		if i == 0 && s.allServersUnhealthy() {
			// No server gets healthy without a quorum, so a corrected config must reach all of them. A plain retry still stops.
			replaceAllAtOnce = component.Await(s.site.Builder, willBeReplaced, "") == "true"
		}
		mustBeHealthy := order[:i]
		if replaceAllAtOnce {
			mustBeHealthy = nil
		}
		s.declareASG(server, userData, s.healthGate(mustBeHealthy, willBeReplaced, server)...)
		server.healthy = s.lookUpHealthAfterASG(server)
		revisions[server.name], asgs = server.revision, append(asgs, server.asg)
	}
	s.saveStateOnceHealthy(s.startedStateKey(), s.lastStarted, pulumi.StringMap{}, order[:1])
	finished := s.saveStateOnceHealthy(s.finishedStateKey(), s.lastFinished, revisions, order)
	s.declareAlarms(finished)
	return append(asgs, finished)
}

// replacementOrder puts unhealthy servers first, since replacing a healthy one beside them would lose the quorum. A
// restore goes by name: the first server restores the snapshot, and stops the others on purpose.
func (s *Set) replacementOrder() []*server {
	order := slices.Clone(s.servers)
	if !s.isRestorePending() {
		slices.SortStableFunc(order, func(a, b *server) int {
			return cmp.Compare(s.healthBeforeRun.of(a.name), s.healthBeforeRun.of(b.name))
		})
	}
	return order
}

func (s *Set) isRestorePending() bool {
	return s.spec.Restore != "" && s.spec.Restore != s.healthBeforeRun.lastRestore
}

func (s *Set) allServersUnhealthy() bool {
	return !s.isRestorePending() && !slices.ContainsFunc(s.servers, func(server *server) bool { return s.healthBeforeRun.of(server.name) != unhealthy })
}

// healthGate returns the options that make a resource wait for other servers' ASGs. The run fails if one of those
// servers is unhealthy and the resource will change. A preview never fails, and neither does a run that changes nothing
// behind the unhealthy server, so that server can always be repaired. The owner is the resource's server, or nil.
func (s *Set) healthGate(mustBeHealthy []*server, willChange pulumi.BoolOutput, owner *server) []pulumi.ResourceOption {
	inputs, asgs := pulumi.BoolArray{willChange}, make([]pulumi.Resource, len(mustBeHealthy))
	for i, server := range mustBeHealthy {
		inputs, asgs[i] = append(inputs, server.healthy), server.asg
	}
	passed := inputs.ToBoolArrayOutput().ApplyT(func(values []bool) ([]pulumi.Resource, error) {
		changes, isHealthy := values[0], values[1:]
		if changes && owner != nil {
			if err := s.checkMayReplace(owner); err != nil {
				return nil, err
			}
		}
		if s.site.Builder.Ctx.DryRun() || !changes {
			return nil, nil
		}
		if i := slices.Index(isHealthy, false); i >= 0 {
			return nil, fmt.Errorf("%s is not healthy, so the change stops here and leaves the other servers alone; %s",
				mustBeHealthy[i].name, s.troubleshootingHint(mustBeHealthy[i]))
		}
		if owner == nil {
			return nil, nil
		}
		return nil, s.beforeReplacing(owner)
	}).(pulumi.ResourceArrayOutput)
	return []pulumi.ResourceOption{pulumi.DependsOn(asgs), pulumi.DependsOnInputs(passed)}
}

// beforeReplacing stops the run if the server's instance could be terminated but not launched again.
func (s *Set) beforeReplacing(server *server) error {
	if ami := s.Launch.Image; ami.Deregistered {
		return fmt.Errorf("%s keeps its machine, since no new one could start from %s; give another image.id", server.name, ami.ID)
	}
	// If the wait for the instance times out, the provider's error does not say where to look.
	return s.site.Builder.Ctx.Log.Info(fmt.Sprintf("starting a machine for %s; if it does not get healthy, %s", server.name, s.troubleshootingHint(server)), nil)
}
