package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/paddock/paddock/internal/names/naming"
)

const hidden = "[secret]"

// Secret is a string that is never shown: it prints and encodes as [secret], and reaches resources as a secret Output. Pulumi does
// not mark secure values inside a config object as secret, so this type has to.
type Secret struct {
	// value is a pointer, so that not even reflection prints it.
	value *secretValue
}

type secretValue struct {
	input pulumi.StringInput
	// encrypted marks a secure value that was read without its key, as `paddock plan` does.
	encrypted bool
}

// NewSecret wraps a pulumi.String or an Output.
func NewSecret(input pulumi.StringInput) Secret {
	if text, plain := input.(pulumi.String); input == nil || plain && text == "" {
		return Secret{}
	}
	return Secret{&secretValue{input: input}}
}

// IsZero reports whether no secret was given.
func (s Secret) IsZero() bool { return s.value == nil }

// Output returns the value as a secret Output.
func (s Secret) Output() pulumi.StringOutput {
	var input pulumi.StringInput = pulumi.String("")
	if s.value != nil {
		input = s.value.input
	}
	return pulumi.ToSecret(input.ToStringOutput()).(pulumi.StringOutput)
}

// Reveal returns the plaintext, if it is known before any resource is created.
func (s Secret) Reveal() (text string, known bool) {
	if s.value == nil || s.value.encrypted {
		return "", false
	}
	plain, known := s.value.input.(pulumi.String)
	return string(plain), known
}

// Format prints [secret] under every verb.
func (Secret) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, hidden) }

// MarshalJSON encodes the string [secret].
func (Secret) MarshalJSON() ([]byte, error) { return json.Marshal(hidden) }

// UnmarshalJSON accepts a string, or a stack file's {"secure": ...}, which becomes a secret with an unknown value.
func (s *Secret) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*s = NewSecret(pulumi.String(text))
		return nil
	}
	var secure map[string]string
	if json.Unmarshal(data, &secure) != nil || len(secure) != 1 || secure["secure"] == "" {
		return errors.New("is not a string")
	}
	// The digest lets a comparison of two plans see that the value was set anew.
	*s = Secret{&secretValue{input: pulumi.String(hidden + naming.Digest(secure["secure"])), encrypted: true}}
	return nil
}
