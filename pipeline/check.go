package pipeline

import "context"

// The values of the policy gate's stages, besides ChecksValue and CheckValue.
const (
	PolicyValue  Value = "policy"
	ReceiptValue Value = "receipt"
)

// PolicyRun is the state of one run of the policy gate.
type PolicyRun struct {
	Gate Gate
	// Loaded says that the policy could be read.
	Loaded bool
	// Checks are those of this shard, in policy order.
	Checks []*CheckRun
	// Receipt is the verdict. It is set by the time the flow's finally runs.
	Receipt *Receipt
	// Proving marks a run that only tests a fix, and so diagnoses nothing.
	Proving bool
	// Reruns are the receipts of the runs that tested fixes, oldest first.
	Reruns []*Receipt
}

// CheckRun is one check of the policy.
type CheckRun struct {
	ID, Kind string
	// Exclusive checks run one at a time, in policy order, even in a parallel each.
	Exclusive bool
}

// Gate holds the steps of one run of a policy. A step that cannot work halts, and the receipt says why.
type Gate interface {
	// Load reads the policy and its plugins.
	Load(context.Context) Result
	// Hash selects and hashes the inputs, and lists the checks.
	Hash(context.Context) ([]*CheckRun, Result)
	// Lint checks the agent setup.
	Lint() Result
	// Reuse carries over the passes whose inputs have not changed.
	Reuse(context.Context) Result
	// Check runs one check. It may be called concurrently.
	Check(context.Context, *CheckRun) Result
	// Rehash reports the inputs that changed while the checks ran.
	Rehash(context.Context) Result
	// Seal ends the run and stores its receipt, once. Problems are what kept the flow from finishing.
	Seal(problems ...error) *Receipt
	// Output gives the log of each failed command, named by its check.
	Output() []Log
	// Evidence gives the logs of the commands that passed, and one for each thing that keeps the sealed
	// run from passing. All exited 0 only if the policy passed.
	Evidence() []Log
	// Commands lists what the checks run.
	Commands() [][]string
}

// Has reports whether a step has given the value. The loader cannot know, as a "when" may skip that step.
func (p *PolicyRun) Has(value Value) bool {
	switch {
	case p == nil || p.Gate == nil:
		return false
	case value == ChecksValue:
		return p.Checks != nil
	case value == ReceiptValue:
		return p.Receipt != nil
	}
	return p.Loaded
}
