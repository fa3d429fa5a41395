// Package vaultsync is the command `paddock vault-sync`.
package vaultsync

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/spf13/cobra"

	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/names/params"
	"github.com/paddock/paddock/internal/render/boot"
)

// entryModule is the Python module of the boot program that runs one sync.
const entryModule = "vault_existing"

// Command returns the command.
func Command() *cobra.Command {
	var flags target.Flags
	command := &cobra.Command{
		Use:   "vault-sync [flags]",
		Short: "Give your own Vault the clusters' auth mounts, roles and policies",
		Long: "Makes the Vault at VAULT_ADDR match the environment's vaultRoles, as Paddock's own Vault servers do each minute.\n" +
			"It changes and removes only what it created. It reads VAULT_TOKEN, VAULT_CACERT and VAULT_NAMESPACE, and needs\n" +
			"python3, 3.9 or later.",
		Example: "  VAULT_TOKEN=$(vault print token) paddock vault-sync",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := checkPrerequisites(command.Context()); err != nil {
				return err
			}
			environment, err := flags.Resolve(command.Context())
			if err != nil {
				return err
			}
			if environment.Linked {
				return errors.New("this stack has a network of its own, and Vault serves only the clusters in the hub's; select the hub's stack")
			}
			input, err := readInput(command.Context(), environment)
			if err != nil {
				return err
			}
			return sync(command, input)
		},
	}
	flags.Register(command)
	return command
}

func checkPrerequisites(ctx context.Context) error {
	var missing []error
	if address, err := url.Parse(os.Getenv("VAULT_ADDR")); err != nil || (address.Scheme != "https" && address.Scheme != "http") {
		missing = append(missing, errors.New("VAULT_ADDR: is not a URL; set it like https://vault.example.com:8200"))
	}
	if os.Getenv("VAULT_TOKEN") == "" {
		missing = append(missing, errors.New("VAULT_TOKEN: is not set; set it to a token that may manage auth mounts and policies"))
	}
	if err := exec.CommandContext(ctx, "python3", "-c", "import sys; sys.exit(sys.version_info < (3, 9))").Run(); err != nil {
		missing = append(missing, fmt.Errorf("python3: put version 3.9 or later on PATH (%w)", err))
	}
	return errors.Join(missing...)
}

// syncInput is what the sync reads on its standard input.
type syncInput struct {
	Environment string `json:"environment"`
	// Owner distinguishes this environment from one of the same name, in another region or account, that shares the
	// Vault.
	Owner      string            `json:"owner"`
	Clusters   map[string]string `json:"clusters"`
	ClusterCAs map[string]string `json:"authorities"`
}

func readInput(ctx context.Context, environment target.Target) (syncInput, error) {
	caller, err := sts.NewFromConfig(environment.AWS).GetCallerIdentity(ctx, nil)
	if err != nil {
		return syncInput{}, err
	}
	input := syncInput{
		Environment: environment.Name,
		Owner:       fmt.Sprintf("%s in %s of account %s", environment.Name, environment.AWS.Region, aws.ToString(caller.Account)),
	}
	client, layout := ssm.NewFromConfig(environment.AWS), params.Layout(environment.Name)
	if input.Clusters, err = readParameters(ctx, client, layout.VaultClusters()); err != nil {
		return syncInput{}, err
	}
	input.ClusterCAs, err = readParameters(ctx, client, layout.ClusterCAs())
	return input, err
}

func readParameters(ctx context.Context, client *ssm.Client, prefix string) (map[string]string, error) {
	values := map[string]string{}
	pages := ssm.NewGetParametersByPathPaginator(client, &ssm.GetParametersByPathInput{Path: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", prefix, err)
		}
		for _, parameter := range page.Parameters {
			values[path.Base(aws.ToString(parameter.Name))] = aws.ToString(parameter.Value)
		}
	}
	return values, nil
}

func sync(command *cobra.Command, input syncInput) (err error) {
	modules, err := boot.Modules(entryModule)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(input)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "paddock-vault-sync-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for name, source := range modules {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(source), 0o600); err != nil {
			return err
		}
	}
	python := exec.CommandContext(command.Context(), "python3", "-EBs", filepath.Join(dir, entryModule+".py"))
	python.Stdin, python.Stdout, python.Stderr = bytes.NewReader(encoded), command.OutOrStdout(), command.ErrOrStderr()
	if err := python.Run(); err != nil {
		return fmt.Errorf("the sync did not finish; fix the cause and run it again (%w)", err)
	}
	return nil
}
