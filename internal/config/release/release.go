// Package release says which version of Paddock is running, and holds a project to the version that it names.
package release

import (
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/paddock/paddock/internal/config/check"
)

// VersionKey is the config key in which a project names the version of Paddock that may deploy it.
const VersionKey = "paddock:version"

// Unknown is the version of a build that has no repository to take one from.
const Unknown = "(devel)"

// make sets these when it links, because Go does not find the commit in a linked work tree or a submodule, or with -buildvcs=false.
var linkedVersion, linkedCommit string

// Build identifies the source of a program.
type Build struct {
	// Version is the commit's tag, or else its first 12 digits. It ends in +dirty if files had changed since the commit.
	// It is the same from an archive, `make build` and `go install`, on every platform.
	Version string
	// Commit is the whole hash. After `go install` it is not known.
	Commit string
}

// Running returns the build of this program.
func Running() Build {
	if linkedVersion != "" {
		return Build{linkedVersion, linkedCommit}
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return fromBuildInfo(info)
	}
	return Build{Version: Unknown}
}

// pseudoVersion matches what Go puts before the commit in the version of a commit without a tag.
var pseudoVersion = regexp.MustCompile(`^v.*[.-]\d{14}-`)

func fromBuildInfo(info *debug.BuildInfo) Build {
	build := Build{Version: pseudoVersion.ReplaceAllString(info.Main.Version, "")}
	if build.Version == "" {
		build.Version = Unknown
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			build.Commit = setting.Value
		}
	}
	return build
}

// String returns the version, and the commit if the version is a tag.
func (b Build) String() string {
	if b.Commit == "" || !strings.HasPrefix(b.Version, "v") {
		return b.Version
	}
	return b.Version + " (commit " + b.Commit + ")"
}

// Check refuses a build other than the one that [VersionKey] names. An empty version allows any.
func (b Build) Check(version string) error {
	return check.Run(func(root check.Field) {
		if version != "" && version != b.Version {
			root.Key(VersionKey).Refusef("is %s, but this paddock-program is %s, and another version may replace servers or misread the stack's state; "+
				"install the project's version, or to upgrade, change the key in Pulumi.yaml and review a preview", check.Quote(version), b.Version)
		}
	})
}
