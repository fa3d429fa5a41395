package environment

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/config/decode"
	"github.com/paddock/paddock/internal/config/stackformat"
)

// Load reads the stack's paddock:environment. If that cannot be decoded, the error is a validation.Errors with all the mistakes that
// need no lookup. The caller may change the Args before [New] checks the rest.
func Load(ctx *pulumi.Context) (*Args, error) {
	args, root := read(ctx)
	if root.IsValid() {
		return args, nil
	}
	if args != nil {
		root.AddElsewhere(args.Validate())
	}
	return nil, root.Err()
}

// read returns as much of the config as can be decoded, which may be nothing, and the decoding errors.
func read(ctx *pulumi.Context) (*Args, check.Field) {
	args, root := &Args{}, check.New()
	switch text, err := config.Try(ctx, stackformat.EnvironmentKey); {
	case err != nil:
		root.Key(stackformat.EnvironmentKey).Refusef("is missing from the stack's config; add it under config: with at least domain, adminCidrs and hub")
	case len(text) > stackformat.MaxConfigBytes:
		root.Key(stackformat.EnvironmentKey).Refusef("has %d bytes as JSON, and the limit is 120 KB; "+
			"move clusters to stacks of their own, with from", len(text))
	case decode.Strict([]byte(text), args, root):
		if args.Name == "" && args.From == "" {
			args.Name = ctx.Stack()
		}
		args.OwnNetwork = args.From != "" && hasNetworkKey(text)
		return args, root
	}
	return nil, root
}

// Program is a whole Pulumi program, for pulumi.Run: it loads the stack's config, builds it and exports the outputs.
// Its component is named "env".
func Program(ctx *pulumi.Context) error {
	args, decoded := read(ctx)
	if args == nil {
		return decoded.Err()
	}
	// The component's name is constant, so that the pin refuses a change of the environment's name. Otherwise all URNs would change.
	env, err := construct(ctx, "env", args, decoded.Err(), true, nil)
	if !decoded.IsValid() {
		decoded.AddElsewhere(err)
		return decoded.Err()
	}
	if err == nil {
		env.Export(ctx)
	}
	return err
}
