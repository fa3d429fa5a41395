package servers

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/resources/balancer"
)

type listener struct {
	nlb  *balancer.Balancer
	port int
}

// declareAlarms counts the service as down without a majority of the servers, which etcd and Raft need.
func (s *Set) declareAlarms(running pulumi.Resource) {
	s.watched.nlb.DeclareAlarms(balancer.Alarms{
		Port: s.watched.port, Targets: s.role() + " servers", Wanted: len(s.servers), Needed: len(s.servers)/2 + 1, Running: running,
	})
}
