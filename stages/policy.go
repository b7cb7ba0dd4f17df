package stages

import "exitzero/pipeline"

type policyState struct{}

func (e *Env) policyStages() []pipeline.Stage { return nil }
