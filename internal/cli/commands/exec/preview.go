package exec

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// skipCheckpointsVariable makes Pulumi serialize its state once, at the end of a run, and not after every step. A preview
// discards the state either way. Any other run that crashed would lose track of all that it had done.
const skipCheckpointsVariable = "PULUMI_SKIP_CHECKPOINTS"

// skipCheckpointsInPreview sets the variable for a command that is a preview, unless the user has set it.
func skipCheckpointsInPreview(command *exec.Cmd) {
	if _, given := os.LookupEnv(skipCheckpointsVariable); !given && isPreview(command.Args) {
		command.Env = append(command.Environ(), skipCheckpointsVariable+"=true")
	}
}

// isPreview reports whether a command line is certain to run one Pulumi preview and nothing else. In doubt it says no.
func isPreview(commandLine []string) bool {
	if strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe") != "pulumi" {
		return false
	}
	switch name, arguments := subcommand(commandLine[1:]); name {
	case "preview", "pre":
		return true
	case "destroy", "down", "dn", "refresh", "import":
		return hasPreviewOnly(arguments)
	}
	return false
}

// The flags of Pulumi 3.277 that may stand before the subcommand.
var (
	booleanFlags = []string{
		"--disable-integrity-checking", "--emoji", "-e", "--fully-qualify-stack-names", "-Q", "--logflow", "--logtostderr", "--non-interactive",
	}
	valueFlags = []string{
		"--color", "--config-file", "--cwd", "-C", "--memprofilerate", "--otel-traces", "--profiling", "--stack", "-s", "--tracing", "--verbose", "-v",
	}
)

// subcommand returns Pulumi's subcommand and what follows it. The name is empty if an unknown flag comes first, since the
// next word may be that flag's value.
func subcommand(words []string) (name string, arguments []string) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case !strings.HasPrefix(word, "-"):
			return word, words[i+1:]
		case slices.Contains(valueFlags, word):
			i++
		case mayTakeNextWord(word):
			return "", nil
		}
	}
	return "", nil
}

// hasPreviewOnly reports whether --preview-only is given as a flag, not as another flag's value, and is not turned off again.
func hasPreviewOnly(arguments []string) bool {
	const flag = "--preview-only"
	at := slices.Index(arguments, flag)
	if at < 0 || slices.Contains(arguments[:at], "--") || (at > 0 && mayTakeNextWord(arguments[at-1])) {
		return false
	}
	return !slices.ContainsFunc(arguments, func(word string) bool { return strings.HasPrefix(word, flag+"=") })
}

func mayTakeNextWord(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && !slices.Contains(booleanFlags, word)
}
