package pinvalue

import "strings"

// StackOf returns the "project/stack" in a value of the pin "owner". The value ends in plus signs if a stack of that name has
// lost its state; see component.Builder.ClaimName.
func StackOf(owner string) string { return strings.TrimRight(owner, "+") }
