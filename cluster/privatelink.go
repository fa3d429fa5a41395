package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/paddock/paddock/internal/component"
	"github.com/paddock/paddock/internal/component/rancherapi"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/render/egress"
)

func (a Args) viaEndpoint() bool { return a.Connection != nil && a.Connection.ViaEndpoint }

// checkViaEndpoint refuses what PrivateLink does not carry. It carries only connections from the nodes to Rancher.
func (a Args) checkViaEndpoint(root check.Field) {
	const noVault = "Vault checks each login with the cluster's API, which it cannot reach in another VPC"
	if len(a.VaultRoles) > 0 {
		root.Key("vaultRoles").Refuse("cannot work over PrivateLink: "+noVault, "remove them, and give pods their secrets from AWS with podRoles")
	}
	if a.VaultConnection != nil {
		root.Key("vaultConnection").Refuse("cannot work over PrivateLink: "+noVault, "leave it nil")
	}
	if a.Credential.HubRole {
		root.Key("credential", "hubRole").Refusef("launches only the nodes of the hub's own environment, and this cluster joins by PrivateLink; " +
			"remove it, and the cluster gets a key of its own")
	}
	if host := a.Connection.Host(); a.Name+"."+check.NormalizeDomain(a.Connection.Settings.Domain) == host && a.hasBalancer() {
		root.Refusef("would have its DNS names below %s, whose hosted zone holds only Rancher's name; choose another name", host)
	}
}

func (p *plan) planViaEndpoint() {
	if ssh := p.args.SSH; p.args.viaEndpoint() && len(ssh.Keys) > 0 && len(ssh.CIDRs) == 0 {
		p.field.Key("ssh", "keys").Warnf("are of no use through the hub's bastion, which has no path to this VPC; " +
			"list a network that has one in ssh.cidrs, or use Session Manager on the nodes")
	}
	p.checkNameInRancher()
}

// hubEgress is how Rancher itself downloads.
func (p *plan) hubEgress() egress.Config {
	if p.args.viaEndpoint() {
		return egress.Config{Mirror: p.args.Connection.HubMirror}
	}
	return p.egress()
}

// checkNameInRancher refuses a new cluster whose name Rancher has. Where a hub serves several accounts and regions, the state in SSM
// shows only some of its clusters. Rancher refuses a second one too, but only after all else of the cluster has been created.
func (p *plan) checkNameInRancher() {
	type failedKey struct{}
	ctx, connection := p.builder.Ctx, p.args.Connection
	failed, _ := component.PerRun[bool](p.builder, failedKey{})
	sharesRancher := connection.ViaEndpoint || connection.InAnotherStack && connection.EndpointService != nil
	isNew := p.lastStarted.Version == "" && p.lastFinished.Version == ""
	if !sharesRancher || !isNew || *failed || ctx.RunningWithMocks() || !p.field.IsValid() {
		return
	}
	login, err := internals.UnsafeAwaitOutput(ctx.Context(), pulumi.StringArray{connection.Token, connection.CACerts}.ToStringArrayOutput())
	if err != nil || !login.Known { // The hub is in this program, and is not up yet.
		return
	}
	var taken bool
	known := login.Value.([]string)
	client, err := rancherapi.New(connection.URL, known[0], known[1])
	if err == nil {
		taken, err = client.WithoutRetries().HasCluster(ctx.Context(), p.rancherName())
	}
	switch *failed = err != nil; {
	case *failed:
		p.field.Warnf("its name cannot be checked (%v); make sure that Pulumi reaches %s", err, connection.URL)
	case taken && !p.hasNodes(): // With nodes here it is this cluster, and checkMissingState says what to do.
		p.field.Refusef("Rancher has a cluster named %s already, from another stack, account or region; choose another name for this cluster", p.rancherName())
	}
}
