package acceptance_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/baseline"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/mocks"
)

const (
	reviewedKey    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJdbV16Wp25yCj1jmttEf3AyuNtKq08nSWS+Wkn6MyfW"
	reviewedSignOn = "hub: {sso: {oidc: {issuer: 'https://login.example.org', clientId: rancher, clientSecret: hunter2-plain}, %s}}"
)

// against runs `paddock plan --against`, with a copy of the old file that is not named after the stack.
func (s stack) against(t *testing.T, old stack, flags ...string) outcome {
	return s.command(t, append(flags, "--against", write(t, "base.yaml", old.text))...)
}

func inOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestAnEditIsReviewedInTheUsersTerms(t *testing.T) {
	pools := func(workers string) string { return onCluster("pools: {" + controlPool + ", " + workers + "}") }
	podRole := func(action string) string {
		return onCluster(`podRoles: {web: {namespace: shop, serviceAccount: web, policy: '{"Version": "2012-10-17", "Statement": ` +
			`[{"Effect": "Allow", "Action": [` + action + `], "Resource": "arn:aws:s3:::a/*"}]}'}}`)
	}
	mirror := func(ciphertext string) string {
		return "mirrors: {registries: {docker.io: {endpoints: ['https://mirror.example.com'], username: a, password: {secure: '" + ciphertext + "'}}}}"
	}
	manifests := func(objects ...string) string {
		return "manifests: [" + strings.Join(collect(objects, func(object string) string {
			kind, name, _ := strings.Cut(object, " ")
			return "'{apiVersion: v1, kind: " + kind + ", metadata: {name: " + name + "}}'"
		}), ", ") + "]"
	}
	const loneEtcdNode = "riskEtcd: true, pools: {all: {roles: [etcd, controlPlane, worker], count: 1, instanceType: %s}}"
	for name, c := range map[string]struct {
		old, edited string
		// want are the headline, and parts of the rest.
		want []string
	}{
		"a tag": {"{}", "tags: {Team: shop}", []string{"The edit replaces every node over three runs.",
			"pool control main has every node replaced (3), one zone in each of the runs 1, 2 and 3", "pool workers main has every node replaced (3), in run 1"}},
		"a new AMI": {"{}", "image: {generation: 2}", []string{"The edit rolls the hub, replaces the bastion and replaces every node over three runs."}},
		"larger workers": {pools("workers: {count: 3}"), pools("workers: {count: 3, instanceType: t3.xlarge}"), []string{"The edit replaces 3 nodes.",
			"goes from 3 x t3.large to 3 x t3.xlarge", "the stack +182.20 USD a month, from 924.03 to 1106.23", "its share main +182.21"}},
		"fewer workers": {pools("workers: {count: 3}"), pools("workers: {count: 2}"), []string{"The edit replaces no server or node and loses no data.", "-63.94 USD"}},
		"spot workers": {pools("workers: {count: 3}"), pools("workers: {count: 3, spot: true}"), []string{"The edit replaces 3 nodes.",
			"+0.00 USD a month, from 924.03 to 924.03, with spot instances at their on-demand price"}},
		"an autoscaled pool": {pools("workers: {autoscale: {min: 3, max: 6}}"), pools("workers: {autoscale: {min: 3, max: 6}, instanceType: t3.xlarge}"),
			[]string{"The edit replaces up to 6 nodes.", "at max +364.4"}},
		"a renamed pool": {pools("workers: {count: 3}"), pools("apps: {count: 3}"), []string{"The edit deletes 1 pool.",
			"pool workers main is deleted with 3 nodes", "pool apps main is added, with 3 x t3.large"}},
		"an upgrade":            {onCluster("version: v1.33.5+rke2r1"), "{}", []string{"The edit upgrades 1 cluster.", "go from v1.33.5+rke2r1 to v1.34.10+rke2r1 in place"}},
		"larger servers":        {"{}", "hub: {instanceType: t3.2xlarge}", []string{"The edit rolls the hub.", "hub-a, hub-b and hub-c get new instances one at a time"}},
		"the only server":       {"hub: {zones: [a]}", "hub: {zones: [a], instanceType: t3.2xlarge}", []string{"The edit rolls the hub.", "is down meanwhile"}},
		"an encrypted password": {mirror("v1:a"), mirror("v1:b"), []string{"The edit rolls the hub."}},
		"no Vault":              {"vault: {}", "{}", []string{"The edit deletes Vault.", "the volume of vault-b is deleted", "Vault's KMS key is deleted"}},
		"no cluster":            {"clusters: {old: {version: v1.34.10+rke2r1}}", "{}", []string{"The edit deletes the cluster old.", "its share old -400.05"}},
		"no flow logs":          {"network: {flowLogs: true}", "{}", []string{"The edit deletes data.", "the bucket flow-logs is deleted"}},
		"a restore":             {"{}", "hub: {restore: monday.zip}", []string{"The edit restores a snapshot and rolls the hub.", "the hub goes back to the snapshot monday.zip"}},
		"no protect":            {"protect: true", "{}", []string{"The edit lifts the protection."}},
		"another CIDR": {"{}", "adminCidrs: [203.0.113.8/32]", []string{"The edit changes who has access.",
			"203.0.113.7/32 loses bastion ssh on 22", "203.0.113.8/32 gains hub internal balancer on 443"}},
		"another account": {"hub: {privateLink: {accounts: ['210987654321']}}", "hub: {privateLink: {accounts: ['310987654321']}}", []string{
			"The edit changes who has access.", "account 210987654321 loses the right to create an endpoint for Rancher in us-east-1 account 310987654321 gains"}},
		"an SSH key": {"{}", "sshKeys: ['" + reviewedKey + " laptop']", []string{"The edit changes who has access.", " laptop gains SSH to the bastion and the servers"}},
		"a node's SSH key": {onCluster("ssh: {keys: ['" + reviewedKey + "']}"), "{}", []string{"The edit changes who has access and replaces every node over three runs.",
			"main loses SSH to the nodes"}},
		"an administrator": {fmt.Sprintf(reviewedSignOn, "adminGroups: [a], userGroups: [b]"), fmt.Sprintf(reviewedSignOn, "adminGroups: [b]"), []string{
			"The edit changes who has access.", "group a loses the login to Rancher", "group a loses the role admin", "group b gains the role admin"}},
		"teams": {onCluster("projects: {shop: {viewerGroups: [dev]}}"), onCluster("ownerGroups: [sre], projects: {shop: {memberGroups: [dev]}}"), []string{
			"The edit changes who has access.", "group sre main gains the role cluster-owner",
			"group dev main gains the role project-member in the project shop", "group dev main loses the role read-only in the project shop"}},
		"a cluster's manifests": {onCluster(manifests("Namespace shop", "ConfigMap a")), onCluster(manifests("ConfigMap a, namespace: default")), []string{
			"The edit deletes Kubernetes objects.", "CLUSTER Namespace shop main is gone from the cluster's manifests, and is deleted with what it owns COST"}},
		"the hub's manifests": {"hub: {" + manifests("ConfigMap a, namespace: shop") + "}", "{}", []string{
			"The edit deletes Kubernetes objects.", "ConfigMap shop/a is gone from the hub's manifests"}},
		"fewer snapshots":   {"{}", onCluster("snapshots: {keep: 2}"), []string{"The edit keeps fewer snapshots.", "keeps 2 instead of 20"}},
		"default snapshots": {onCluster("snapshots: {}"), "{}", []string{"The edit keeps fewer snapshots.", "may be deleted from the bucket"}},
		"riskEtcd":          {"{}", onCluster("riskEtcd: true"), []string{"The edit puts etcd at risk."}},
		"riskEtcd left on": {onCluster(fmt.Sprintf(loneEtcdNode, "t3.large")), onCluster(fmt.Sprintf(loneEtcdNode, "t3.xlarge")), []string{
			"The edit puts etcd at risk and replaces every node."}},
		"no load balancer": {"{}", onCluster("balancer: false"), []string{"The edit deletes 1 load balancer.", "its DNS names no longer answer"}},
		"a newer Rancher":  {"{}", "hub: {rancherVersion: 2.14.3}", []string{"The edit rolls the hub.", "Rancher goes from 2.13.3 to 2.14.3"}},
		"a new token":      {"{}", "hub: {tokenGeneration: 2}", []string{"The edit replaces no server or node and loses no data."}},
		"RKE2's settings": {"{}", onCluster("rke2Config: {kubelet-arg: [max-pods=200]}"), []string{
			"The edit replaces no server or node and loses no data.", "all pools main restart RKE2"}},
		"no isolation": {"{}", onCluster("networkPolicy: false"), []string{"The edit changes who has access.", "every pod main gains the pods of other projects"}},
		"sudo": {onCluster("ssh: {user: ops, keys: ['" + reviewedKey + "']}"), onCluster("ssh: {user: ops, groups: [sudo], keys: ['" + reviewedKey + "']}"), []string{
			"The edit changes who has access and replaces every node over three runs.", "main gains sudo on the nodes"}},
		"a namespace less": {onCluster("projects: {shop: {namespaces: [a, b]}}"), onCluster("projects: {shop: {namespaces: [a]}}"), []string{
			"The edit replaces no server or node and loses no data.", "run 1 updates 1; leaves behind 1 Namespace"}},
		"a pod's policy": {podRole(`"s3:GetObject"`), podRole(`"s3:GetObject", "s3:PutObject"`), []string{"The edit changes who has access.",
			"CLUSTER service account shop/web main gains s3:PutObject on arn:aws:s3:::a/* COST"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := withOptions(t, c.edited).against(t, withOptions(t, c.old))
			require.Equal(t, outcome{stdout: result.stdout}, result)
			headline, _, _ := strings.Cut(result.stdout, "\n")
			assert.Equal(t, c.want[0], headline)
			for _, part := range c.want[1:] {
				assert.Contains(t, inOneLine(result.stdout), part)
			}
			assert.NotContains(t, result.stdout, "hunter2")
		})
	}
}

