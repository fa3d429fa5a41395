package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paddock/paddock/internal/cli/diff"
	"github.com/paddock/paddock/internal/config/stackfile"
	"github.com/paddock/paddock/internal/config/stackformat"
	"github.com/paddock/paddock/mocks"
	"github.com/paddock/paddock/validation"
)

// Edit is the way from one stack file to another.
type Edit struct {
	// OldConfig and NewConfig are the two values of paddock:environment. Their secrets are not marked.
	OldConfig, NewConfig mocks.Value
	// Runs are the runs of `pulumi up` that change something, and then the first that does not.
	Runs []diff.Run
	// IsPartlyUnseen is set if config changes whose effect the mocks do not show. Each run has a warning that names it.
	IsPartlyUnseen bool
	// Refusal is why the run after Runs fails. It is nil if the edit can be finished.
	Refusal error
}

// PlanEdit plans a stack file on the pins and the saved state that an older one leaves.
func (f *Flags) PlanEdit(oldPath, newPath string) (*Edit, error) {
	blameOld := func(err error) error {
		return fmt.Errorf("--against: %s cannot be planned, so there is nothing to compare with; give the file that the stack runs now\n%w", oldPath, err)
	}
	old, err := stackfile.Read(oldPath)
	if err != nil {
		return nil, blameOld(err)
	}
	edited, err := stackfile.Read(newPath)
	if mistakes, found := errors.AsType[validation.Errors](err); found {
		return &Edit{Refusal: mistakes}, nil
	} else if err != nil {
		return nil, err
	}
	old.Name = edited.Name // Whatever a copy of the file is called, it is the same stack.

	outside, err := f.outside(old, edited)
	if err != nil {
		return nil, err
	}
	deployed, err := f.run(old, outside...)
	if err != nil {
		return nil, blameOld(err)
	}
	settling, err := f.runUntilSettled(old, deployed)
	if err != nil {
		return nil, blameOld(err)
	}
	edit := &Edit{OldConfig: configOf(old), NewConfig: configOf(edited)}
	for _, key := range unseenKeys(old, edited) {
		edit.IsPartlyUnseen = true
		edited.Warnings = append(edited.Warnings, key+": changes, and a review cannot see what that does; read pulumi preview")
	}
	// The running stack pinned its AMIs some time ago, so a new pin is taken to get another.
	edit.Runs, edit.Refusal = f.runUntilSettled(edited, settling[len(settling)-1].After, mocks.WithNewerImages())
	return edit, nil
}

// unseenKeys returns the changed keys that choose a provider, its settings or another stack, such as aws:assumeRole.
func unseenKeys(old, edited *stackfile.Stack) []string {
	all := maps.Clone(old.Config)
	maps.Copy(all, edited.Config)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool {
		return key == stackformat.EnvironmentKey || key == "aws:region" || old.Config[key] == edited.Config[key]
	})
	// One --ref file stands for the stack that either from names.
	for _, path := range [][]string{{"from"}, {"hub", "pluginVersion"}} {
		if !configOf(old).Get(path...).Equal(configOf(edited).Get(path...)) {
			keys = append(keys, strings.Join(path, "."))
		}
	}
	return keys
}

// runUntilSettled repeats `pulumi up` until it changes nothing, since a run rolls only one zone's etcd nodes. With an error, it
// returns the runs before the failed one.
func (f *Flags) runUntilSettled(stack *stackfile.Stack, plan *mocks.Plan, options ...mocks.Option) ([]diff.Run, error) {
	const mostRuns = 20
	var runs []diff.Run
	for range mostRuns {
		run, err := diff.Next(plan, func(update mocks.Option) (*mocks.Plan, error) { return f.run(stack, append(options, update)...) })
		if err != nil {
			return runs, err
		}
		if runs, plan = append(runs, run), run.After; len(run.Changes) == 0 {
			return runs, nil
		}
	}
	return runs, fmt.Errorf("the stack still changes after %d runs, which is a fault of Paddock; use pulumi preview", mostRuns)
}
