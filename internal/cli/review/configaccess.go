package review

import (
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/paddock/paddock/mocks"
)

// configGrants reads the access that the stack file states more plainly than the resources do. It reads no key that may be secret.
func configGrants(config mocks.Value, keyNames map[string]string) []grant {
	var grants []grant
	for _, key := range config.Get("sshKeys").Texts() {
		grants = append(grants, grant{who: keyNames[key], what: "SSH to the bastion and the servers"})
	}
	for _, arn := range config.Get("vault", "adminRoleArns").Texts() {
		grants = append(grants, grant{who: arn, what: "the administration of Vault"})
	}
	for _, name := range config.Get("clusters").Keys() {
		for _, g := range clusterGrants(config.Get("clusters", name), keyNames) {
			g.cluster = name
			grants = append(grants, g)
		}
	}
	return grants
}

func clusterGrants(cluster mocks.Value, keyNames map[string]string) []grant {
	var grants []grant
	add := func(who, what string, details ...string) {
		for _, detail := range details {
			grants = append(grants, grant{who: who, what: what, detail: detail})
		}
	}
	serviceAccount := func(role mocks.Value) string {
		return "service account " + role.Get("namespace").Text() + "/" + role.Get("serviceAccount").Text()
	}
	for _, key := range cluster.Get("ssh", "keys").Texts() {
		add(keyNames[key], "SSH to the nodes", "")
		if groups := cluster.Get("ssh", "groups").Texts(); slices.Contains(groups, "sudo") || slices.Contains(groups, "wheel") {
			add(keyNames[key], "sudo on the nodes", "")
		}
	}
	add("every node", "the IAM policy", cluster.Get("iamPolicyArns").Texts()...)
	for _, name := range cluster.Get("pools").Keys() {
		pool := cluster.Get("pools", name)
		add("pool "+name, "the IAM policy", pool.Get("iamPolicyArns").Texts()...)
		add("pool "+name, "the IAM role", strings.Fields(pool.Get("iamRoleName").Text())...)
		add("pool "+name, "membership of", pool.Get("securityGroupIds").Texts()...)
	}
	add("every node", "membership of", cluster.Get("securityGroupIds").Texts()...)
	if isTrue(cluster.Get("podIdentity", "closeNodeRole")) {
		grants = append(grants, grant{who: "every pod", what: "its node's IAM role", denies: true})
	}
	for _, name := range cluster.Get("podRoles").Keys() {
		role := cluster.Get("podRoles", name)
		add(serviceAccount(role), "the IAM role", name)
		add(serviceAccount(role), "the IAM policy", role.Get("policyArns").Texts()...)
		grants = append(grants, policyGrants(serviceAccount(role), role.Get("policy").Text())...)
	}
	for _, name := range cluster.Get("vaultRoles").Keys() {
		role := cluster.Get("vaultRoles", name)
		add(serviceAccount(role), "Vault's secrets at", role.Get("read").Texts()...)
	}
	return grants
}

// isTrue reads a boolean of a stack file, which may be quoted.
func isTrue(value mocks.Value) bool { return value.Bool() || value.Text() == "true" }

// policyGrants returns a grant for each action and resource of an IAM policy, which planning has checked.
func policyGrants(who, document string) []grant {
	var policy mocks.Value
	if json.Unmarshal([]byte(document), &policy) != nil {
		return nil
	}
	var grants []grant
	for _, statement := range oneOrMany(policy.Get("Statement")) {
		terms := func(key string) []string {
			var texts []string
			for _, value := range oneOrMany(statement.Get(key)) {
				texts = append(texts, value.Text())
			}
			if except := statement.Get("Not" + key); except.IsSet() {
				texts = append(texts, "all but "+except.String())
			}
			return texts
		}
		denies, suffix := statement.Get("Effect").Text() == "Deny", ""
		if condition := statement.Get("Condition"); condition.IsSet() {
			suffix = " if " + condition.String()
		}
		if denies {
			suffix += " (a Deny)"
		}
		for _, action := range terms("Action") {
			for _, resource := range terms("Resource") {
				grants = append(grants, grant{who: who, what: action + " on", detail: resource + suffix, denies: denies})
			}
		}
	}
	return grants
}

// oneOrMany reads a value for which IAM takes a list or a single entry.
func oneOrMany(value mocks.Value) []mocks.Value {
	if list := value.List(); len(list) > 0 || !value.IsSet() {
		return list
	}
	return []mocks.Value{value}
}

// keyNames names each SSH key of the files by the start of its fingerprint and by its comment. A key whose comment was edited gets
// one name, and so is no change.
func keyNames(configs ...mocks.Value) map[string]string {
	var texts []string
	for _, config := range slices.Backward(configs) {
		texts = append(texts, config.Get("sshKeys").Texts()...)
		for _, cluster := range config.Get("clusters").Keys() {
			texts = append(texts, config.Get("clusters", cluster, "ssh", "keys").Texts()...)
		}
	}
	names, byFingerprint := map[string]string{}, map[string]string{}
	for _, text := range texts {
		key, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
		if err != nil { // Planning has refused it.
			continue
		}
		fingerprint := ssh.FingerprintSHA256(key)
		if byFingerprint[fingerprint] == "" {
			byFingerprint[fingerprint] = strings.TrimSpace("key " + fingerprint[:len("SHA256:")+12] + " " + comment)
		}
		names[text] = byFingerprint[fingerprint]
	}
	return names
}
