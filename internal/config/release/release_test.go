package release

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABuildIsNamedByItsTagOrItsCommit(t *testing.T) {
	const commit = "4697dc7a1b2c3d4e5f60718293a4b5c6d7e8f901"
	for _, c := range []struct{ module, commit, version, printed string }{
		{"v0.0.0-20260102030405-4697dc7a1b2c", commit, "4697dc7a1b2c", "4697dc7a1b2c"},
		{"v0.0.0-20260102030405-4697dc7a1b2c", "", "4697dc7a1b2c", "4697dc7a1b2c"},
		{"v1.2.1-0.20260102030405-4697dc7a1b2c+dirty", commit, "4697dc7a1b2c+dirty", "4697dc7a1b2c+dirty"},
		{"v1.2.0-rc.1.0.20260102030405-4697dc7a1b2c", commit, "4697dc7a1b2c", "4697dc7a1b2c"},
		{"v1.2.0", commit, "v1.2.0", "v1.2.0 (commit " + commit + ")"},
		{"v1.2.0-rc.1", "", "v1.2.0-rc.1", "v1.2.0-rc.1"},
		{"(devel)", "", Unknown, Unknown},
		{"", "", Unknown, Unknown},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.module}}
		if c.commit != "" {
			info.Settings = []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: c.commit}}
		}
		build := fromBuildInfo(info)
		assert.Equal(t, c.version, build.Version)
		assert.Equal(t, c.printed, build.String())
	}
}

func TestOnlyTheNamedVersionMayDeploy(t *testing.T) {
	assert.NoError(t, Build{Version: "v1.2.0"}.Check("v1.2.0"))
	assert.NoError(t, Build{Version: "v1.2.0"}.Check(""))
	for _, other := range []string{"v1.1.0", "v1.3.0", "v1.2.0+dirty", Unknown} {
		assert.ErrorContains(t, Build{Version: other}.Check("v1.2.0"), `paddock:version: is "v1.2.0", but this paddock-program is `+other+",")
	}
}
