// Command company builds what the stack files beside it describe.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/environment"
)

func main() { pulumi.Run(environment.Program) }
