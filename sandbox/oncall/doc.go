// Package oncall tests `paddock status` and `paddock logs` on one stack, which it breaks in one way after another.
package oncall
