// Command paddock-program is the Pulumi program that builds what paddock:environment describes. The root project compiles it, and
// a project from `paddock init` runs it prebuilt.
//
// It is not a mode of the paddock command. An older paddock would print its help and exit with 0, and Pulumi would then delete
// every resource.
package main

import (
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/internal/config/release"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == "--version" {
		fmt.Println("paddock-program version", release.Running())
		return
	}
	pulumi.Run(func(ctx *pulumi.Context) error {
		if err := release.Running().Check(config.Get(ctx, release.VersionKey)); err != nil {
			return err
		}
		return environment.Program(ctx)
	})
}
