package rules

// CommandFacts is what a command rule knows of a fix command or a derived validation.
type CommandFacts struct {
	Program string `expr:"program" doc:"the program"`
}
