// Package target finds the environment that a command is meant for, and the credentials for its AWS account.
package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/internal/names/naming"
	"github.com/paddock/paddock/settings"
)

// Target is the environment that a command acts on. It need not exist yet.
type Target struct {
	Name string
	// Domain is empty with --environment, or if it is a secret.
	Domain string
	// AWS has the environment's region, and credentials that have been retrieved once.
	AWS aws.Config
	// UsesSSM says that the stack file, or the stack in `from`, asks for Session Manager. The running bastion may differ, until
	// `pulumi up` has run.
	UsesSSM bool
	// Linked says that the stack has `from` and a network of its own, which may be in another account and region than the hub.
	Linked bool
}

// Flags are the command-line flags that choose an environment.
type Flags struct {
	stack, folder, configFile string
	environment, region       string
	hubProfile, hubRole       string
}

// Register adds the flags to a command.
func (f *Flags) Register(command *cobra.Command) {
	flags := command.Flags()
	f.registerPulumiFlags(flags)
	flags.StringVar(&f.environment, "environment", "", "the environment's `name`, if the stack has no paddock:environment")
	flags.StringVar(&f.region, "region", "", "the AWS `region` (default: the stack's aws:region, then the AWS SDK's config)")
}

func (f *Flags) registerPulumiFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&f.stack, "stack", "s", "", "the Pulumi stack's `name` (default: the selected one)")
	flags.StringVarP(&f.folder, "cwd", "C", "", "the Pulumi project's `folder` (default: the working folder)")
	flags.StringVar(&f.configFile, "config-file", "", "the stack's config `file`, if it is not in the usual place")
}

// NameThenCommand accepts one name, optionally followed by -- and a command line. The kind, such as "cluster", is for
// the error message.
func NameThenCommand(kind string) cobra.PositionalArgs {
	return func(command *cobra.Command, arguments []string) error {
		if len(arguments) == 0 || (len(arguments) > 1 && command.ArgsLenAtDash() != 1) {
			return fmt.Errorf("name one %s, and put -- before a command; see %s --help", kind, command.CommandPath())
		}
		return nil
	}
}

// InheritPulumiFlags takes --stack, --cwd and --config-file from a pulumi command line, unless they are set already.
func (f *Flags) InheritPulumiFlags(commandLine []string) error {
	if len(commandLine) == 0 || strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe") != "pulumi" {
		return nil
	}
	var pulumiFlags Flags
	flags := pflag.NewFlagSet("pulumi", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	pulumiFlags.registerPulumiFlags(flags)
	flags.BoolP("help", "h", false, "")
	// These short flags of Pulumi take a value, which may be attached. Declaring them keeps "-msome" from being read as
	// -s.
	for _, letter := range strings.Split("cmptv", "") {
		flags.StringP("value-"+letter, letter, "", "")
	}
	if err := flags.Parse(commandLine[1:]); err != nil {
		return fmt.Errorf("pulumi's flags: %w", err)
	}
	f.stack = cmp.Or(f.stack, pulumiFlags.stack)
	f.folder = cmp.Or(f.folder, pulumiFlags.folder)
	f.configFile = cmp.Or(f.configFile, pulumiFlags.configFile)
	return nil
}

// Resolve finds the environment, account and region that the stack's own resources are in. It does not read the stack's own state,
// so it works before the first `pulumi up`.
func (f *Flags) Resolve(ctx context.Context) (Target, error) {
	target, stack, ref, err := f.identify(ctx)
	if err != nil {
		return Target{}, err
	}
	if target.Linked && f.environment == "" { // Such a stack is an environment of its own.
		target.Name = cmp.Or(stack.name, naming.LinkedEnvironment(ref.Settings.Name, stack.stack))
		target.Domain = cmp.Or(check.NormalizeDomain(stack.domain), target.Domain)
	}
	target.AWS, err = loadAWSConfig(ctx, cmp.Or(f.region, stack.region), stack)
	return target, err
}

// identify finds the hub's environment, without credentials. The ref is empty unless the environment was found through `from`.
func (f *Flags) identify(ctx context.Context) (target Target, stack stackSettings, ref hubRef, err error) {
	if stack, err = f.readStack(ctx); err != nil && (f.environment == "" || !errors.Is(err, errNoStack)) {
		return target, stack, ref, err
	}
	target = Target{Name: f.environment, UsesSSM: stack.via == string(settings.ViaSSM), Linked: stack.isLinked()}
	switch {
	case target.Name != "":
	case !stack.hasEnvironment:
		return target, stack, ref, fmt.Errorf("%s has no paddock:environment; name the environment with --environment", stack.file)
	case stack.from != "":
		if ref, err = f.readRef(ctx, stack.from); err != nil {
			return target, stack, ref, err
		}
		target.Name, target.Domain, target.UsesSSM = ref.Settings.Name, ref.Settings.Domain, ref.Settings.Access.UsesSSM()
		if !target.Linked {
			stack.region = ref.Region
		}
	default:
		target.Name, target.Domain = cmp.Or(stack.name, stack.stack), stack.domain
	}
	target.Domain = check.NormalizeDomain(target.Domain)
	return target, stack, ref, nil
}

func loadAWSConfig(ctx context.Context, region string, stack stackSettings) (aws.Config, error) {
	account, err := config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithSharedConfigProfile(stack.profile))
	if err != nil {
		return account, fmt.Errorf("loading the AWS config: %w", err)
	}
	if account.Region == "" {
		return account, errors.New("no AWS region; set aws:region in the stack, or give --region")
	}
	if stack.role != "" {
		account.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(account), stack.role,
			func(options *stscreds.AssumeRoleOptions) {
				options.RoleSessionName = stack.session
				if stack.externalID != "" {
					options.ExternalID = &stack.externalID
				}
			}))
	}
	if _, err := account.Credentials.Retrieve(ctx); err != nil {
		return account, fmt.Errorf("no AWS credentials; log in, or set AWS_PROFILE or the stack's aws:profile (%w)", err)
	}
	return account, nil
}
