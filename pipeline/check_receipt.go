package pipeline

import "encoding/json"

// ReceiptVersion is the schema_version of receipts.
const ReceiptVersion = 1

// Slot is the hook from which the gate runs. The zero value is the command line.
type Slot string

// The slots.
const (
	PreToolUse  Slot = "PreToolUse"
	PostToolUse Slot = "PostToolUse"
	PreCommit   Slot = "pre-commit"
	PrePush     Slot = "pre-push"
	CISlot      Slot = "CI"
)

// Slots lists every slot.
func Slots() []Slot { return []Slot{PreToolUse, PostToolUse, PreCommit, PrePush, CISlot} }

// Severity says whether a finding fails the gate.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// FindingCategory tells a broken rule from a check that could not do its work.
type FindingCategory string

// The categories. Only a violation can be softened to a warning.
const (
	Violation        FindingCategory = "violation"
	ExecutionProblem FindingCategory = "execution"
)

// CheckStatus is the result of a check, or of a whole run.
type CheckStatus string

// The results. A run is passed, failed or error; a check is passed, failed, reused or skipped.
const (
	CheckPassed  CheckStatus = "passed"
	CheckFailed  CheckStatus = "failed"
	CheckReused  CheckStatus = "reused"
	CheckSkipped CheckStatus = "skipped"
	CheckError   CheckStatus = "error"
)

// Finding is one problem that the gate found. Rule is a check's id, or a fixed core.* or harness.* id.
type Finding struct {
	Category FindingCategory  `json:"category"`
	Line     Optional[int]    `json:"line"`
	Message  string           `json:"message"`
	Path     Optional[string] `json:"path"`
	Rule     string           `json:"rule"`
	Severity Severity         `json:"severity"`
}

// CheckEntry is a receipt's record of one check. The harness lint's has only the first four facts.
type CheckEntry struct {
	Blocking     *bool       `json:"blocking,omitempty"`
	Enforcement  string      `json:"enforcement,omitempty"`
	FindingCount int         `json:"finding_count"`
	ID           string      `json:"id"`
	InputFiles   []string    `json:"input_files,omitzero"`
	Kind         string      `json:"kind"`
	ReusedFrom   string      `json:"reused_from,omitempty"`
	Status       CheckStatus `json:"status"`
}

// RequirementEntry is a receipt's record of one requirement: checks_passed, failed or unverified.
type RequirementEntry struct {
	Checks []string `json:"checks"`
	ID     string   `json:"id"`
	Status string   `json:"status"`
}

// Shard is one part of a split run. Index counts from 1.
type Shard struct {
	Count int `json:"count"`
	Index int `json:"index"`
}

// Receipt is the record of one run of the gate. It never holds source, arguments, environment or
// command output. Here and in its parts the fields are in alphabetical order, as the format requires.
type Receipt struct {
	Checks        []CheckEntry       `json:"checks"`
	Command       string             `json:"command"`
	Diff          string             `json:"diff,omitempty"`
	DurationMS    float64            `json:"duration_ms"`
	ExitCode      int                `json:"exit_code"`
	Findings      []Finding          `json:"findings"`
	HookSlot      Optional[Slot]     `json:"hook_slot"`
	Inputs        map[string]string  `json:"inputs"`
	MergedFrom    []string           `json:"merged_from,omitempty"`
	Plugins       []string           `json:"plugins"`
	PolicySHA256  Optional[string]   `json:"policy_sha256"`
	Path          Optional[string]   `json:"receipt"`
	Requirements  []RequirementEntry `json:"requirements,omitempty"`
	RunID         string             `json:"run_id"`
	SchemaVersion int                `json:"schema_version"`
	Shard         *Shard             `json:"shard,omitempty"`
	StartedAt     string             `json:"started_at"`
	Status        CheckStatus        `json:"status"`
	ToolVersion   string             `json:"tool_version"`
}

// Optional is a value whose zero is null in JSON.
type Optional[T comparable] struct{ Value T }

// Some wraps a value.
func Some[T comparable](value T) Optional[T] { return Optional[T]{value} }

// MarshalJSON implements json.Marshaler.
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	var zero T
	if o.Value == zero {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Optional[T]) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &o.Value) }
