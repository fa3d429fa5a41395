package target

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/spf13/cobra"
)

// RegisterWithHub is [Flags.Register] for a command that calls [Flags.ResolveHub].
func (f *Flags) RegisterWithHub(command *cobra.Command) {
	f.Register(command)
	flags := command.Flags()
	flags.StringVar(&f.hubProfile, "hub-profile", "", "for a stack in another account than the hub: an AWS `profile` for the hub's (default: $PADDOCK_HUB_PROFILE)")
	flags.StringVar(&f.hubRole, "hub-role", "", "for a stack in another account than the hub: the `ARN` of a role to assume in the hub's (default: $PADDOCK_HUB_ROLE)")
}

// ResolveHub is [Flags.Resolve] for the hub and its bastion. The two differ only for a linked stack.
func (f *Flags) ResolveHub(ctx context.Context) (Target, error) {
	target, stack, ref, err := f.identify(ctx)
	switch {
	case err != nil:
	case f.environment != "": // There is no ref to check the account against.
		target.AWS, err = loadAWSConfig(ctx, cmp.Or(f.region, stack.region), f.hubLogins(stack)[0])
	case target.Linked && ref.BastionGroupID != "":
		target.AWS, err = f.loadHubConfig(ctx, stack, ref)
	default: // Without a bastion, nothing is needed from the hub's account.
		target.AWS, err = loadAWSConfig(ctx, cmp.Or(f.region, stack.region), stack)
	}
	return target, err
}

// hubLogins returns the profiles and roles to try in the hub's account, in order.
func (f *Flags) hubLogins(stack stackSettings) []stackSettings {
	profile, role := cmp.Or(f.hubProfile, os.Getenv("PADDOCK_HUB_PROFILE")), cmp.Or(f.hubRole, os.Getenv("PADDOCK_HUB_ROLE"))
	if profile != "" || role != "" {
		return []stackSettings{{profile: cmp.Or(profile, stack.profile), role: role}}
	}
	if stack.role == "" {
		return []stackSettings{stack}
	}
	// Whoever assumes the stack's role is often logged in to the hub's account.
	return []stackSettings{stack, {profile: stack.profile}}
}

// loadHubConfig checks the account, since in any other the hub would seem to have no bastion yet.
func (f *Flags) loadHubConfig(ctx context.Context, stack stackSettings, ref hubRef) (aws.Config, error) {
	var others []string
	for _, login := range f.hubLogins(stack) {
		account, err := loadAWSConfig(ctx, ref.Region, login)
		if err != nil {
			return account, fmt.Errorf("looking for the bastion of the stack %s: %w", stack.from, err)
		}
		caller, err := sts.NewFromConfig(account).GetCallerIdentity(ctx, nil)
		if err != nil {
			return account, fmt.Errorf("looking for the bastion of the stack %s: check that your AWS credentials are valid (%w)", stack.from, err)
		}
		if aws.ToString(caller.Account) == ref.Account {
			return account, nil
		}
		others = append(others, aws.ToString(caller.Account))
	}
	return aws.Config{}, fmt.Errorf("the bastion of the stack %s is in the account %s, and your credentials are for %s; "+
		"give --hub-role or --hub-profile for that account, as docs/accounts.md shows", stack.from, ref.Account, strings.Join(slices.Compact(others), " and "))
}
