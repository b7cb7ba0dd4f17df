package gateway

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
)

// Config is the server to start, and what may be asked of it.
type Config struct {
	argv, env []string
	// cwd is relative to the root, and dir is its absolute form.
	cwd, dir    string
	allow, deny toolPatterns
	arguments   map[string]argumentRule
	digest      string
}

// LoadConfig reads a config at a path relative to the root.
func LoadConfig(root, name string) (*Config, error) {
	content, err := fileset.Read(fileset.Tree(root), name)
	if err != nil {
		return nil, err
	}
	top, err := config.ParseDocument(name, content)
	if err != nil {
		return nil, err
	}
	c := &Config{digest: fmt.Sprintf("%x", sha256.Sum256(content)), arguments: map[string]argumentRule{}}
	if top.Int("schema_version", 0) != 1 {
		top.Reject("schema_version", "must be the integer 1; write schema_version = 1")
	}
	top.String("description", "")
	c.readUpstream(root, top.Sub("upstream"))
	allow := top.Sub("allow")
	if !allow.Has("tools") {
		allow.Reject("tools", `is missing; list the tools to let through, as in tools = ["read_*"]`)
	}
	c.allow, c.deny = readPatterns(allow), readPatterns(top.Sub("deny"))
	for _, table := range top.Tables("argument_rules") {
		tool := table.String("tool", "")
		if _, repeated := c.arguments[tool]; repeated || tool == "" || strings.ContainsAny(tool, "*?[") {
			table.Reject("tool", "must be the exact name of a tool that has no other argument rule")
		}
		c.arguments[tool] = readArgumentRule(table)
	}
	top.Close()
	return c, top.Err()
}

func (c *Config) readUpstream(root string, table *config.Table) {
	command := table.String("command", "")
	if strings.TrimSpace(command) == "" {
		table.Reject("command", "is missing; name the program that starts the MCP server")
	}
	c.argv = append([]string{command}, table.Strings("args", anyText)...)
	c.cwd = table.String("cwd", ".")
	var err error
	if c.dir, err = fileset.Folder(root, c.cwd); err != nil {
		table.Reject("cwd", "%v", err)
	}
	env := table.Sub("env")
	for _, name := range slices.Sorted(maps.Keys(env.Values)) {
		c.env = append(c.env, name+"="+env.String(name, ""))
	}
	table.Close()
}

func anyText(string) error { return nil }

// toolPatterns are shell-style patterns on tool names.
type toolPatterns []*regexp.Regexp

func readPatterns(table *config.Table) toolPatterns {
	var patterns toolPatterns
	table.Strings("tools", func(text string) error {
		source, err := pattern.Regexp(text, pattern.EntireString)
		if err != nil || text == "" {
			return errors.New("holds a pattern that is not valid; use names with *, ? and [abc]")
		}
		compiled, err := regexp.Compile(source)
		patterns = append(patterns, compiled)
		return err
	})
	table.Close()
	return patterns
}

func (p toolPatterns) match(tool string) bool {
	return slices.ContainsFunc(p, func(pattern *regexp.Regexp) bool { return pattern.MatchString(tool) })
}
