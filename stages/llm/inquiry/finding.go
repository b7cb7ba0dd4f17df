package inquiry

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/llm"
	"exitzero/stages/llm/tools"
	"exitzero/stages/mask"
)

// Finding is the result of an investigation.
type Finding struct {
	Diagnosis pipeline.Diagnosis
	// Notes say what was left out of the model's answer, and why.
	Notes []string
	// Cut marks a diagnosis from a reply that was cut off.
	Cut bool
	// Repeated marks a fix that was already tried.
	Repeated bool
}

// conclude makes the diagnosis. A non-nil unusable says why the answer's patch was left out.
func (q *Inquiry) conclude(ctx context.Context, session *llm.Session, a answer, patch string, unusable error) Finding {
	failure := q.brief.failure
	dir := path.Dir(failure.FilePath)
	d := pipeline.Diagnosis{
		Category: a.category, Confidence: a.confidence, Author: pipeline.ByPrimaryModel, Language: cmp.Or(failure.Diagnosis.Language, failure.Language),
		PlainEnglish: tools.Clip(a.plainEnglish, proseBytes), FixExplanation: tools.Clip(a.fixExplanation, proseBytes), PatchDiff: patch,
	}
	if session.OnBackup() {
		d.Author = pipeline.ByBackupModel
	}
	finding := Finding{Cut: a.cut}
	switch {
	case a.cut:
		finding.note("The model's reply was cut off, so no fix from it is used.")
	case unusable != nil:
		d.PatchDiff = ""
		finding.note("No fix from the model is used: %v.", unusable)
	case mask.Present(a.command) && patch == "":
		finding.note("No fix from the model is used: %v.", errMasked)
	case patch == "" && a.command != "":
		d.ShellFix, d.FixDir = a.command, q.folderFor(ctx, a.command, dir)
	}
	if d.Confidence == rules.High && q.parrots(d.PatchDiff) {
		d.Confidence = rules.Medium
		finding.note("The model's patch returns the value that the test expects, and may not fix the cause.")
	}
	var doubt string
	if d.Verification, doubt = q.verification(ctx, d, dir); doubt != "" {
		finding.note("The model's fix is not supported: %s.", doubt)
	}
	d.Evidence = q.evidence
	finding.Diagnosis = mask.Diagnosis(d)
	finding.Repeated = d.HasFix() && slices.ContainsFunc(failure.Rejected, func(r pipeline.Rejection) bool {
		return slices.Equal(strings.Fields(r.ShellFix), strings.Fields(d.ShellFix)) && effect(q.project, r.PatchDiff) == effect(q.project, d.PatchDiff)
	})
	return finding
}

// proseBytes bounds each explanation.
const proseBytes = 1500

func (f *Finding) note(format string, args ...any) {
	f.Notes = append(f.Notes, mask.Text(fmt.Sprintf(format, args...)))
}
