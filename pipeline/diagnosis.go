package pipeline

import "exitzero/rules"

// Verification says how far a diagnosis has been checked.
type Verification string

// The levels of verification, weakest first.
const (
	InsufficientEvidence Verification = "INSUFFICIENT_EVIDENCE"
	Observed             Verification = "OBSERVED"
	Supported            Verification = "SUPPORTED" // every patched file was read, or the project's files bear the command out
	Verified             Verification = "VERIFIED"  // validation passed
)

// Author is what made a diagnosis.
type Author string

// The authors.
const (
	ByPattern      Author = "pattern"
	ByPrimaryModel Author = "primary-llm"
	ByBackupModel  Author = "backup-llm"
)

// Evidence is a fact that our code read. It never comes from a model.
type Evidence struct {
	Source   string `json:"source"`
	Fact     string `json:"fact"`
	Observed bool   `json:"observed"`
}

// Diagnosis explains a failure and may propose one fix.
type Diagnosis struct {
	Category       rules.Category   `json:"category"`
	Confidence     rules.Confidence `json:"confidence"`
	PlainEnglish   string           `json:"plain_english"`
	FixExplanation string           `json:"fix_explanation"`
	// PatchDiff is a unified diff with paths relative to the root.
	PatchDiff string `json:"patch_diff"`
	// ShellFix is one simple command, to run in FixDir, which is relative to the root.
	ShellFix     string       `json:"shell_fix"`
	FixDir       string       `json:"fix_dir,omitempty"`
	Verification Verification `json:"verification_status"`
	Evidence     []Evidence   `json:"evidence"`
	Author       Author       `json:"source"`
	Language     string       `json:"language"`
}

// HasFix reports whether the diagnosis proposes a patch or a command.
func (d *Diagnosis) HasFix() bool { return d.PatchDiff != "" || d.ShellFix != "" }
