// Package awserror reads the errors of the AWS SDK.
package awserror

import (
	"errors"
	"strings"

	"github.com/aws/smithy-go"
)

// Code returns AWS's code for an error, or "" if it is no answer of AWS.
func Code(err error) string {
	if refusal, is := errors.AsType[smithy.APIError](err); is {
		return refusal.ErrorCode()
	}
	return ""
}

// IsDenied reports whether AWS refused a call for lack of a permission.
func IsDenied(err error) bool {
	code := Code(err)
	return code == "UnauthorizedOperation" || strings.HasPrefix(code, "AccessDenied")
}
