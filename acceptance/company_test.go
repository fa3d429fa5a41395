package acceptance_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachStackPaysItsOwnPartOfPrivateLink(t *testing.T) {
	all := examples(t)
	type line struct {
		Part    string
		Monthly float64
	}
	for name, c := range map[string]struct {
		stack   stack
		monthly float64
	}{
		"a hub with one other region": {all["company.hub"], 0.05 * 730},
		"a hub with none":             {all["company.hub"].replace(t, "regions: [us-west-2]", "regions: [us-east-2]"), 0},
		"an endpoint in one zone":     {all["company.dev"], 0.01 * 730},
		"an endpoint in two zones":    {all["company.prod"], 2 * 0.01 * 730},
		"only S3's gateway endpoint":  {all["smallest.dev"], 0},
	} {
		var printed struct{ Cost struct{ Lines []line } }
		parseJSON(t, c.stack.json(t), &printed)
		total := 0.0
		for _, l := range where(printed.Cost.Lines, func(l line) bool { return l.Part == "PrivateLink" }) {
			total += l.Monthly
		}
		assert.InDelta(t, c.monthly, total, 0.001, name)
	}
}

func TestTheExampleCompanyIsSound(t *testing.T) {
	for _, name := range []string{"hub", "dev", "prod"} {
		p := examples(t)["company."+name].plan(t)
		assertSound(t, p)
		assert.Contains(t, only(t, p.Warnings), "paddock exec", name)
	}
}