func TestAReviewNamesTheConfigThatItCannotFollow(t *testing.T) {
	old := readCase(t, "stacks/smallest")
	for key, edited := range map[string]stack{
		"aws:profile":       old.replace(t, "  aws:region:", "  aws:profile: hunter2\n  aws:region:"),
		"hub.pluginVersion": old.plus(t, "hub: {pluginVersion: 12.0.0}"),
	} {
		for _, result := range []outcome{edited.against(t, old), old.against(t, edited)} {
			assert.Regexp(t, "^The edit changes config that a review cannot follow. WARNINGS ! "+key+": changes", inOneLine(result.stdout))
			assert.NotContains(t, result.stdout, "hunter2")
		}
		assert.Contains(t, edited.against(t, old, "--json").stdout, key+": changes")
	}
}

func TestRemovingAZoneIsAnOutage(t *testing.T) {
	inZones := func(zones string) stack {
		s := withOptions(t, "{network: {zones: "+zones+"}, "+onCluster("pools: {control: {roles: [etcd, controlPlane], zones: [a, b, c]}, workers: {count: 2}}")+"}")
		s.Account = write(t, "account.json", toJSON(t, object{"AvailabilityZones": collect(list{"a", "b", "c", "d"}, func(zone any) object {
			return object{"ZoneName": fmt.Sprint("us-east-1", zone)}
		})}))
		return s
	}
	three, four := inZones("[a, b, c]"), inZones("[a, b, c, d]")
	assert.Regexp(t, "^The edit replaces 1 load balancer. .* the internal balancer main is deleted and created again", inOneLine(three.against(t, four).stdout))
	assert.Contains(t, four.against(t, three).stdout, "The edit replaces no server or node")
}

