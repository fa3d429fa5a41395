package overview

import (
	"encoding/json"
	"strings"

	"github.com/paddock/paddock/internal/names/params"
)

// sessionLinks returns the way in through Session Manager, which no security group rule shows. It reads what the paddock command reads.
func (r reader) sessionLinks() []Link {
	var links []Link
	for _, parameter := range r.plan.OfType("aws:ssm/parameter:Parameter") {
		var bastion params.Bastion
		if !strings.HasSuffix(input(parameter, "name"), "/access/bastion") ||
			json.Unmarshal([]byte(input(parameter, "insecureValue")), &bastion) != nil || !bastion.UsesSSM() || r.byID[bastion.Address] == nil {
			continue
		}
		const service = "Session Manager"
		links = append(links, Link{
			From:  Peer{ID: service, Name: service, Kind: SessionManagerPeer},
			To:    r.peers()(r.byID[bastion.Address].Inputs.Get("vpcSecurityGroupIds").Texts()[0]),
			Ports: []string{"22"}, Reasons: []string{"SSH for those whom IAM allows, with no inbound rule"},
		})
	}
	return links
}
