package rules

// CallFacts is what a call rule knows of a tool call at the MCP gateway.
type CallFacts struct {
	Tool         string            `expr:"tool" doc:"the tool's name"`
	Arguments    map[string]string `expr:"arguments" doc:"the call's arguments by name: a string as it is, any other value as JSON, a missing one empty"`
	Listing      bool              `expr:"listing" doc:"the question is whether to list the tool, so there are no arguments"`
	AllowListed  bool              `expr:"allow_listed" doc:"the tool matches allow.tools in the gateway's config"`
	DenyListed   bool              `expr:"deny_listed" doc:"the tool matches deny.tools"`
	BadArguments bool              `expr:"bad_arguments" doc:"the arguments break the tool's entry in argument_rules"`
}
