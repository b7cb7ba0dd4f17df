package rules

// CommandFacts is what a command rule knows of one simple command.
type CommandFacts struct {
	Program   string   `expr:"program" doc:"the program, if it is found on PATH or in the project's environment; else its path as written"`
	Name      string   `expr:"name" doc:"the program's file name in lower case, wherever it is; for deny rules"`
	Via       string   `expr:"via" doc:"the launcher that was looked through" enum:"python -m|uv|uv run|poetry run|pnpm exec|npx --no-install"`
	Args      []string `expr:"args" doc:"every argument after the program"`
	Sub       string   `expr:"sub" doc:"the first argument, unless it is a flag"`
	Flags     []string `expr:"flags" doc:"the arguments that start with -, without any =value"`
	Operands  []string `expr:"operands" doc:"the other arguments after sub, flags' separate values included"`
	Words     []string `expr:"words" doc:"sub and the operands together"`
	Outside   bool     `expr:"outside" doc:"an argument is a path outside the root, also through a link"`
	Protected bool     `expr:"protected" doc:"an argument is a credential file or a path that the path rules deny"`
	URL       bool     `expr:"url" doc:"an argument is a URL or a git address"`
	Flow      bool     `expr:"flow" doc:"the command is an exec step of a trusted flow, not a fix or a validation"`
}
