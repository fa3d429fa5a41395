package initcmd

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/executable"
)

// nextSteps says what was written, which commands deploy it, and what these still lack.
func nextSteps(folder string, c *choices) string {
	lines := []string{fmt.Sprintf("Wrote Pulumi.yaml and %s. Read the stack file, since some of its choices cannot change later. Then run:", c.StackFile()), ""}
	if folder != "." {
		lines = append(lines, "  cd "+shellPath(folder))
	}
	lines = append(lines, "  paddock plan "+c.StackFile(), "  pulumi stack init "+c.Stack, "  paddock exec -- pulumi up")
	warnings := missingPrograms()
	if c.Version == "" {
		warnings = append(warnings, "this paddock does not know its version, so the project accepts any paddock-program; set paddock:version to pin one")
	}
	if len(warnings) > 0 {
		lines = append(lines, "")
	}
	for _, warning := range warnings {
		lines = append(lines, "warning: "+warning)
	}
	return strings.Join(lines, "\n") + "\n"
}

// missingPrograms looks for what `pulumi up` will run, in the places where Pulumi's Go language host looks.
func missingPrograms() (warnings []string) {
	for _, program := range []struct{ name, remedy string }{
		{"pulumi", "install version 3.277 or later"},
		{"paddock-program", "put it there from the same archive or build as paddock"},
		{"go", "install version 1.14 or later, which Pulumi needs although it compiles nothing"},
	} {
		if _, err := executable.FindExecutable(program.name); err != nil {
			warnings = append(warnings, program.name+" is not on PATH; "+program.remedy)
		}
	}
	return warnings
}

var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// shellPath returns a path as one argument for a POSIX shell, which cd does not take for an option.
func shellPath(path string) string {
	if path = filepath.ToSlash(path); strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainPath.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
