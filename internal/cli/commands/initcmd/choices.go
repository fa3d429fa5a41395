package initcmd

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/paddock/paddock/internal/cli/planner"
	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/validation"
)

// choices are the values that the templates take.
type choices struct {
	Project, Stack, Region, Domain, Cluster string
	AdminCIDRs                              []string
	Rancher, RKE2                           string
	// Version is Paddock's own, or empty if that is not known.
	Version string
}

// StackFile returns the name of the stack file.
func (c *choices) StackFile() string { return "Pulumi." + c.Stack + ".yaml" }

// checkNames checks what becomes a path, or is not in the stack file. It names the project after the folder if no flag does.
func (c *choices) checkNames(folder string) error {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if c.Project == "" {
		c.Project = filepath.Base(absolute)
	}
	return byFlag(check.Run(func(root check.Field) {
		if strings.ContainsFunc(folder, unicode.IsControl) {
			root.Key("FOLDER").Refusef("%s has a control character; choose another name", check.Quote(folder))
		}
		if tokens.ValidateProjectName(c.Project) != nil {
			root.Key("--project").Refusef("%s cannot be the name of a Pulumi project; "+
				"give one of up to 100 letters, digits, hyphens, underscores and periods", check.Quote(c.Project))
		}
		root.EnvironmentName(c.Stack)
	}))
}

// plan plans the stack file in a temporary folder, and returns its mistakes.
func (c *choices) plan() error {
	scratch, err := os.MkdirTemp("", "paddock-init-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := create(scratch, c.files()); err != nil {
		return err
	}
	_, err = new(planner.Flags).Plan(filepath.Join(scratch, c.StackFile()))
	return byFlag(err)
}

// byFlag makes each mistake name the flag that set the field, since the user has not seen the stack file.
func byFlag(err error) error {
	mistakes, refused := errors.AsType[validation.Errors](err)
	if !refused {
		return err
	}
	for i, mistake := range mistakes {
		switch {
		// It is the cluster that refuses a region in which Rancher can launch no node.
		case mistake.Path == "aws:region", strings.HasSuffix(mistake.Remedy, "aws:region"):
			mistakes[i].Path = "--region"
		case mistake.Path == "name":
			mistakes[i].Path = "--stack"
		case mistake.Path == "domain":
			mistakes[i].Path = "--domain"
		case strings.HasPrefix(mistake.Path, "adminCidrs"):
			mistakes[i].Path = "--admin-cidr"
		case strings.HasPrefix(mistake.Path, "clusters"):
			mistakes[i].Path = "--cluster"
		}
	}
	return mistakes
}
