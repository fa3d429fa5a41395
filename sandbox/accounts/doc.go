// Package accounts has no code. Its test takes the example company up and down in the sandbox: a hub, and clusters in two
// other AWS accounts that reach it by PrivateLink.
package accounts
