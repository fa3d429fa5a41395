package plugins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/constant"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/executable"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/paddock/paddock/sandbox/internal/tools"
)

// The environment variables with which a sandbox configures its language host.
const (
	// ProgramsVariable names the folder for compiled programs.
	ProgramsVariable = "PADDOCK_SANDBOX_PROGRAMS"
	// BuildEnvVariable holds a JSON list of NAME=value for `go build` alone, which may have modules to download.
	BuildEnvVariable = "PADDOCK_SANDBOX_BUILD_ENV"
)

// oldestGo is the real host's minimum, from its package goversion.
const oldestGo = "go1.14"

// languageHost stands in for pulumi-language-go. Its rules are those of sdk/go/pulumi-language-go/main.go in pulumi/pulumi, as of
// 3.260.
type languageHost struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	engineAddress string
	lifetime      context.Context
	running       sync.WaitGroup
}

func serveLanguage(ctx context.Context, engineAddress string) error {
	host := &languageHost{engineAddress: engineAddress, lifetime: ctx}
	defer host.running.Wait()
	return listen(ctx, func(server *grpc.Server) { pulumirpc.RegisterLanguageRuntimeServer(server, host) })
}

func (*languageHost) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: languageVersion}, nil
}

// GetRequiredPackages needs a go command even for a project with a `binary`, as the real one does. It returns no package, which is the
// real answer for a project without a go.mod. For any other, the engine asks only in order to download them early.
func (*languageHost) GetRequiredPackages(ctx context.Context, _ *pulumirpc.GetRequiredPackagesRequest) (*pulumirpc.GetRequiredPackagesResponse, error) {
	goCommand, err := executable.FindExecutable("go")
	if err != nil {
		return nil, fmt.Errorf("the Go language host needs a go command: %w", err)
	}
	output, err := exec.CommandContext(ctx, goCommand, "version").Output()
	if words := strings.Fields(string(output)); err != nil || len(words) < 3 || version.Compare(words[2], oldestGo) < 0 {
		return nil, errors.Join(fmt.Errorf("%s is not %s or later: it says %q", goCommand, oldestGo, output), err)
	}
	return &pulumirpc.GetRequiredPackagesResponse{}, nil
}

func (h *languageHost) Run(_ context.Context, request *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	h.running.Add(1)
	defer h.running.Done()
	program, err := h.program(request.GetInfo())
	if err != nil {
		return &pulumirpc.RunResponse{Error: err.Error()}, nil
	}
	variables, err := h.variables(request)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(h.lifetime, program)
	command.Dir, command.Env = request.GetPwd(), append(os.Environ(), variables...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	err = command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == constant.ExitStatusLoggedError {
		return &pulumirpc.RunResponse{Bail: true}, nil
	}
	if err != nil {
		return &pulumirpc.RunResponse{Error: "the program failed: " + err.Error()}, nil
	}
	return &pulumirpc.RunResponse{}, nil
}

// program returns the project's `binary`, or else builds its `main`. The real host's own function finds the binary: in the folder
// where the engine started the host, then below GOPATH if that is set, then on PATH.
func (h *languageHost) program(info *pulumirpc.ProgramInfo) (string, error) {
	options := info.GetOptions().GetFields()
	if option, given := options["binary"]; given {
		binary, isText := option.GetKind().(*structpb.Value_StringValue)
		switch {
		case !isText:
			return "", errors.New("the runtime option binary is not a string")
		case binary.StringValue != "" && options["buildTarget"].GetStringValue() != "":
			return "", errors.New("the runtime options binary and buildTarget exclude each other")
		case binary.StringValue != "":
			return executable.FindExecutable(binary.StringValue)
		}
	}
	var env []string
	if err := json.Unmarshal([]byte(os.Getenv(BuildEnvVariable)), &env); err != nil {
		return "", fmt.Errorf("reading %s: %w", BuildEnvVariable, err)
	}
	return tools.Build(h.lifetime, info.GetProgramDirectory(), os.Getenv(ProgramsVariable), env...)
}

// variables returns the environment variables from which the Go SDK learns about a run.
func (h *languageHost) variables(request *pulumirpc.RunRequest) ([]string, error) {
	config, err := json.Marshal(request.GetConfig())
	if err != nil {
		return nil, err
	}
	secretKeys, err := json.Marshal(request.GetConfigSecretKeys())
	if err != nil {
		return nil, err
	}
	return []string{
		"PULUMI_ORGANIZATION=" + request.GetOrganization(),
		"PULUMI_PROJECT=" + request.GetProject(),
		"PULUMI_ROOT_DIRECTORY=" + request.GetInfo().GetRootDirectory(),
		"PULUMI_STACK=" + request.GetStack(),
		"PULUMI_CONFIG=" + string(config),
		"PULUMI_CONFIG_SECRET_KEYS=" + string(secretKeys),
		"PULUMI_DRY_RUN=" + strconv.FormatBool(request.GetDryRun()),
		"PULUMI_PARALLEL=" + strconv.Itoa(int(request.GetParallel())),
		"PULUMI_MONITOR=" + request.GetMonitorAddress(),
		"PULUMI_ENGINE=" + h.engineAddress,
	}, nil
}
