package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/mask"
)

// SchemaVersion is the version of the diagnosis JSON.
const SchemaVersion = 1

// FailureJSON is the public form of a failure.
type FailureJSON struct {
	FilePath    *string          `json:"file_path"`
	LineNumber  *int             `json:"line_number"`
	LogLine     int              `json:"log_line"`
	LogSpans    []pipeline.Span  `json:"log_spans"`
	Logs        []string         `json:"logs"`
	Shared      string           `json:"shared,omitempty"`
	Fingerprint string           `json:"fingerprint"`
	CacheHit    bool             `json:"cache_hit"`
	Conflict    bool             `json:"conflict"`
	Gate        rules.Decision   `json:"gate"`
	Outcome     pipeline.Outcome `json:"outcome"`
	Diagnosis   diagnosisJSON    `json:"diagnosis"`
	Notes       []string         `json:"notes,omitempty"`
}

type diagnosisJSON struct {
	pipeline.Diagnosis
	PatchDiff     *string `json:"patch_diff"`
	ShellFix      *string `json:"shell_fix"`
	SchemaVersion int     `json:"schema_version"`
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Public gives the failures as --json prints them.
func Public(failures []*pipeline.Failure) []FailureJSON {
	list := make([]FailureJSON, len(failures))
	for i, f := range failures {
		d := mask.Diagnosis(f.Diagnosis)
		d.Category, d.Confidence = cmp.Or(d.Category, rules.Unknown), cmp.Or(d.Confidence, rules.Low)
		d.Verification, d.Author = cmp.Or(d.Verification, pipeline.InsufficientEvidence), cmp.Or(d.Author, pipeline.ByPattern)
		d.Language = cmp.Or(d.Language, f.Language, "generic")
		gate := f.Gate
		if gate.Verdict == "" {
			gate = rules.Decision{Verdict: rules.Deny, Rule: rules.NoMatch, Why: "The flow did not ask the gate."}
		}
		gate.Why = mask.Text(gate.Why)
		list[i] = FailureJSON{
			FilePath: orNull(mask.Text(f.FilePath)), LineNumber: orNull(f.LineNumber), LogLine: f.LogLine,
			LogSpans: append([]pipeline.Span{}, f.LogSpans...), Logs: masked(f.Logs), Shared: mask.Text(f.Shared),
			Fingerprint: f.Fingerprint, CacheHit: f.CacheHit, Conflict: f.Conflict, Gate: gate,
			Outcome: cmp.Or(f.Outcome, pipeline.Explained), Notes: masked(f.Notes),
			Diagnosis: diagnosisJSON{d, orNull(mask.Text(d.PatchDiff)), orNull(mask.Text(d.ShellFix)), SchemaVersion},
		}
	}
	return list
}

func masked(texts []string) []string {
	list := make([]string, len(texts))
	for i, text := range texts {
		list[i] = mask.Text(text)
	}
	return list
}

// JSON prints the failures as an array.
func JSON(w io.Writer, failures []*pipeline.Failure) error { return Encode(w, Public(failures), "  ") }

// Encode prints any value as JSON in which no CI runner finds a command and no terminal a control code.
// An empty indent gives one line.
func Encode(w io.Writer, value any, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var out strings.Builder
	for _, r := range encoded.String() {
		if r >= unicode.MaxASCII && visible(r) != r {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, strings.ReplaceAll(strings.ReplaceAll(out.String(), "##[", `\u0023#[`), "##vso[", `\u0023#vso[`))
	return err
}
