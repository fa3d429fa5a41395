// Package bench measures the CPU time of real previews and updates, with checkpoints on as users have them.
package bench
