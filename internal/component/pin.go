package component

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/pinvalue"
)

// pin is a pulumi.Stash whose input is ignored, so that it keeps the first value that it was given.
type pin struct {
	builder *Builder
	name    string
	value   string
	settled func(kept string, stash *pulumi.Stash)
}

// Pin keeps the first value that is given under a name, and hands it over before the confirm phase.
func (b *Builder) Pin(name, value string, use func(kept string)) {
	b.run.pins = append(b.run.pins, &pin{b, name, value, func(kept string, _ *pulumi.Stash) { use(kept) }})
}

// Immutable refuses any later change of a field's value. The harm completes "a change would ...".
func (b *Builder) Immutable(field check.Field, name, value, harm string) {
	b.ImmutableWithNote(field, name, value, "", harm, func(string) {})
}

// noteSeparator stands between a pin's value and its note. It is a stored format.
const noteSeparator = "\n"

// ImmutableWithNote is [Builder.Immutable] that also keeps the first run's note, which may be empty, and hands it over before the
// confirm phase.
func (b *Builder) ImmutableWithNote(field check.Field, name, value, note, harm string, use func(keptNote string)) {
	stored := value
	if note != "" {
		stored += noteSeparator + note
	}
	b.run.pins = append(b.run.pins, &pin{b, name, stored, func(kept string, stash *pulumi.Stash) {
		kept, keptNote, _ := strings.Cut(kept, noteSeparator)
		switch {
		case kept == value:
		case IsUnknown(value):
			// The update would refuse too, but only after it had replaced the caller's resource.
			field.Refusef("was %s and is unknown in this preview, so it seems to change, which would %s; undo what replaces its resource, or use --skip-preview if the value stays the same, or force the change with: pulumi up --replace '%s'",
				kept, harm, Await(b, stash.URN(), ""))
		default:
			field.Refusef("was %s and cannot become %s, since that would %s; change it back, or force it with: pulumi up --replace '%s'",
				kept, value, harm, Await(b, stash.URN(), ""))
		}
		if !b.run.refused {
			use(keptNote)
		}
	}})
	b.run.immutables = append(b.run.immutables, immutable{field, b.run.pins[len(b.run.pins)-1]})
}

// ImmutableIdentity keeps an environment's name and region from changing, and its domain if one is given.
func (b *Builder) ImmutableIdentity(name, domain string) {
	root := b.Field.Root()
	identity, _ := b.Account.Identity(root)
	b.Immutable(root.Key("name"), "name", name, "replace nearly everything, the clusters included")
	b.Immutable(root.Key("aws:region"), "region", identity.Region, "replace everything, the data volumes included")
	if domain != "" {
		b.Immutable(root.Key("domain"), "domain", check.NormalizeDomain(domain), "cut off every node, which knows Rancher by its name")
	}
}

// ClaimName refuses a name that another stack has taken, given the owner that was remembered for it. It hands over the owner
// to remember: the stack's first name, which a pin keeps when the stack is renamed. It also refuses a stack that has
// lost its state, and so would create everything a second time.
func (b *Builder) ClaimName(field check.Field, name, remembered, remedy string, use func(owner string)) {
	stack, queue := b.Ctx.Project()+"/"+b.Ctx.Stack(), &b.run.pins
	first := stack
	if remembered != "" {
		queue = &b.run.disputes
	}
	if pinvalue.StackOf(remembered) == stack {
		// The stack that saved the owner has the pin, which ignores this value. A stack that has lost its state takes it.
		first = remembered + "+"
	}
	*queue = append(*queue, &pin{b, "owner", first, func(owner string, stash *pulumi.Stash) {
		b.ownerPin = []pulumi.Resource{stash}
		switch {
		case remembered == "" || remembered == owner:
		case first != stack:
			field.Refuse(name+" exists in this account and region, and a stack named "+stack+" created it, but this stack's state does not have it, so the state is lost",
				"choose another name if that stack was renamed or is in another backend or organization, "+
					"or else restore the state with pulumi stack import, or delete what is left with paddock purge (docs/disaster-recovery.md)")
		default:
			field.Refuse("the name "+name+" is taken in this account and region by the stack "+pinvalue.StackOf(remembered), remedy)
		}
		use(owner)
	}})
}

// resolvePins declares all the pins before it waits for any, so that the engine handles them side by side.
func resolvePins(pins []*pin) {
	stashes := make([]*pulumi.Stash, len(pins))
	for i, pin := range pins {
		stashes[i] = NewChild(pin.builder, pulumi.NewStash, "pin."+pin.name,
			&pulumi.StashArgs{Input: String(pin.value)}, pulumi.IgnoreChanges([]string{"input"}))
	}
	for i, pin := range pins {
		pin.settled(Await(pin.builder, stashes[i].Output, pin.value), stashes[i])
	}
}

// StoreUnlessDeferred stores a value on every run, and returns it. While held, it keeps and returns the value of the run before.
func (b *Builder) StoreUnlessDeferred(name, value string, held bool) string {
	args := &pulumi.StashArgs{Input: String(value)}
	if !held {
		NewChild(b, pulumi.NewStash, name, args)
		return value
	}
	return Await(b, NewChild(b, pulumi.NewStash, name, args, pulumi.IgnoreChanges([]string{"input"})).Input, value)
}

// Await waits for an output that is text. In a preview it may be unknown, and is then taken to be the fallback.
func Await(b *Builder, output pulumi.Output, fallback string) string {
	result := Must(internals.UnsafeAwaitOutput(b.Ctx.Context(), output))
	if !result.Known || result.Value == nil {
		return fallback
	}
	return fmt.Sprint(result.Value)
}
