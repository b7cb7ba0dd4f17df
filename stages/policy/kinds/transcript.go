package kinds

import (
	"fmt"
	"regexp"
	"sync"

	"exitzero/pipeline"
	"exitzero/stages/python"
)

// importErrors turn the findings of python.imports into what Python would raise.
var importErrors = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"ModuleNotFoundError: No module named '$1$2'":    regexp.MustCompile(`^(?:module '(\S+)' is not in .*|the project has no module '(\S+)')$`),
		"ImportError: cannot import name '$2' from '$1'": regexp.MustCompile(`^module '(\S+)' has no name '(\S+)'$`),
		"AttributeError: $0":                             regexp.MustCompile(`^module '\S+' has no attribute '\S+'$`),
	}
})

// Transcript words a finding as the language's own tools would, so that the patterns and fixers for those
// tools apply to it. Others take a form that rules/patterns/policy.toml knows. The kind is empty
// for a finding of the gate itself.
func Transcript(kind string, finding pipeline.Finding) string {
	path, line := finding.Path.Value, finding.Line.Value
	if raised := exception(python.Kind(kind), finding.Message); raised != "" && line > 0 {
		return fmt.Sprintf("Traceback (most recent call last):\n  File \"%s\", line %d\n%s\n\n", path, line, raised)
	}
	if path == "" {
		return fmt.Sprintf("policy violation [%s]: %s\n", finding.Rule, finding.Message)
	}
	return fmt.Sprintf("%s:%d: policy violation [%s]: %s\n", path, max(1, line), finding.Rule, finding.Message)
}

func exception(kind python.Kind, message string) string {
	if kind == python.Syntax {
		return "SyntaxError: " + message
	}
	for raised, finding := range importErrors() {
		if kind == python.Imports && finding.MatchString(message) {
			return finding.ReplaceAllString(message, raised)
		}
	}
	return ""
}
