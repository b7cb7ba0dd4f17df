package policy

import (
	"fmt"
	"io"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/policy/receipt"
)

// maxCauses bounds the findings that one run hands to the diagnosis.
const maxCauses = 1000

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
		if c.Output != nil && (c.status == pipeline.CheckPassed || receipt.HasError(c.Findings)) {
			logs = append(logs, named(*c.Output, c.ID))
		}
	}
	// Each finding gets a log of its own, as the scanner takes neighbouring errors for one.
	for _, finding := range g.causes() {
		if c := g.byID[finding.Rule]; c == nil || c.Output == nil {
			logs = append(logs, g.textLog(finding.Rule, g.transcript(finding), 1))
		}
	}
	if logs == nil {
		logs = append(logs, g.textLog(g.request.Policy, "", 0))
	}
	return logs
}

// causes lists the blocking findings, without those that only follow from another: a failed requirement,
// and a syntax error that several checks report.
func (g *Gate) causes() (causes []pipeline.Finding) {
	seen := map[pipeline.Finding]bool{}
	for _, finding := range g.receipt.Findings {
		fault := finding
		if finding.Path.Value != "" {
			fault.Rule = ""
		}
		follows := seen[fault] || finding.Rule == receipt.RequirementFailed && causes != nil
		if finding.Severity == pipeline.SeverityError && !follows && len(causes) < maxCauses {
			seen[fault], causes = true, append(causes, finding)
		}
	}
	return causes
}

// transcript words a finding as a tool's output. rules/patterns/policy.toml knows the general form.
func (g *Gate) transcript(finding pipeline.Finding) string {
	if c := g.byID[finding.Rule]; c != nil && c.Tracebacks[finding] != "" {
		return c.Tracebacks[finding]
	}
	text := fmt.Sprintf("policy violation [%s]: %s\n", finding.Rule, finding.Message)
	if finding.Path.Value == "" {
		return text
	}
	return fmt.Sprintf("%s:%d: %s", finding.Path.Value, max(1, finding.Line.Value), text)
}

func (g *Gate) textLog(name, text string, exitCode int) pipeline.Log {
	return pipeline.Log{
		Name: name, Exited: &pipeline.Execution{Dir: g.request.Root, ExitCode: exitCode},
		Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil },
	}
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
