package initcmd

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paddock/paddock/internal/config/check"
	"github.com/paddock/paddock/validation"
)

// question asks for the value of a flag that has no default.
type question struct {
	flag, prompt, example string
	isAnswered            bool
	set                   func(answer string)
}

func (c *choices) openQuestions() []question {
	return slices.DeleteFunc([]question{
		{"--region", "AWS region", "eu-west-1", c.Region != "", func(answer string) { c.Region = answer }},
		{"--domain", "DNS domain, which need not be registered", "prod.example.com", c.Domain != "", func(answer string) { c.Domain = answer }},
		{"--admin-cidr", "Your public IP addresses, as CIDRs", "203.0.113.7/32", len(c.AdminCIDRs) > 0, func(answer string) {
			c.AdminCIDRs = strings.Fields(strings.ReplaceAll(answer, ",", " "))
		}},
	}, func(q question) bool { return q.isAnswered })
}

// complete asks for what no flag gave, until the stack file plans.
func complete(command *cobra.Command, c *choices) error {
	open := c.openQuestions()
	if input, isFile := command.InOrStdin().(*os.File); len(open) > 0 && (!isFile || !term.IsTerminal(int(input.Fd()))) {
		return check.Run(func(root check.Field) {
			for _, q := range open {
				root.Key(q.flag).Refusef("is missing, and there is no terminal to ask on; give it, as in %s %s", q.flag, q.example)
			}
		})
	}
	answers := bufio.NewScanner(command.InOrStdin())
	for asking := open; ; {
		for _, q := range asking {
			if err := q.ask(command, answers); err != nil {
				return err
			}
		}
		err := c.plan()
		if asking = wronglyAnswered(open, err); len(asking) == 0 {
			return err
		}
		command.PrintErrln(err)
	}
}

func (q question) ask(command *cobra.Command, answers *bufio.Scanner) error {
	for {
		command.PrintErrf("%s (such as %s): ", q.prompt, q.example)
		if !answers.Scan() {
			return fmt.Errorf("\nnothing was written; answer the question, or give %s", q.flag)
		}
		if answer := strings.TrimSpace(answers.Text()); answer != "" {
			q.set(answer)
			return nil
		}
	}
}

// wronglyAnswered returns the questions whose answers a plan refused.
func wronglyAnswered(asked []question, planErr error) []question {
	mistakes, _ := errors.AsType[validation.Errors](planErr)
	return slices.DeleteFunc(slices.Clone(asked), func(q question) bool {
		return !slices.ContainsFunc(mistakes, func(mistake validation.Error) bool { return mistake.Path == q.flag })
	})
}
