package mocks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// declaration is a resource on its way through a stand-in provider, which sets its ID and fills out.
type declaration struct {
	*Resource
	place
	run   *settings
	cloud *cloud
	// provider is the explicit provider, if there is one.
	provider *Resource
	// before is the same resource in the previous run, if there is one.
	before *Resource
	// read is true for a resource that the program only gets, and remote for a component of another package.
	read, remote bool
	out          object
}

type kind func(*declaration) error

const (
	stashType     = "pulumi:index:Stash"
	referenceType = "pulumi:pulumi:StackReference"
)

var kinds = merged(ec2Kinds, serviceKinds, keyKinds, rancherKinds, teamKinds, map[string]kind{stashType: stash, referenceType: stackReference})

// answer plays the provider. A resource that is read or imported comes with its id.
func (d *declaration) answer(givenID string) error {
	play := kinds[d.Type]
	switch own := d.run.resources[d.Type]; {
	case own != nil:
		play = answeredBy(own)
	case strings.HasPrefix(d.Type, "pulumi:providers:"):
		play = identified(func(d *declaration) string { return d.seed().uuid() })
	case d.read && d.Type == networkACLType:
		d.ID = givenID
		return readNetworkACL(d)
	case play == nil:
		return errors.New("the mocks do not know this type; answer for it with mocks.WithResource")
	case d.read && d.Type != referenceType:
		d.ID = givenID
		return d.readExisting()
	case givenID != "" && finders[d.Type].token != "":
		if _, err := d.find(givenID); err != nil {
			return err
		}
	}
	if d.run.preview && givenID == "" && d.before == nil && d.Type != stashType {
		return nil
	}
	if err := play(d); err != nil {
		return err
	}
	d.ID = cmp.Or(givenID, d.ID)
	// A new physical name means a replacement.
	if d.run.preview && givenID == "" && (d.before == nil || d.before.ID != d.ID) {
		d.ID = ""
		maps.DeleteFunc(d.out, func(string, any) bool { return d.Type != stashType })
	}
	return nil
}

func answeredBy(answer func(*Resource) (Value, error)) kind {
	return func(d *declaration) error {
		outputs, err := answer(d.Resource)
		if err == nil && outputs.IsSet() {
			_, err = outputs.fields("mocks.WithResource")
		}
		for _, key := range outputs.Keys() {
			d.out[key] = outputs.Get(key).tree
		}
		if !d.remote {
			d.ID = cmp.Or(outputs.Get("id").Text(), d.seed().hex(16))
		}
		return err
	}
}

// identified is a kind that computes nothing but its id.
func identified(id func(*declaration) string) kind {
	return func(d *declaration) error {
		d.ID = id(d)
		return nil
	}
}

func (d *declaration) seed() seed { return d.identity }

func (d *declaration) text(keys ...string) string { return d.Inputs.Get(keys...).Text() }

// name returns the physical name under the key, or makes one up as Pulumi does.
func (d *declaration) name(key string) string {
	name := d.text(key)
	if name == "" {
		name = cmp.Or(d.text(key+"Prefix"), d.Name+"-") + d.seed().hex(7)
		d.out[key] = name
	}
	return name
}

// hide makes an output secret, as the engine does for additionalSecretOutputs.
func (d *declaration) hide(key string) {
	if tree, computed := d.out[key]; computed {
		d.out[key] = secret{Value{tree}.bare()}
	} else if input := d.Inputs.Get(key); input.IsSet() {
		d.out[key] = secret{input.bare()}
	}
}

func (d *declaration) ignores(key string) bool { return slices.Contains(d.IgnoreChanges, key) }

// stash keeps the value that it was created with, until it is replaced.
func stash(d *declaration) error {
	if strings.HasSuffix(d.Name, ".pin.owner") && len(d.run.previous.resources) == 0 {
		// Parameters without a previous run stand for a stack that has its state, and so the owner pin that they name.
		d.Inputs = Value{tree: map[string]any{"input": strings.TrimSuffix(d.Inputs.Get("input").Text(), "+")}}
	}
	input := d.Inputs.Get("input")
	if !input.IsSet() {
		return errors.New(`missing required property "input"`)
	}
	d.ID = d.seed().uuid()
	d.out["input"], d.out["output"] = input.tree, input.tree
	if d.before == nil || !d.replacementTrigger.Equal(d.before.replacementTrigger) {
		return nil
	}
	if d.ignores("input") {
		d.out["input"] = d.before.Outputs.Get("input").tree
		if strings.HasSuffix(d.Name, ".pin.owner") { // its ignored input differs from the second run on, which is no change
			d.Inputs = d.before.Inputs
		}
	} else if len(d.ReplaceOnChanges) > 0 && !input.Equal(d.before.Outputs.Get("input")) {
		return nil
	}
	d.out["output"] = d.before.Outputs.Get("output").tree
	return nil
}

func stackReference(d *declaration) error {
	outputs, found := d.run.references[d.text("name")]
	if !found {
		return fmt.Errorf("unknown stack %q", d.text("name"))
	}
	d.out["name"], d.out["outputs"] = d.text("name"), outputs.tree
	d.out["secretOutputNames"] = where(outputs.Keys(), func(key string) bool { return outputs.Get(key).IsSecret() })
	return nil
}
