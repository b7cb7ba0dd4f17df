package scaffold

import (
	"bytes"
	"fmt"

	"exitzero/stages/policy/config"

	"github.com/BurntSushi/toml"
)

type check struct {
	id, kind   string
	paths      []string
	neverReuse bool
	options    []option
}

type option struct {
	key   string
	value any
}

// policy writes the plan as TOML, with its keys in the order that people read them.
func (p *plan) policy() []byte {
	var text bytes.Buffer
	set := func(key string, value any) {
		line, _ := toml.Marshal(map[string]any{key: value}) // strings, numbers and lists of strings always encode
		text.Write(line)
	}
	set("version", 1)
	set("plugins", []string{config.VerifyPlugin, config.HarnessPlugin})
	for _, c := range p.checks {
		fmt.Fprint(&text, "\n[[checks]]\n")
		set("id", c.id)
		set("kind", c.kind)
		if c.neverReuse {
			set("reuse", false)
		}
		set("paths", c.paths)
		if c.options != nil {
			fmt.Fprint(&text, "[checks.options]\n")
		}
		for _, o := range c.options {
			set(o.key, o.value)
		}
	}
	fmt.Fprint(&text, "\n[harness]\nconfig_files = []\nrules = []\n")
	return text.Bytes()
}
