package stages

import (
	"slices"

	"exitzero/pipeline"
)

// Stages lists every stage that a flow can name.
func (e *Env) Stages() []pipeline.Stage {
	return slices.Concat(
		[]pipeline.Stage{e.readStage(), e.execStage(), e.sliceStage(), e.normalizeStage(), e.sourceStage(), e.cacheStage(), e.recognizeStage(), e.investigateStage()},
		e.repairStages(),
		[]pipeline.Stage{e.rememberStage(), e.reportStage(), e.notifyStage()},
		e.policyStages(),
	)
}
