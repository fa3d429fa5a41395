package tunnel

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/internal/render/sshconf"
)

var serverName = regexp.MustCompile(`^(hub|vault)-[a-z0-9-]+$`)

// Machine finds a server by its name, or else a running node by its Name tag or instance ID.
func (d *Directory) Machine(ctx context.Context, name string) (sshconf.Machine, error) {
	if match := serverName.FindStringSubmatch(name); match != nil {
		server, err := d.server(ctx, match[1], name)
		if err != nil || server.Address != "" {
			return server, err
		}
	}
	return d.node(ctx, name)
}

func (d *Directory) server(ctx context.Context, role, name string) (sshconf.Machine, error) {
	address, err := d.read(ctx, d.layout.Peer(role, name))
	if err != nil || address == "" {
		return sshconf.Machine{}, err
	}
	login, err := readJSON[params.Login](ctx, d, d.layout.Login(role))
	if err != nil {
		return sshconf.Machine{}, err
	}
	if login == nil || login.HostKey == "" {
		return sshconf.Machine{}, fmt.Errorf("%s has no host key for %s yet; let `pulumi up` finish", d, name)
	}
	return sshconf.Machine{Name: name, Address: address, Login: *login}, nil
}

// node finds a running node. The result is named by instance ID, because ssh saves the host key under that name and an
// IP address may be reused by another instance.
func (d *Directory) node(ctx context.Context, name string) (sshconf.Machine, error) {
	instances, err := d.runningInstances(ctx, filter("tag:"+tagkey.Environment, d.environment))
	if err != nil {
		return sshconf.Machine{}, err
	}
	var matches []sshconf.Machine
	var known, ids []string
	for _, instance := range instances {
		id, user := aws.ToString(instance.InstanceId), tag(instance, tagkey.SSHUser)
		if user == "" {
			continue
		}
		known = append(known, "\n  "+tag(instance, "Name")+"  "+id)
		if name == id || name == tag(instance, "Name") {
			ids = append(ids, id)
			matches = append(matches, sshconf.Machine{Name: id, Address: aws.ToString(instance.PrivateIpAddress), Login: params.Login{User: user}})
		}
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		slices.Sort(known)
		return sshconf.Machine{}, fmt.Errorf("%s has no host %q; name the bastion, a server such as hub-a, or a running node%s",
			d, name, strings.Join(known, ""))
	default:
		return sshconf.Machine{}, fmt.Errorf("several nodes are named %q; give one of %s", name, strings.Join(ids, ", "))
	}
}

func tag(instance ec2types.Instance, key string) string {
	for _, tag := range instance.Tags {
		if aws.ToString(tag.Key) == key {
			return aws.ToString(tag.Value)
		}
	}
	return ""
}
