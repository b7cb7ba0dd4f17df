package pipeline

import "time"

// Phase is the moment of a step that an event reports.
type Phase string

// The phases.
const (
	Started  Phase = "start"
	Working  Phase = "status"
	Finished Phase = "end"
)

// Event reports on one step. The progress display and the traces share this one stream.
type Event struct {
	Phase Phase
	// Order sorts events as if the flow had run one step at a time.
	Order []int
	Depth int
	Step  string
	Stage bool // a stage, as opposed to a group of steps
	// Part is "undo" or "finally" for the steps under those keys.
	Part           string
	Effect         Effect
	Cell, Item     string
	Round, Attempt int
	Result
	Duration time.Duration
}
