package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"exitzero/rules"
	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
	"exitzero/stages/worktree"
)

// argumentRule limits one tool's arguments. Each map leads from a required string argument to what it may be.
type argumentRule struct {
	keys                  []string
	paths, origins, enums map[string][]string
}

func readArgumentRule(table *config.Table) argumentRule {
	rule := argumentRule{keys: table.Strings("keys", anyText)}
	if !table.Has("keys") {
		table.Reject("keys", "is missing; list the names of the arguments that the tool may be given")
	}
	limits := func(kind string, validate func(string) error) map[string][]string {
		sub, allowed := table.Sub(kind), map[string][]string{}
		for _, name := range slices.Sorted(maps.Keys(sub.Values)) {
			if allowed[name] = sub.Strings(name, validate); !slices.Contains(rule.keys, name) {
				sub.Reject(name, "is not among this rule's keys; add it there")
			}
		}
		return allowed
	}
	rule.paths, rule.enums = limits("paths", config.ValidatePath), limits("enums", anyText)
	rule.origins = limits("origins", func(text string) error {
		if address, err := url.Parse(text); err != nil || origin(text) == "" || strings.Trim(address.RequestURI(), "/") != "" {
			return errors.New(`must hold HTTPS origins with no path, such as "https://example.com"`)
		}
		return nil
	})
	table.Close()
	return rule
}

func (r argumentRule) permits(dir string, arguments map[string]json.RawMessage) bool {
	for name := range arguments {
		if !slices.Contains(r.keys, name) {
			return false
		}
	}
	within := func(limits map[string][]string, fits func(value, allowed string) bool) bool {
		for name, allowed := range limits {
			value, isString := stringValue(arguments[name])
			if !isString || !slices.ContainsFunc(allowed, func(one string) bool { return fits(value, one) }) {
				return false
			}
		}
		return true
	}
	return within(r.enums, func(value, allowed string) bool { return value == allowed }) &&
		within(r.origins, func(value, allowed string) bool { return origin(value) == origin(allowed) }) &&
		within(r.paths, func(value, allowed string) bool { return pathWithin(dir, value, allowed) })
}

// pathWithin refuses whatever a server might expand, decode or trim into another path.
func pathWithin(dir, value, folder string) bool {
	name, folder := path.Clean(value), path.Clean(folder)
	if strings.ContainsAny(value, "~$%`*?[]{}") || strings.ContainsFunc(value, unicode.IsControl) || value != strings.TrimSpace(value) || worktree.IsCredential(name) {
		return false
	}
	if _, err := fileset.Safe(dir, value); err != nil {
		return false
	}
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

// origin is the host and port of an HTTPS address, or "" for one on which parsers could disagree.
func origin(text string) string {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" || address.User != nil || address.Hostname() == "" || strings.ContainsAny(text, `\ `) {
		return ""
	}
	if strings.ContainsFunc(address.Host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return ""
	}
	return strings.ToLower(address.Hostname()) + ":" + cmp.Or(address.Port(), "443")
}

func stringValue(raw json.RawMessage) (value string, ok bool) {
	ok = len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &value) == nil
	return value, ok
}

func (c *Config) listingFacts(tool string) rules.CallFacts {
	return rules.CallFacts{Tool: tool, Listing: true, Arguments: map[string]string{}, AllowListed: c.allow.match(tool), DenyListed: c.deny.match(tool)}
}

func (c *Config) callFacts(tool string, arguments map[string]json.RawMessage) rules.CallFacts {
	facts := c.listingFacts(tool)
	rule, limited := c.arguments[tool]
	facts.Listing, facts.BadArguments = false, limited && !rule.permits(c.dir, arguments)
	for name, raw := range arguments {
		value, isString := stringValue(raw)
		if !isString {
			value = string(raw)
		}
		facts.Arguments[name] = value
	}
	return facts
}
