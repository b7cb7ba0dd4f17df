package render

import (
	"strings"
	"testing"

	"exitzero/pipeline"
)

func TestGNUKeepsCauseAndAdviceApart(t *testing.T) {
	f := &pipeline.Failure{FilePath: "a.py", LineNumber: 2, Diagnosis: pipeline.Diagnosis{PlainEnglish: "It failed: 1 != 2", FixExplanation: "Compare them."}}
	var out strings.Builder
	if err := Write(&out, FormatGNU, Report{Failures: []*pipeline.Failure{f}}); err != nil || !strings.Contains(out.String(), "1 != 2. Compare them. [") {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
