// Package examples has no code. Its tests take the examples up in the sandbox, open a saved state, and install Paddock
// as a user would, as a module and from its archive.
package examples