func TestAnEditIsRefusedAsPulumiWouldRefuseIt(t *testing.T) {
	smallest := readCase(t, "stacks/smallest")
	for want, c := range map[string][2]stack{
		"domain: was dev.example.com and cannot become":                      {smallest, withOptions(t, "domain: new.example.com")},
		"clusters.main.version: ":                                            {smallest, withOptions(t, onCluster("version: v1.33.5+rke2r1"))},
		"clusters.shop: ":                                                    {smallest, smallest.replace(t, " main:", " shop:")},
		"bastion.enabeld: is not a known key":                                {smallest, withOptions(t, "bastion: {enabeld: true}")},
		"protect: Pulumi refuses to delete the ebs Volume env.vault.vault-a": {withOptions(t, "{protect: true, vault: {}}"), withOptions(t, "protect: false")},
	} {
		for _, flags := range [][]string{nil, {"--markdown"}, {"--json"}} {
			result := c[1].against(t, c[0], flags...)
			assert.Equal(t, 1, result.status, want)
			assert.Contains(t, result.stderr, want)
			if flags == nil {
				assert.Contains(t, inOneLine(result.stdout), "The edit is refused. REFUSED ! "+want[:7])
			}
		}
	}
	assert.Regexp(t, `^--against: .*base.yaml cannot be planned.*\nbastion.enabeld: `, smallest.against(t, withOptions(t, "bastion: {enabeld: true}")).stderr)
	assert.Contains(t, smallest.command(t, "--against", "absent.yaml").stderr, "cannot read the stack file")
	assert.Empty(t, paddock("plan", "absent.yaml", "--against", smallest.save(t)).stdout, "a missing file is no refused edit")
	assert.Contains(t, stack{name: "dev"}.against(t, smallest).stdout, "the stack file is empty")
	assert.Contains(t, smallest.command(t, "--markdown").stderr, "add --against")
}

