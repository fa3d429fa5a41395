// Package purge is the command `paddock purge`.
package purge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/commands/confirm"
	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/cli/inventory"
	"github.com/paddock/paddock/internal/cli/recovery"
)

type purgeCommand struct {
	*cobra.Command
	flags     target.Flags
	cluster   string
	lost      []string
	data, yes bool
}

// Command returns the command.
func Command() *cobra.Command {
	c := &purgeCommand{}
	c.Command = &cobra.Command{
		Use:   "purge [flags]",
		Short: "Delete an environment whose Pulumi state is lost",
		Long: "Lists all that the environment has in AWS, including its nodes, asks, and deletes it. It needs no state.\n" +
			"Run paddock sweep for each cluster first.",
		Example: "  paddock purge --environment dev --region us-east-1 --lost-stack infra/dev",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	c.flags.Register(c.Command)
	c.Flags().BoolVar(&c.data, "data", false, "delete the data volumes, backups, secrets and Vault's KMS key too")
	c.Flags().StringVar(&c.cluster, "cluster", "", "delete only the cluster with this `name`, for a from stack whose state is lost")
	c.Flags().StringSliceVar(&c.lost, "lost-stack", nil, "a `project/stack` other than the selected one whose state is lost too (repeatable)")
	c.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	return c.Command
}

func (c *purgeCommand) run(ctx context.Context) error {
	if from := c.flags.From(ctx); from != "" && c.cluster == "" && !c.flags.IsLinked(ctx) {
		return fmt.Errorf("this stack joins the environment of %s, and a purge would delete all of that; name each of this stack's clusters with --cluster", from)
	}
	environment, err := c.flags.Resolve(ctx)
	if err != nil {
		return err
	}
	account := inventory.New(environment.AWS, environment.Name)
	found, err := account.Find(ctx)
	if err != nil {
		return err
	}
	subject := "environment " + environment.Name
	if c.cluster != "" {
		subject = "cluster " + c.cluster + " of " + environment.Name
		found = slices.DeleteFunc(found, func(item inventory.Item) bool { return item.ClusterID != environment.Name+"-"+c.cluster })
	}
	selected, err := c.checkStateIsLost(ctx, found)
	if err != nil {
		return err
	}
	if err := c.checkOtherStacks(ctx, found); err != nil {
		return err
	}
	if err := checkOwners(found, append(c.lost, selected)); err != nil {
		return err
	}
	if err := checkNoLinkedStacks(ctx, account, found); err != nil {
		return err
	}
	chosen, err := c.list(subject+" in "+environment.AWS.Region, found)
	if err != nil || len(chosen) == 0 {
		return err
	}
	if err := confirm.Ask(c.Command, c.yes, cmp.Or(c.cluster, environment.Name)); err != nil {
		return err
	}
	if err := inventory.Remove(ctx, chosen, func(item inventory.Item) { c.PrintErrln("deleted", inventory.Kind(item.Type), item.ID) }); err != nil {
		return fmt.Errorf("%w; if it is in use, run paddock sweep for each cluster, or delete what else uses it, and purge again", err)
	}
	return nil
}

// checkStateIsLost keeps a purge from going around the selected stack's protection. It returns that stack's name, or ""
// if no state could be read.
func (c *purgeCommand) checkStateIsLost(ctx context.Context, found []inventory.Item) (string, error) {
	export, err := c.flags.RunPulumi(ctx, nil, "stack", "export")
	if err != nil {
		c.PrintErrln("warning: no stack's state could be read, so make sure that no stack manages this environment")
		return "", nil //nolint:nilerr // No stack at all is what a purge is for.
	}
	if err := checkHasNone(export, found, "the stack's state", "run pulumi destroy, and purge only what that leaves"); err != nil {
		return "", err
	}
	return c.flags.ProjectAndStack(ctx), nil
}

// checkOtherStacks is for a stack that was renamed. Its claims keep its first name, which a new and empty stack may have now.
func (c *purgeCommand) checkOtherStacks(ctx context.Context, found []inventory.Item) error {
	// An ID that is only a name, such as a role's, is the same for a stack in another account.
	found = slices.DeleteFunc(slices.Clone(found), func(item inventory.Item) bool { return item.ID == item.Name })
	others, _ := c.flags.OtherStacks(ctx) // without a project, checkStateIsLost has warned
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if export, err := others[name].RunPulumi(ctx, nil, "stack", "export"); err != nil {
			c.PrintErrln("warning: the state of the stack " + name + " cannot be read, so make sure that it does not manage this environment")
		} else if err := checkHasNone(export, found, "the state of the stack "+name, "its state is not lost, so run pulumi destroy there"); err != nil {
			return err
		}
	}
	return nil
}

func checkHasNone(export []byte, found []inventory.Item, whose, remedy string) error {
	state, err := recovery.ParseState(export)
	if err != nil {
		return err
	}
	for _, item := range found {
		// A parameter's ID is the same in another account or region.
		if item.Type != inventory.ParameterType && state.Manages(item.Type, item.ID) {
			return fmt.Errorf("%s still has %s %s; %s", whose, inventory.Kind(item.Type), item.ID, remedy)
		}
	}
	return nil
}

// checkOwners refuses to delete what belongs to a stack that may still have its state, such as a from stack.
func checkOwners(found []inventory.Item, lost []string) error {
	var errs []error
	for _, item := range found {
		if item.Owner != "" && !slices.Contains(lost, item.Owner) {
			lost = append(lost, item.Owner)
			errs = append(errs, fmt.Errorf("%s belongs to the stack %s; run pulumi destroy there, or if its state is lost, add --lost-stack %[2]s",
				cmp.Or(item.ClusterID, "the environment"), item.Owner))
		}
	}
	return errors.Join(errs...)
}

// checkNoLinkedStacks refuses before anything is deleted. AWS would keep the endpoint service, but only after Rancher's servers are gone.
func checkNoLinkedStacks(ctx context.Context, account *inventory.Inventory, found []inventory.Item) error {
	at := slices.IndexFunc(found, func(item inventory.Item) bool { return item.Type == inventory.EndpointServiceType })
	if at < 0 {
		return nil
	}
	endpoints, err := account.ConnectedEndpoints(ctx, found[at].ID)
	if err == nil && len(endpoints) > 0 {
		err = fmt.Errorf("other VPCs still reach this Rancher, through %s; destroy or purge their stacks first", strings.Join(endpoints, ", "))
	}
	return err
}

// list prints all that was found, and returns what is to be deleted.
func (c *purgeCommand) list(subject string, found []inventory.Item) (chosen []inventory.Item, err error) {
	title := "The " + subject + " has:"
	if len(found) == 0 {
		title = "Nothing is left of the " + subject + "."
	}
	var rows [][]string
	for _, item := range found {
		action := "delete"
		switch {
		case item.Doubt != "":
			action = "keep (" + item.Doubt + ")"
		case item.Data && !c.data:
			action = "keep (no --data)"
		default:
			chosen = append(chosen, item)
		}
		if item.Name == item.ID {
			item.Name = ""
		}
		rows = append(rows, []string{action, inventory.Kind(item.Type), item.Name, item.ID})
	}
	return chosen, confirm.Table(c.Command, title, rows)
}
