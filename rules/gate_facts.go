package rules

// GateFacts is what a gate rule knows of a proposed fix.
type GateFacts struct {
	Category string `expr:"category" doc:"the failure's category" enum:"category"`
}
