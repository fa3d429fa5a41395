// Package terminal makes text from other systems safe to print, so that it cannot move the cursor or change the terminal.
package terminal

import (
	"regexp"
	"strings"
	"unicode"
)

// escapeSequence matches the control sequences and operating system commands of ECMA-48, such as the colours of a boot log.
var escapeSequence = regexp.MustCompile("\x1b(\\[[0-?]*[ -/]*[@-~]|\\][^\x07\x1b\n]*(\x07|\x1b\\\\))")

// Text keeps printable characters, tabs and line breaks. A carriage return, which would overwrite its line, breaks it instead.
func Text(text string) string {
	text = lineBreak.ReplaceAllString(escapeSequence.ReplaceAllString(text, ""), "\n")
	return strings.Map(func(character rune) rune {
		if character == '\n' || character == '\t' || unicode.IsGraphic(character) {
			return character
		}
		return -1
	}, text)
}

var lineBreak = regexp.MustCompile("\r+\n?")

// Line is [Text] on one line, with single spaces between its words.
func Line(text string) string { return strings.Join(strings.Fields(Text(text)), " ") }
