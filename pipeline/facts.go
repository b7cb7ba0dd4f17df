package pipeline

import (
	"runtime"

	"exitzero/rules"
)

// Facts is what a step's "when" can see.
type Facts struct {
	Round      int               `expr:"round" doc:"the round of the enclosing repeat, from 1"`
	Attempt    int               `expr:"attempt" doc:"the try of the enclosing attempts, from 1"`
	Failed     bool              `expr:"failed" doc:"the exit status so far is not 0"`
	Failures   int               `expr:"failures" doc:"how many failures the newest output has"`
	Cached     bool              `expr:"cached" doc:"this failure's diagnosis came from the cache"`
	Settled    bool              `expr:"settled" doc:"a High pattern supplies a fix, or the cause lies outside the code"`
	HasFix     bool              `expr:"has_fix" doc:"the diagnosis proposes a patch or a command"`
	Category   string            `expr:"category" doc:"this failure's category" enum:"category"`
	Confidence string            `expr:"confidence" doc:"the confidence of its diagnosis" enum:"confidence"`
	Language   string            `expr:"language" doc:"its language"`
	Tool       string            `expr:"tool" doc:"the tool that reported it"`
	File       string            `expr:"file" doc:"its file"`
	Verdict    string            `expr:"verdict" doc:"the gate's verdict on its fix" enum:"allow|ask|deny"`
	Outcome    string            `expr:"outcome" doc:"what has become of it" enum:"explained|declined|fixed|improved|reverted|applied"`
	Check      string            `expr:"check" doc:"this check's id"`
	Kind       string            `expr:"kind" doc:"this check's kind"`
	Offline    bool              `expr:"offline" doc:"--offline was given"`
	DryRun     bool              `expr:"dry_run" doc:"--dry-run was given"`
	OS         string            `expr:"os" doc:"the operating system: linux, darwin, windows, ..."`
	Matrix     map[string]string `expr:"matrix" doc:"this cell's values, as text: matrix.NAME"`
}

func (r *Runner) facts(state *State) Facts {
	facts := Facts{
		Round: state.Round, Attempt: state.Attempt, Offline: r.Offline, DryRun: r.DryRun, OS: runtime.GOOS,
		Failed: state.FinalCode() != 0, Failures: len(state.Failures), Matrix: state.Cell.Values(),
	}
	if f := state.Failure; f != nil {
		facts.Cached, facts.Settled, facts.HasFix = f.CacheHit, f.Settled, f.Diagnosis.HasFix()
		facts.Category, facts.Confidence = string(f.Diagnosis.Category), string(f.Diagnosis.Confidence)
		if facts.Category == "" {
			facts.Category, facts.Confidence = string(rules.Unknown), string(rules.Low)
		}
		facts.Language, facts.Tool, facts.File = f.Language, f.Tool, f.FilePath
		facts.Verdict, facts.Outcome = string(f.Gate.Verdict), string(f.Outcome)
	}
	if c := state.Check; c != nil {
		facts.Check, facts.Kind = c.ID, c.Kind
	}
	return facts
}
