package accountfile

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/paddock/paddock/internal/cli/awspages"
	"github.com/paddock/paddock/internal/names/pinvalue"
	"github.com/paddock/paddock/mocks"
)

// claims keeps the SSM parameters by which other stacks hold the names of an environment and of its clusters. The stack's own
// state would not fit a plan, whose IDs are placeholders: every node would seem to change.
func (r *reader) claims(ctx context.Context, args mocks.Value) {
	path := args.Get("path").Text()
	if !args.Get("recursive").Bool() { // This reads the health of the stack's own servers.
		return
	}
	r.require("ssm:GetParametersByPath", path, func() error {
		input := &ssm.GetParametersByPathInput{Path: &path, Recursive: new(true)}
		return awspages.Each(ctx, ssm.NewGetParametersByPathPaginator(ssm.NewFromConfig(r.config), input), func(page *ssm.GetParametersByPathOutput) {
			for _, parameter := range page.Parameters {
				var claim struct{ Owner string }
				if json.Unmarshal([]byte(aws.ToString(parameter.Value)), &claim) == nil && claim.Owner != "" && !r.stack.is(claim.Owner) {
					r.file.Parameters.put(parameter.Name, types.Parameter{Name: parameter.Name, Type: parameter.Type, Value: parameter.Value})
				}
			}
		})
	})
}

// is reports whether a claim's owner, "project/stack", is this stack.
func (s Stack) is(owner string) bool {
	project, name, _ := strings.Cut(pinvalue.StackOf(owner), "/")
	return name == s.Name && (s.Project == "" || project == s.Project)
}
