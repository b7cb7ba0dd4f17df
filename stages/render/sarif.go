package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"exitzero/pipeline"
)

const (
	sarifSchema = "https://json.schemastore.org/sarif-2.1.0.json"
	// sarifResultLimit is the most that GitHub accepts in one run.
	sarifResultLimit = 25000
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version,omitempty"`
	Rules   []sarifRule `json:"rules"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool `json:"executionSuccessful"`
	ExitCode            int  `json:"exitCode"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID               string    `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
	FullDescription  sarifText `json:"fullDescription"`
	Help             sarifText `json:"help"`
}

type sarifResult struct {
	RuleID              string            `json:"ruleId"`
	RuleIndex           int               `json:"ruleIndex"`
	Level               Level             `json:"level"`
	Message             sarifText         `json:"message"`
	Locations           []sarifLocation   `json:"locations"`
	PartialFingerprints map[string]string `json:"partialFingerprints"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI  string `json:"uri"`
			Base string `json:"uriBaseId"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

func writeSARIF(w io.Writer, report Report) error {
	driver := sarifDriver{Name: "exitzero", Version: report.Version, Rules: []sarifRule{}}
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{
		ExecutionSuccessful: report.Receipt == nil || report.Receipt.ExitCode < 2, ExitCode: report.Status(),
	}}}
	ruleIndex, repeats := map[string]int{}, map[string]int{}
	problems, folder := report.Problems(), report.folder()
	for _, problem := range problems[:min(len(problems), sarifResultLimit)] {
		if _, known := ruleIndex[problem.Rule]; !known {
			ruleIndex[problem.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, describeRule(problem))
		}
		// The line is no part of an alert's identity, so that the alert survives edits above it.
		identity := fmt.Sprintf("%.16x", sha256.Sum256([]byte(problem.Rule+"\x00"+problem.Path+"\x00"+cmp.Or(problem.Fingerprint, problem.Message))))
		repeats[identity]++
		run.Results = append(run.Results, sarifResult{
			RuleID: problem.Rule, RuleIndex: ruleIndex[problem.Rule], Level: problem.Level,
			Message: sarifMessage(problem), Locations: []sarifLocation{sarifPlace(problem, folder, report.Receipt)},
			PartialFingerprints: map[string]string{"primaryLocationLineHash": fmt.Sprintf("%s:%d", identity, repeats[identity])},
		})
	}
	run.Tool.Driver = driver
	return Encode(w, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}, "  ")
}

func describeRule(problem Problem) sarifRule {
	return sarifRule{
		ID:               problem.Rule,
		ShortDescription: sarifText{Clip(problem.Title, 200)},
		FullDescription:  sarifText{"A failure that exitzero reports as " + Clip(problem.Rule, 200) + "."},
		Help:             sarifText{"Each result's message states the cause and, where one is known, the fix."},
	}
}

func sarifMessage(problem Problem) sarifText {
	text := cmp.Or(problem.Text(), problem.Title)
	if problem.Path != "" && !problem.inProject() {
		text += "\nAt " + problem.Place()
	}
	// In SARIF's plain text, [words](address) is a link.
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return sarifText{text}
}

// sarifPlace always gives a relative location: GitHub hides a result that has none, and rejects an
// upload with a foreign absolute one. Without a source file it is the policy, or the line of the log.
func sarifPlace(problem Problem, folder string, receipt *pipeline.Receipt) sarifLocation {
	file, line, column := problem.slashPath(), problem.Line, problem.Column
	switch {
	case problem.inProject():
		file = path.Join(folder, file)
	case receipt != nil:
		file, line, column = path.Join(folder, policyPath(receipt)), 1, 1
	default:
		log := Problem{Path: cmp.Or(append(problem.Logs, "stdin")...)}
		file, line, column = log.slashPath(), problem.LogLine, 1
		if !log.inProject() {
			file = path.Base(file)
		}
	}
	line, column = max(line, 1), max(column, 1)
	var location sarifLocation
	location.Physical.Artifact.URI = strings.ReplaceAll((&url.URL{Path: path.Clean(file)}).EscapedPath(), ":", "%3A")
	location.Physical.Artifact.Base = "SRCROOT"
	location.Physical.Region = sarifRegion{StartLine: line, StartColumn: column, EndLine: line, EndColumn: column + 1}
	return location
}

// policyPath finds the policy among the inputs by its hash, as a receipt does not name it.
func policyPath(receipt *pipeline.Receipt) string {
	const usual = "exitzero.toml"
	if receipt.Inputs[usual] != receipt.PolicySHA256.Value {
		for name, hash := range receipt.Inputs {
			if hash == receipt.PolicySHA256.Value {
				return name
			}
		}
	}
	return usual
}
