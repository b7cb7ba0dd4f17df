package policy

import (
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/policy/kinds"
	"exitzero/stages/policy/receipt"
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

// Evidence implements pipeline.Gate.
func (g *Gate) Evidence() []pipeline.Log {
	var logs []pipeline.Log
	for _, c := range g.ours() {
		if c.Output != nil && c.status == pipeline.CheckPassed {
			logs = append(logs, named(*c.Output, c.ID))
		}
	}
	rules, transcripts := g.transcripts()
	for _, rule := range rules {
		log := kinds.TextLog(strings.Join(transcripts[rule], ""), pipeline.Execution{Dir: g.request.Root, ExitCode: 1})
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

// transcripts words the blocking findings of each rule. It leaves out those that only follow from another:
// a failed requirement, and a syntax error that several checks report.
func (g *Gate) transcripts() (rules []string, transcripts map[string][]string) {
	transcripts = map[string][]string{}
	seen := map[pipeline.Finding]bool{}
	for _, finding := range g.receipt.Findings {
		rule, kind := finding.Rule, ""
		if c := g.byID[rule]; c != nil {
			kind = c.Kind
		}
		fault := finding
		if finding.Path.Value != "" {
			fault.Rule = ""
		}
		if finding.Severity != pipeline.SeverityError || seen[fault] || rule == receipt.RequirementFailed && rules != nil {
			continue
		}
		if seen[fault] = true; transcripts[rule] == nil {
			rules = append(rules, rule)
		}
		transcripts[rule] = append(transcripts[rule], kinds.Transcript(kind, finding))
	}
	return rules, transcripts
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
