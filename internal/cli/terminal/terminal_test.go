package terminal

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTextIsLeft(t *testing.T) {
	for given, want := range map[string]string{
		"[\x1b[0;32m  OK  \x1b[0m] Started\r\r\n\tgrün": "[  OK  ] Started\n\tgrün",
		"\x1b]0;title\x07a\x1b]8;;link\x1b\\b":          "ab",
		"failed\rfine":                                  "failed\nfine",
		"a\x1bc\x08\x00\x7f\u009b2J\u202eb":             "ac2Jb",
		"\x1b\x1b[m[2J":                                 "[2J",
		"\x9b2J":                                        "\ufffd2J",
	} {
		assert.Equal(t, want, Text(given))
	}
	assert.Equal(t, "one two", Line(" one\r\n\t\x1b[1mtwo\n"))
}
