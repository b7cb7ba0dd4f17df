package pipeline

// PolicyRun is the state of one run of the policy gate.
type PolicyRun struct {
	Checks []*CheckRun
}

// CheckRun is one check of the policy and its result.
type CheckRun struct {
	ID, Kind string
	// Exclusive checks run one at a time, in policy order, even in a parallel each.
	Exclusive bool
}
