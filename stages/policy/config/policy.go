// Package config reads exitzero.toml. Every problem comes with its line and a remedy.
package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"exitzero/stages/policy/fileset"
)

// DefaultPath is where a policy lives unless --policy says otherwise.
const DefaultPath = "exitzero.toml"

const (
	maxPolicySize     = 1 << 20
	maxDescriptionLen = 1000
)

// The built-in plugins that the gate itself uses.
const (
	VerifyPlugin  = "exitzero_verify"
	HarnessPlugin = "exitzero_harness"
)

// Enforcement says what a check's violations do.
type Enforcement string

// The enforcements.
const (
	Block Enforcement = "block"
	Warn  Enforcement = "warn"
)

// Policy is a policy whose structure is sound. Each kind of check reads its own options.
type Policy struct {
	Path         string
	Plugins      []string
	Checks       []*Check
	Requirements []Requirement
	// Harness is left as written, as its faults are the lint's findings and not errors.
	Harness map[string]any
	// ConfigFiles are harness.config_files, if that is an array of strings.
	ConfigFiles []string
	// Fingerprint identifies the policy's meaning, whatever its comments and layout.
	Fingerprint string
	*Table
}

// Check is one entry of checks.
type Check struct {
	ID, Kind        string
	Paths           []string
	Enforcement     Enforcement
	Reuse, Parallel bool
	Options         *Table
	*Table
}

// Requirement maps a promise to the checks that are evidence for it.
type Requirement struct {
	ID     string
	Checks []string
}

// Load reads the policy at a path relative to the root.
func Load(root, rel string) (*Policy, error) {
	content, err := Read(fileset.Tree(root), rel)
	if err != nil {
		return nil, err
	}
	return Parse(rel, content)
}

// Read returns a policy's bytes.
func Read(source fileset.Source, rel string) ([]byte, error) {
	content, err := fileset.Read(source, rel)
	if fileset.IsMissing(err) {
		err = &Error{Path: rel, Message: "there is no policy; run `exitzero init`, or name the project with --root"}
	}
	return content, err
}

// Parse reads a policy from its bytes.
func Parse(rel string, content []byte) (*Policy, error) {
	top, err := ParseDocument(path.Clean(rel), content)
	if err != nil {
		return nil, err
	}
	p := &Policy{Path: path.Clean(rel), Table: top}
	if version, ok := top.Values["version"].(int64); !ok || version != 1 {
		top.Reject("version", "must be the integer 1; write version = 1")
	}
	top.Accept("version")
	top.Unsupported("permissions", "permission zones")
	top.Unsupported("clients", "policy packs")
	p.readPlugins()
	p.readChecks()
	p.readRequirements()
	p.readHarness()
	top.Close()
	if p.Fingerprint, err = fingerprint(top.Values); err != nil {
		top.Reject("", "%v", err)
	}
	if err := p.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

// HasPlugin reports whether the policy lists a built-in plugin, by its full or its short name.
func (p *Policy) HasPlugin(name string) bool {
	return slices.Contains(p.Plugins, name) || slices.Contains(p.Plugins, strings.TrimPrefix(name, "exitzero_"))
}

func (p *Policy) readPlugins() {
	p.Plugins = p.Strings("plugins", validateName)
	if len(p.Plugins) == 0 {
		p.Reject("plugins", "must name at least one plugin; write plugins = [%q, %q]", VerifyPlugin, HarnessPlugin)
	}
	p.rejectRepeats("plugins", p.Plugins)
}

func (p *Policy) readChecks() {
	tables := p.Tables("checks")
	if len(tables) == 0 {
		p.Reject("checks", "must hold at least one check; add a [[checks]] table with an id and a kind")
	}
	ids := map[string]bool{}
	for _, t := range tables {
		check := &Check{
			Table: t, ID: t.uniqueID(ids), Kind: t.name("kind"), Paths: t.Strings("paths", ValidatePath),
			Enforcement: Enforcement(t.String("enforcement", string(Block))),
			Reuse:       t.Bool("reuse", true), Parallel: t.Bool("parallel", false), Options: t.Sub("options"),
		}
		if check.Enforcement != Block && check.Enforcement != Warn {
			t.Reject("enforcement", "must be %q or %q", Block, Warn)
		}
		t.Close()
		p.Checks = append(p.Checks, check)
	}
}

func (p *Policy) readRequirements() {
	checks := map[string]bool{}
	for _, check := range p.Checks {
		checks[check.ID] = true
	}
	ids := map[string]bool{}
	for _, t := range p.Tables("requirements") {
		requirement := Requirement{ID: t.uniqueID(ids), Checks: t.Strings("checks", func(id string) error {
			if !checks[id] {
				return fmt.Errorf("%q is not the id of a check; add that check or remove it here", id)
			}
			return nil
		})}
		if !t.Has("checks") {
			t.Reject("checks", "is missing; list the ids of the checks that show the requirement is met")
		}
		t.rejectRepeats("checks", requirement.Checks)
		if text := t.String("description", ""); strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > maxDescriptionLen {
			t.Reject("description", "must be text of 1 to %d characters", maxDescriptionLen)
		}
		t.Close()
		p.Requirements = append(p.Requirements, requirement)
	}
}

func (p *Policy) readHarness() {
	harness := p.Sub("harness")
	p.Harness = harness.Values
	if _, wellFormed := StringList(p.Harness["config_files"]); wellFormed {
		p.ConfigFiles = harness.Strings("config_files", ValidatePath)
	}
}

// ValidatePath says why a pattern or a path may not stand in a policy.
func ValidatePath(rel string) error {
	if err := fileset.Validate(rel); err != nil {
		return fmt.Errorf("%q %w", rel, err)
	}
	return nil
}

func validateName(name string) error {
	valid := name != "" && len(name) <= 100
	for i, c := range name {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		valid = valid && (letter || i > 0 && strings.ContainsRune("0123456789_.-", c))
	}
	if !valid {
		return errors.New("must be a name: a letter, then up to 99 letters, digits, dots, dashes or underscores")
	}
	return nil
}

func (t *Table) name(key string) string {
	name := t.String(key, "")
	if !t.Has(key) {
		t.Reject(key, `is missing; add %s = "..."`, key)
	} else if err := validateName(name); err != nil {
		t.Reject(key, "%v", err)
	}
	return name
}

func (t *Table) uniqueID(seen map[string]bool) string {
	id := t.name("id")
	if seen[id] {
		t.Reject("id", "%q is already in use; choose another", id)
	}
	seen[id] = true
	return id
}

func (t *Table) rejectRepeats(key string, names []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			t.Reject(key, "lists %q twice; remove one", name)
		}
		seen[name] = true
	}
}
