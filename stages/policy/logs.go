package policy

import (
	"fmt"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/policy/kinds"
)

// Output implements pipeline.Gate.
func (g *Gate) Output() []pipeline.Log {
	var logs []pipeline.Log
	for _, c := range g.ours() {
		if c.Output != nil && c.status == pipeline.CheckFailed {
			logs = append(logs, named(*c.Output, c.ID))
		}
	}
	return logs
}

// Evidence implements pipeline.Gate. Findings that come from no command are written as a compiler would.
func (g *Gate) Evidence() []pipeline.Log {
	var rules []string
	lines := map[string][]string{}
	for _, finding := range g.receipt.Findings {
		if finding.Severity != pipeline.SeverityError {
			continue
		}
		if lines[finding.Rule] == nil {
			rules = append(rules, finding.Rule)
		}
		lines[finding.Rule] = append(lines[finding.Rule], compilerLine(finding))
	}
	var logs []pipeline.Log
	for _, c := range g.ours() {
		if c.Output != nil && c.status == pipeline.CheckPassed {
			logs = append(logs, named(*c.Output, c.ID))
		}
	}
	for _, rule := range rules {
		log := kinds.TextLog(strings.Join(lines[rule], ""), pipeline.Execution{Dir: g.request.Root, ExitCode: 1})
		if c := g.byID[rule]; c != nil && c.Output != nil {
			log = *c.Output
		}
		logs = append(logs, named(log, rule))
	}
	if logs == nil {
		logs = append(logs, named(kinds.TextLog("", pipeline.Execution{Dir: g.request.Root}), g.request.Policy))
	}
	return logs
}

func compilerLine(finding pipeline.Finding) string {
	if finding.Path.Value == "" {
		return "error: " + finding.Message + "\n"
	}
	return fmt.Sprintf("%s:%d: error: %s\n", finding.Path.Value, max(1, finding.Line.Value), finding.Message)
}

func named(log pipeline.Log, name string) pipeline.Log {
	log.Name = name
	return log
}

// Commands implements pipeline.Gate.
func (g *Gate) Commands() [][]string {
	var commands [][]string
	for _, c := range g.ours() {
		if c.Argv != nil {
			commands = append(commands, c.Argv)
		}
	}
	return commands
}