func TestAFileAgainstItselfChangesNothing(t *testing.T) {
	for _, name := range casesIn(t, "stacks") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := readCase(t, "stacks/"+name)
			assert.Equal(t, outcome{stdout: "The edit changes nothing.\n"}, s.against(t, s))
		})
	}
	commented := withOptions(t, "sshKeys: ['"+reviewedKey+" new']").against(t, withOptions(t, "sshKeys: ['"+reviewedKey+" old']"))
	assert.Equal(t, outcome{stdout: "The edit changes nothing.\n"}, commented)
}

func TestAnEditOfAStackThatBorrows(t *testing.T) {
	t.Run("from another stack", func(t *testing.T) {
		old := stack{name: "extra", text: clusterStack}
		old.Ref = baseline.Path("ref-v1.json")
		old = old.replace(t, "eu-west-1", "us-east-1").edit(t, func(environment object) { delete(at(environment, "clusters", "extra"), "vaultRoles") })
		result := old.plus(t, "{from: acme/paddock/renamed, clusters: {extra: {tags: {Team: shop}}}}").against(t, old)
		assert.Contains(t, result.stdout, "cannot follow and replaces every node over three runs.", result.stderr)
		assert.Contains(t, result.stdout, "from: changes")
	})
	t.Run("security groups", func(t *testing.T) {
		old := readCase(t, "stacks/existing-rancher")
		result := old.replace(t, "- sg-0e720026369bdffc5", "").against(t, old)
		assert.Contains(t, inOneLine(result.stdout), "hub members loses sg-0e720026369bdffc5 on 443", result.stderr)
	})
	t.Run("listed AMIs", func(t *testing.T) {
		old := readCase(t, "stacks/smallest")
		found := where(old.plan(t).Lookups, func(lookup mocks.Lookup) bool { return lookup.Token == "aws:ec2/getAmi:getAmi" })[0].Result
		old.Account = write(t, "account.json", toJSON(t, object{"Images": list{object{
			"ImageId": found.Get("id"), "Name": found.Get("name"), "OwnerId": found.Get("ownerId"), "Architecture": found.Get("architecture"),
		}}}))
		assert.Equal(t, outcome{stdout: "The edit changes nothing.\n"}, old.against(t, old))
		result := old.plus(t, onCluster("image: {generation: 2}")).against(t, old)
		assert.Contains(t, result.stdout, "The edit replaces every node over three runs.", result.stderr)
		assert.NotContains(t, result.stdout, "WARNINGS")
	})
	t.Run("an account file with the stack's saved state", func(t *testing.T) {
		old := readCase(t, "stacks/smallest")
		parameters := collect(old.plan(t).OfType(parameterType), func(r *mocks.Resource) object {
			return object{"Name": r.ID, "Value": text(r, "insecureValue")}
		})
		old.Account = write(t, "account.json", toJSON(t, object{"Parameters": parameters}))
		result := old.plus(t, "tags: {Team: shop}").against(t, old)
		assert.Contains(t, result.stdout, "The edit replaces every node over three runs.", result.stderr)
	})
}

