package environment

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/component"
)

// declareDestroyGuard makes a protected environment refuse a destroy as a whole. Without a preview, the engine spares only protected
// resources and their dependencies, so it would delete the CA, the admin password and the addresses. The guard is a protected
// resource that depends on all the others.
//
// It must be called last. The guard exists even without protect, since Pulumi must unprotect it before it can be deleted.
func declareDestroyGuard(builder *component.Builder, children *component.Children, protect bool) {
	var guarded []pulumi.Resource
	if protect {
		guarded = children.Declared()
	}
	component.NewChild(builder, pulumi.NewStash, "protect", &pulumi.StashArgs{Input: pulumi.String("guard")}, component.Protect(protect),
		pulumi.DependsOn(guarded))
}
