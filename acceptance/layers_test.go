package acceptance_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
)

const module = "github.com/paddock/paddock/"

// layers lists the module's folders from the bottom up. A package imports from its own layer and those below.
var layers = []string{
	"validation",
	"internal/names",
	"internal/config",
	"internal/render",
	"tagging",
	"settings",
	"internal/component",
	"internal/resources/bucket", // The network makes a bucket for its flow logs.
	"network",
	"internal/resources",
	"hub",
	"cluster",
	"environment",
	"examples",
	"cmd/paddock-program",
	"mocks",
	"internal/cli",
	"cmd/paddock",
	"internal/dev",
	"acceptance",
}

// layerOf gives the position of the first layer that holds the package, or -1.
func layerOf(importPath string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return strings.HasPrefix(importPath+"/", module+layer+"/") })
}

func goList(t *testing.T, args ...string) string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	list.Dir = testkit.Root()
	output, err := list.Output()
	require.NoError(t, err)
	return string(output)
}

func TestImportsRunOneWay(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		importer := paths[0]
		assert.NotEqual(t, -1, layerOf(importer), "%s is in no layer: move it, or add its layer here and to docs/architecture.md", importer)
		for _, imported := range paths[1:] {
			assert.LessOrEqual(t, layerOf(imported), layerOf(importer), "%s imports %s, from a layer above its own", importer, imported)
		}
	}
}

// Users compile whatever the library imports, and each service of pulumi-aws takes minutes.
func TestTheLibraryImportsNothingHeavy(t *testing.T) {
	imports := goList(t, "-deps", "./environment", "./mocks")

	assert.NotRegexp(t, `aws-sdk-go|invopop`, imports)
	assert.ElementsMatch(t, strings.Fields("autoscaling cloudwatch ebs ec2 iam internal kms lb route53 s3 secretsmanager servicequotas ssm vpc"),
		collect(regexp.MustCompile(`pulumi-aws/sdk/v6/go/aws/(\w+)`).FindAllStringSubmatch(imports, -1), func(match []string) string { return match[1] }))
}
