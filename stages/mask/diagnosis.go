package mask

import "exitzero/pipeline"

// Diagnosis masks a diagnosis's prose and evidence. Its fix stays exact.
func Diagnosis(d pipeline.Diagnosis) pipeline.Diagnosis {
	d.PlainEnglish, d.FixExplanation = Text(d.PlainEnglish), Text(d.FixExplanation)
	evidence := make([]pipeline.Evidence, len(d.Evidence))
	for i, e := range d.Evidence {
		evidence[i] = pipeline.Evidence{Source: Text(e.Source), Fact: Text(e.Fact), Observed: e.Observed}
	}
	d.Evidence = evidence
	return d
}