func TestTheJSONOfAnEdit(t *testing.T) {
	old := withOptions(t, fmt.Sprintf(reviewedSignOn, "adminGroups: [a]"))
	printedBy := func(edited stack) (printed mocks.Value) {
		result := edited.against(t, old, "--json")
		assert.NotContains(t, result.stdout, "hunter2")
		parseJSON(t, result.stdout, &printed)
		return printed
	}
	same := printedBy(old)
	assert.Equal(t, []string{"[]", "[]", "0"}, []string{same.Get("changes").String(), same.Get("laterRuns").String(), same.Get("cost", "change").String()})

	printed := printedBy(old.plus(t, "{tags: {Team: shop}, network: {natZones: [a]}}"))
	// Two NAT gateways and their addresses go.
	assert.Equal(t, "-73", printed.Get("cost", "change").String())
	var replaced []int
	for _, run := range append([]mocks.Value{printed.Get("changes")}, printed.Get("laterRuns").List()...) {
		assert.Equal(t, []string{"op", "type", "urn"}, run.List()[0].Keys())
		replaced = append(replaced, len(where(run.List(), func(change mocks.Value) bool { return change.Get("op").Text() == "replace" })))
	}
	assert.Equal(t, []int{4, 1, 1}, replaced)
	assert.NotContains(t, old.json(t), `"change`)
}

func TestUsersTextStaysTextInAReview(t *testing.T) {
	const group = "@team #1 [a](b) <img> ``x` *y* www.example.com"
	edited := withOptions(t, "{sshKeys: [\""+reviewedKey+" a\\u202eb\"], "+onCluster(fmt.Sprintf("ownerGroups: [%q]", group))+"}")
	old := readCase(t, "stacks/smallest")

	assert.Contains(t, edited.against(t, old).stdout, `a\u202eb`)
	comment := edited.against(t, old, "--markdown").stdout
	assert.Contains(t, comment, "group `@team` `#1` `[a](b)` `<img>` ``` ``x` ``` `*y*` `www.example.com` gains")
	outsideCode := regexp.MustCompile("``` .*? ```|`[^`]+`").ReplaceAllString(comment, "")
	assert.NotRegexp(t, "[@<\\[`\u202e]|www", outsideCode)
}

func TestTheCommentOnABigEditIsShort(t *testing.T) {
	old := readCase(t, "stacks/smallest").edit(t, func(environment object) {
		for i := range 12 {
			at(environment, "clusters")[fmt.Sprint("c", i)] = object{"version": "v1.34.10+rke2r1"}
		}
	})
	comment := old.edit(t, func(environment object) {
		environment["tags"] = object{"Team": "shop"}
		var groups list
		for i := range 200 {
			groups = append(groups, fmt.Sprint(strings.Repeat("g", 200), i))
		}
		at(environment, "clusters", "main")["ownerGroups"] = groups
	}).against(t, old, "--markdown").stdout

	assert.Equal(t, 1, strings.Count(comment, "pool workers"))
	assert.Contains(t, comment, "`c7` and 3 more: pool workers has every node replaced")
	assert.Regexp(t, `\*\*And 1\d\d more`, comment)
	assert.Less(t, len(comment), 20_000)
}

func TestTheDocsShowARealReview(t *testing.T) {
	page, err := os.ReadFile(testkit.Root("docs", "review.md"))
	require.NoError(t, err)
	result := withOptions(t, "{tags: {Team: shop}, adminCidrs: [203.0.113.8/32]}").against(t, readCase(t, "stacks/smallest"))
	assert.Contains(t, string(page), "```text\n"+result.stdout+"```", result.stdout)
}
