package rules

// CallFacts is what a call rule knows of a tool call at the MCP gateway.
type CallFacts struct {
	Tool string `expr:"tool" doc:"the tool's name"`
}
