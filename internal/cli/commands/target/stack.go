package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

var errNoStack = errors.New("no Pulumi stack")

// stackSettings is the part of a stack's config that the commands need.
type stackSettings struct {
	file                      string
	hasEnvironment            bool
	hasNetwork                bool
	stack                     string
	name, from, domain, via   string
	region, profile           string
	role, session, externalID string
}

func (s stackSettings) isLinked() bool { return s.from != "" && s.hasNetwork }

// readStack reads the config files itself, since `pulumi config` hides a whole object if it holds one secret.
func (f *Flags) readStack(ctx context.Context) (stackSettings, error) {
	project, projectFile, err := f.findProject()
	if err != nil {
		return stackSettings{}, err
	}
	name, err := f.stackName(ctx)
	if err != nil {
		return stackSettings{}, err
	}
	file := cmp.Or(f.configFile, workspace.ProjectStackPath(projectFile, project, tokens.QName(name)))
	if f.configFile != "" && !filepath.IsAbs(file) {
		file = filepath.Join(f.folder, file)
	}
	// Pulumi's loader treats a missing file as empty. That is right only for a stack without config of its own.
	_, missing := os.Stat(file)
	if missing != nil && f.configFile != "" {
		return stackSettings{}, fmt.Errorf("--config-file: %w", missing)
	}
	stack, err := workspace.LoadProjectStack(nil, project, file)
	if err != nil {
		return stackSettings{}, fmt.Errorf("%s: %w", file, err)
	}
	if err := addProjectConfig(stack.Config, project); err != nil {
		return stackSettings{}, fmt.Errorf("%s: %w", projectFile, err)
	}
	settings, err := pickSettings(stack.Config, file)
	if missing != nil && !settings.hasEnvironment && f.environment == "" {
		return stackSettings{}, fmt.Errorf("the stack %s has no file %s; check its name, or give --environment", name, file)
	}
	settings.stack = name
	return settings, err
}

func (f *Flags) findProject() (project *workspace.Project, file string, err error) {
	folder := cmp.Or(f.folder, ".")
	// For a missing folder, the search would continue in its parents and might find another project.
	if _, err := os.Stat(folder); err != nil {
		return nil, "", fmt.Errorf("--cwd: %w", err)
	}
	file, err = workspace.DetectProjectPathFrom(f.folder)
	if errors.Is(err, workspace.ErrProjectNotFound) {
		return nil, "", fmt.Errorf("%w: there is no Pulumi.yaml in or above %q; run this in the project, or give --environment", errNoStack, folder)
	} else if err != nil {
		return nil, "", err
	}
	project, err = workspace.LoadProject(file)
	return project, file, err
}

// addProjectConfig adds the project's config values that the stack does not override.
func addProjectConfig(values config.Map, project *workspace.Project) error {
	for name, entry := range project.Config {
		if !strings.Contains(name, ":") {
			name = string(project.Name) + ":" + name
		}
		key, err := config.ParseKey(name)
		if err != nil {
			return err
		}
		given := entry.Value
		if given == nil {
			given = entry.Default
		}
		if _, overridden := values[key]; overridden || given == nil {
			continue
		}
		encoded, err := json.Marshal(given)
		if err != nil {
			return err
		}
		var value config.Value
		if err := json.Unmarshal(encoded, &value); err != nil {
			return err
		}
		values[key] = value
	}
	return nil
}

func pickSettings(values config.Map, file string) (stackSettings, error) {
	// Pulumi gives a program every object as JSON, so one that is written as a JSON string means the same.
	for _, key := range []config.Key{config.MustMakeKey("paddock", "environment"), config.MustMakeKey("aws", "assumeRole")} {
		if text, _ := values[key].Value(config.NopDecrypter); !values[key].Secure() && json.Valid([]byte(text)) {
			values[key] = config.NewObjectValue(text)
		}
	}
	var mistakes []error
	get := func(namespace, name string) string {
		value, _, err := values.Get(config.MustMakeKey(namespace, name), true)
		if err == nil && value.Secure() {
			err = errors.New("is a secret, which this command cannot read; set it as plain text")
		}
		if err != nil {
			mistakes = append(mistakes, fmt.Errorf("%s: %s:%s: %w", file, namespace, name, err))
		}
		plain, _ := value.Value(config.NopDecrypter) // Nothing is decrypted, so nothing fails.
		return plain
	}
	settings := stackSettings{file: file, region: get("aws", "region"), profile: get("aws", "profile")}
	if _, settings.hasEnvironment = values[config.MustMakeKey("paddock", "environment")]; settings.hasEnvironment {
		settings.name, settings.from = get("paddock", "environment.name"), get("paddock", "environment.from")
		// No command needs the domain, so one that cannot be read is left out.
		if domain, _, err := values.Get(config.MustMakeKey("paddock", "environment.domain"), true); err == nil && !domain.Secure() {
			settings.domain, _ = domain.Value(config.NopDecrypter)
		}
		settings.via = get("paddock", "environment.access.via")
		network, _, _ := values.Get(config.MustMakeKey("paddock", "environment.network"), true) // An error has been reported for name.
		settings.hasNetwork = network.Object()
	}
	if _, assumes := values[config.MustMakeKey("aws", "assumeRole")]; assumes {
		settings.role = get("aws", "assumeRole.roleArn")
		settings.session = get("aws", "assumeRole.sessionName")
		settings.externalID = get("aws", "assumeRole.externalId")
	}
	return settings, errors.Join(mistakes...)
}
