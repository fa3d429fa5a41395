package accountfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/paddock/paddock/internal/cli/awserror"
)

// reader fills an account file. It keeps the errors, so that one run names all the missing permissions that it meets.
type reader struct {
	config aws.Config
	ec2    *ec2.Client
	stack  Stack
	file   *file

	// caller is the ARN of the identity that reads.
	caller   string
	allZones []route53types.HostedZone
	// asked holds each action with its subject, and refused each action that is not tried again.
	asked    map[[2]string]bool
	refused  map[string]bool
	warnings []string
	denied   []error
	// failure is any other error. It ends the reading.
	failure error
}

func newReader(config aws.Config, stack Stack) *reader {
	return &reader{config: config, ec2: ec2.NewFromConfig(config), stack: stack, file: &file{}, asked: map[[2]string]bool{}, refused: map[string]bool{}}
}

// require makes a call, named by its IAM action, once for each subject.
func (r *reader) require(action, subject string, call func() error) {
	switch err := r.once(action, subject, call); {
	case awserror.IsDenied(err):
		r.denied = append(r.denied, fmt.Errorf("%s: is denied; allow it for %s", action, r.caller))
	case err != nil:
		r.failure = fmt.Errorf("%s: %w", action, err)
	}
}

// attempt is [reader.require] for what a plan can do without. The topic completes "the plan does not check".
func (r *reader) attempt(action, subject, topic string, call func() error) {
	switch err := r.once(action, subject, call); {
	case awserror.IsDenied(err):
		r.warn(fmt.Sprintf("%s: is denied, so the plan does not check %s; allow it for %s", action, topic, r.caller))
	case errors.Is(err, context.Canceled):
		r.failure = err
	case err != nil:
		r.warn(fmt.Sprintf("%s: failed (%v), so the plan does not check %s; try again", action, err, topic))
	}
}

func (r *reader) once(action, subject string, call func() error) error {
	if r.failure != nil || r.refused[action] || r.asked[[2]string{action, subject}] {
		return nil //nolint:nilerr // The earlier failure is reported once.
	}
	r.asked[[2]string{action, subject}] = true
	err := call()
	r.refused[action] = err != nil
	return err
}

func (r *reader) warn(warning string) {
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// unless drops the error with which AWS says that a thing does not exist. The plan reports that at its field.
func unless(code string, err error) error {
	if awserror.Code(err) == code {
		return nil
	}
	return err
}
