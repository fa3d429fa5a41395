// Package awsfront is the sandbox's stand-in for AWS. It runs moto behind a layer, the front, that rejects what AWS
// rejects, fills gaps in moto, and simulates the boot of hub and Vault servers. It serves every account, region and
// partition on one loopback port.
package awsfront

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/paddock/paddock/sandbox/internal/tools"
)

// AccountID is the ID of the default account. A caller acts in another with an access key that the other has issued, or
// with that account's ID as its access key.
const AccountID = "123456789012"

//go:embed front/*.py
var sources embed.FS

// Options says how to start a Front.
type Options struct {
	// Account is the path of an account file, whose contents exist from the start under the same ids. It is optional.
	Account string
	// OtherAccounts has the account files of other accounts, by account ID. An account needs none to be used.
	OtherAccounts map[string]string
	// Log receives a line for each rejected call, each server that stays unhealthy and each error in the stand-in
	// itself.
	Log io.Writer
}

// Front is a running stand-in. Its methods are safe for concurrent use.
type Front struct {
	// URL is the value for AWS_ENDPOINT_URL. Any access key will do until CheckSignatures is called.
	URL string

	account string
	*process
}

// process is what the Fronts of all accounts share.
type process struct {
	client  *http.Client
	watcher watcher
	hosts   atomic.Pointer[[]string]
	stop    func() error
}

// In returns the same stand-in, with Do, StartProxy and the controls of single servers and instances acting in an account.
// An empty ID means the default account.
func (f *Front) In(accountID string) *Front {
	return &Front{URL: f.URL, account: cmp.Or(accountID, AccountID), process: f.process}
}

// Account returns the ID of the account that this Front acts in.
func (f *Front) Account() string { return f.account }

// Start runs the stand-in until Close is called or this process ends. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Front, error) {
	python, err := tools.Program(ctx, tools.MotoPython)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "paddock-aws-")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	front, err := launch(ctx, python, dir, options)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the AWS stand-in: %w", err), os.RemoveAll(dir))
	}
	return front, nil
}

func launch(ctx context.Context, python, dir string, options Options) (*Front, error) {
	command := exec.Command(python, "-s", "-P", "-m", "front.main")
	if options.Account != "" {
		command.Args = append(command.Args, AccountID+"="+options.Account)
	}
	for id, file := range options.OtherAccounts {
		command.Args = append(command.Args, id+"="+file)
	}
	// Nothing is inherited, so that botocore finds no proxy, no profile and no real credentials.
	command.Env = []string{
		"PYTHONPATH=" + dir, "PYTHONUTF8=1", "HOME=" + filepath.Join(dir, "home"), "MOTO_EC2_LOAD_DEFAULT_AMIS=false",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none",
		"MOTO_S3_ALLOW_CROSSACCOUNT_ACCESS=false",
	}
	command.Stderr = options.Log
	// The program ends when its input closes, which also happens if this process is killed.
	lifeline, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	stop := sync.OnceValue(func() error { return errors.Join(lifeline.Close(), command.Wait(), os.RemoveAll(dir)) })
	defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()

	line, _ := bufio.NewReader(output).ReadString('\n')
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "http://") {
		return nil, errors.Join(errors.New(line), ctx.Err(), stop())
	}
	return &Front{URL: line, account: AccountID, process: &process{client: &http.Client{Transport: &http.Transport{}}, stop: stop}}, nil
}

// Close stops the stand-in and discards its state.
func (f *Front) Close() error {
	f.client.CloseIdleConnections()
	return errors.Join(f.stop(), f.watcher.close())
}

// Error is an AWS API error, as Do returns it.
type Error struct {
	Code    string
	Message string
}

// Error implements error.
func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Do calls AWS as some other user of the account would, without an SDK. The action is written "ec2:CreateTags", with
// the AWS CLI's service names except "elbv2", "elb" and "s3". Input and output have the shape of the CLI's JSON; either
// may be nil. Blobs are given as plain strings, but user data as base64. An API error is an *Error. These calls bypass
// Calls, OnCall, Inject and the signature check.
func (f *Front) Do(region, action string, input, output any) error {
	return f.control("do", map[string]any{"Region": region, "Action": action, "Input": input}, output)
}

func (f *Front) control(name string, input, output any) error {
	body, err := json.Marshal(input)
	if err != nil {
		return err
	}
	response, err := f.client.Post(f.URL+"/_front/"+name+"?account="+f.account, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		refusal := &Error{}
		if err := json.NewDecoder(response.Body).Decode(refusal); err != nil {
			return err
		}
		return refusal
	}
	if output == nil {
		output = &json.RawMessage{}
	}
	return json.NewDecoder(response.Body).Decode(output)
}
