package target

import (
	"context"
)

// HubStack returns the flags that select the stack in `from`, or nil if the stack has no `from`.
func (f *Flags) HubStack(ctx context.Context) *Flags {
	if from := f.From(ctx); from != "" {
		return &Flags{stack: from, folder: f.folder}
	}
	return nil
}

// ExportWithSecrets returns the stack's state. Its error quotes none of it.
func (f *Flags) ExportWithSecrets(ctx context.Context) ([]byte, error) {
	arguments := []string{"stack", "export", "--show-secrets"}
	if f.stack != "" {
		arguments = append(arguments, "--stack", f.stack)
	}
	return f.pulumi(ctx, arguments...)
}
