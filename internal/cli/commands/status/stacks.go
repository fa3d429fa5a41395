package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/status"
	"github.com/paddock/paddock/internal/cli/status/collect"
)

// pulumiTimeout is for reading the stacks. Pulumi loads the whole state to print an output.
const pulumiTimeout = time.Minute

var errNoOutputs = errors.New("the stack has no outputs yet")

// outputs are those of a stack that say where to look.
type outputs struct {
	RancherURL, Token, CACertificate, BackupBucket, VaultAddress string
	// HubRole and VaultRole exist only if the stack runs Rancher and Vault.
	HubRole, VaultRole *struct{}
	Clusters           map[string]struct{}
	Ref                struct {
		Settings struct{ Name string }
		Rancher  struct{ CACerts string }
	}
}

// readStacks fills in the sources from the stack, and from the hub's if that is another. It returns what it could not read.
func readStacks(ctx context.Context, flags *target.Flags, environment target.Target, sources *collect.Sources) (faults []status.Fault) {
	ctx, cancel := context.WithTimeout(ctx, pulumiTimeout)
	defer cancel()
	unchecked := func(subject string, err error) {
		remedy := "Run this in the environment's Pulumi project, with access to its state and its secrets."
		if errors.Is(err, errNoOutputs) {
			remedy = "Let the first `pulumi up` finish. A program of your own must call Export."
		}
		faults = append(faults, status.Fault{Subject: subject, Problem: err.Error(), Remedy: remedy, Unchecked: true})
	}

	hubStack := flags.HubStack(ctx)
	if hubStack == nil {
		hubStack = flags
	}
	hub, err := readOutputs(ctx, hubStack)
	if name := hub.Ref.Settings.Name; err == nil && !environment.Linked && name != environment.Name {
		hub, err = outputs{}, fmt.Errorf("the stack is that of the environment %s", name)
	}
	if errors.Is(err, errNoOutputs) {
		hub = rancherInState(ctx, hubStack)
	}
	if err != nil && hub.Token != "" {
		unchecked("snapshots and Vault's certificate", err)
	} else if err != nil {
		unchecked("Rancher, snapshots and certificates", err)
	}
	sources.RancherURL, sources.Token, sources.RancherCACerts, sources.CACerts = hub.RancherURL, hub.Token, hub.Ref.Rancher.CACerts, hub.CACertificate

	own := hub
	if environment.Linked {
		if own, err = readOutputs(ctx, flags); err != nil {
			unchecked("snapshots", err)
		}
	}
	sources.Bucket, sources.Clusters, sources.OwnsRancher = own.BackupBucket, slices.Collect(maps.Keys(own.Clusters)), own.HubRole != nil
	if own.VaultRole != nil {
		sources.VaultURL = own.VaultAddress
	}
	return faults
}

func readOutputs(ctx context.Context, stack *target.Flags) (read outputs, err error) {
	encoded, err := stack.Outputs(ctx)
	if err != nil {
		return outputs{}, err
	}
	if json.Unmarshal(encoded, &read) != nil || read.Ref.Settings.Name == "" || read.RancherURL == "" {
		return outputs{}, errNoOutputs
	}
	return read, nil
}

// rancherInState takes Rancher's address and token from the provider that Paddock declared. A stack has no outputs while its first
// run waits for a cluster, which is when a node most often does not come up. It returns nothing unless there is just one such provider.
func rancherInState(ctx context.Context, stack *target.Flags) (found outputs) {
	export, err := stack.ExportWithSecrets(ctx)
	if err != nil {
		return outputs{}
	}
	var state struct {
		Deployment struct {
			Resources []struct {
				URN    string
				Inputs json.RawMessage
			}
		}
	}
	if json.Unmarshal(export, &state) != nil {
		return outputs{}
	}
	for _, resource := range state.Deployment.Resources {
		var inputs struct{ APIURL, TokenKey, CACerts stateString }
		if !strings.Contains(resource.URN, "paddock:hub:Hub$pulumi:providers:rancher2::") || !strings.HasSuffix(resource.URN, ".rancher") ||
			json.Unmarshal(resource.Inputs, &inputs) != nil {
			continue
		}
		if found.Token != "" {
			return outputs{}
		}
		found = outputs{RancherURL: string(inputs.APIURL), Token: string(inputs.TokenKey), CACertificate: string(inputs.CACerts)}
		found.Ref.Rancher.CACerts = found.CACertificate
	}
	return found
}

// stateString is a string in an export, which may be a secret: an object with the string's JSON as its plaintext.
type stateString string

// UnmarshalJSON takes both forms.
func (s *stateString) UnmarshalJSON(text []byte) error {
	var secret struct{ Plaintext string }
	if json.Unmarshal(text, &secret) == nil && secret.Plaintext != "" {
		text = []byte(secret.Plaintext)
	}
	return json.Unmarshal(text, (*string)(s))
}
