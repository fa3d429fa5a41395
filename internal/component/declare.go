package component

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/tagging"
)

// Constructor is the shape of every resource's constructor.
type Constructor[A, R any] func(*pulumi.Context, string, A, ...pulumi.ResourceOption) (R, error)

// NewChild declares a child resource of the component. An error ends the declare phase, as in [MustSucceed].
func NewChild[A, R any](b *Builder, construct Constructor[A, R], name string, args A, opts ...pulumi.ResourceOption) R {
	return Must(WithShortTrace(b.Ctx, construct, b.ChildName(name), args, append([]pulumi.ResourceOption{b.Parent()}, opts...)...))
}

// WithShortTrace calls a constructor in a goroutine of its own, and waits for it. The SDK sends the whole call stack with
// each resource, and the engine writes that into every checkpoint. The resource's name says where it comes from.
func WithShortTrace[A, R any](ctx *pulumi.Context, construct Constructor[A, R], name string, args A, opts ...pulumi.ResourceOption) (R, error) {
	var resource R
	done := make(chan error, 1)
	go func() {
		defer close(done)
		defer catch(done)
		var err error
		resource, err = construct(ctx, name, args, opts...)
		done <- err
	}()
	err := wait(done, name)
	return resource, err
}

// Must returns the value, or ends the phase with the error.
func Must[T any](value T, err error) T {
	MustSucceed(err)
	return value
}

// MustSucceed ends the phases if there is an error, which [Finish] then returns. Declarations need no error path of their own:
// the SDK fails only for a broken call or a cancelled run, and nothing can be declared after that.
func MustSucceed(err error) {
	if err != nil {
		panic(abort{err})
	}
}

type abort struct{ err error }

func catch(done chan<- error) {
	switch thrown := recover().(type) {
	case nil:
	case abort:
		done <- thrown.err
	default:
		panic(thrown)
	}
}

// wait returns the error of a goroutine that declares resources.
func wait(done <-chan error, name string) error {
	err, ended := <-done
	if !ended { // runtime.Goexit, as from a failed assertion in a test's mock
		return errors.New(name + " was stopped before all its resources were declared")
	}
	return err
}

// DependsOn is the option that makes a resource wait for lists of others.
func DependsOn(lists ...[]pulumi.Resource) pulumi.ResourceOption {
	var all []pulumi.Resource
	for _, list := range lists {
		all = append(all, list...)
	}
	return pulumi.DependsOn(all)
}

// Protect is the option that protects a resource if asked to. pulumi.Protect(false) would lift a parent's protection.
func Protect(asked bool) pulumi.ResourceOption {
	if asked {
		return pulumi.Protect(true)
	}
	return pulumi.Composite()
}

// Tags returns tags as a resource takes them.
func Tags(tags tagging.Tags) pulumi.StringMap { return pulumi.ToStringMap(tags) }

// TagsWithName returns tags with the Name tag that the EC2 console shows.
func TagsWithName(tags tagging.Tags, name string) pulumi.StringMap {
	return Tags(tags.With(tagging.Tags{"Name": name}))
}

// OptionalString returns nil for an empty string.
func OptionalString(text string) pulumi.StringPtrInput {
	if text == "" {
		return nil
	}
	return String(text)
}

// ApplyStrings returns a string that is computed from named inputs once they are known. It is secret if one of them is.
func ApplyStrings(inputs pulumi.StringMap, compute func(values map[string]string) (string, error)) pulumi.StringOutput {
	return MarkUnknown(inputs.ToStringMapOutput().ApplyT(compute).(pulumi.StringOutput)).ToStringOutput()
}

// JSON returns a value as a JSON string.
func JSON[T any](value T) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

// JSONInput returns a value as a JSON string input. It is for the declare phase.
func JSONInput[T any](value T) pulumi.StringInput { return String(Must(JSON(value))) }

// TrimSpace returns a string output without leading and trailing white space.
func TrimSpace(text pulumi.StringOutput) pulumi.StringOutput {
	return text.ApplyT(strings.TrimSpace).(pulumi.StringOutput)
}
