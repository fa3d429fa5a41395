package logs

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"

	"github.com/paddock/paddock/internal/cli/commands/target"
	"github.com/paddock/paddock/internal/dev/testkit/awsstub"
	"github.com/paddock/paddock/internal/names/tagkey"
)

func answer(input any) (any, error) {
	if console, is := input.(*ec2.GetConsoleOutputInput); is {
		id, latest := *console.InstanceId, aws.ToBool(console.Latest)
		text := map[bool]string{true: "latest", false: "saved"}[latest] + " \x1b[32mof\x1b[0m " + id + "\r\n"
		switch {
		case id == "i-denied":
			return nil, &smithy.GenericAPIError{Code: "UnauthorizedOperation"}
		case id == "i-xen" && latest:
			return nil, &smithy.GenericAPIError{Code: "UnsupportedOperation"}
		case id == "i-new", id == "i-failed" && latest:
			return &ec2.GetConsoleOutputOutput{}, nil
		}
		return &ec2.GetConsoleOutputOutput{Output: new(base64.StdEncoding.EncodeToString([]byte(text)))}, nil
	}
	var found types.Reservation
	for minute, fields := range [][4]string{
		{"i-old", "terminated", tagkey.Server, "hub-a"}, {"i-failed", "terminated", tagkey.Server, "hub-a"}, {"i-new", "pending", tagkey.Server, "hub-a"},
		{"i-xen", "running", tagkey.Role, "bastion"}, {"i-node", "running", "Name", "dev-apps-1"}, {"i-denied", "running", "Name", "odd\x1b[2J"},
	} {
		found.Instances = append(found.Instances, types.Instance{
			InstanceId: &fields[0], State: &types.InstanceState{Name: types.InstanceStateName(fields[1])},
			Tags: []types.Tag{{Key: &fields[2], Value: &fields[3]}}, LaunchTime: new(time.Unix(int64(minute)*60, 0)),
		})
	}
	return &ec2.DescribeInstancesOutput{Reservations: []types.Reservation{found}}, nil
}

func TestPrintsTheConsoleThatHasSomethingToSay(t *testing.T) {
	for name, want := range map[string]struct{ out, rest string }{
		"dev-apps-1": {"latest of i-node\n", "that was i-node (running"},
		"i-old":      {"latest of i-old\n", "that was i-old (terminated"},
		"bastion":    {"saved of i-xen\n", "that was i-xen"},
		"hub-a":      {"saved of i-failed\n", "`paddock logs i-old`"},
		"i-new":      {"", "EC2 has no console output of i-new"},
		"i-denied":   {"", "AWS denied ec2:GetConsoleOutput"},
		"hub-z":      {"", "It has these:\n  bastion i-xen running\n  dev-apps-1 i-node running\n  hub-a i-failed terminated\n"},
		"":           {"", "\n  odd i-denied running"},
	} {
		var out, rest strings.Builder
		err := printConsole(t.Context(), target.Target{Name: "dev", AWS: awsstub.Config(answer)}, name, &out, &rest)
		if assert.Equal(t, want.out == "", err != nil, name) && err != nil {
			rest.WriteString(err.Error())
		}
		assert.Equal(t, want.out, out.String(), name)
		assert.Contains(t, rest.String(), want.rest, name)
	}
}
