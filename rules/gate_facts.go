package rules

// GateFacts is what a gate rule knows of a proposed fix.
type GateFacts struct {
	Category   string `expr:"category" doc:"the failure's category" enum:"category"`
	Confidence string `expr:"confidence" doc:"the diagnosis's confidence" enum:"confidence"`
	Evidence   string `expr:"evidence" doc:"how far the diagnosis has been checked" enum:"INSUFFICIENT_EVIDENCE|OBSERVED|SUPPORTED|VERIFIED"`
	Source     string `expr:"source" doc:"what made the diagnosis" enum:"pattern|primary-llm|backup-llm"`
	ByModel    bool   `expr:"by_model" doc:"a model made it"`
	Language   string `expr:"language" doc:"the failure's language"`
	Tool       string `expr:"tool" doc:"the tool that reported it"`
	Pattern    string `expr:"pattern" doc:"the id of the pattern that matched it"`
	Attempt    int    `expr:"attempt" doc:"the try, from 1"`
	Branch     string `expr:"branch" doc:"the git branch; empty without one"`
	CI         bool   `expr:"ci" doc:"the variable CI is set"`
	Offline    bool   `expr:"offline" doc:"--offline was given"`

	Fix         string   `expr:"fix" doc:"what is proposed" enum:"none|patch|command"`
	Paths       []string `expr:"paths" doc:"the files that the patch changes or the command names, from the root"`
	OutsideRoot bool     `expr:"outside_root" doc:"one of them is outside the root"`
	Credentials bool     `expr:"credentials" doc:"one of them holds credentials"`

	Unusable         bool     `expr:"unusable" doc:"the patch does not apply"`
	Lines            int      `expr:"lines" doc:"the lines that the patch removes and adds"`
	DeletesFile      bool     `expr:"deletes_file" doc:"it deletes or renames a file"`
	WeakensTests     bool     `expr:"weakens_tests" doc:"it removes, skips or weakens a test"`
	TouchesTests     bool     `expr:"touches_tests" doc:"it changes a test file"`
	TouchesManifests bool     `expr:"touches_manifests" doc:"it changes a manifest, a lockfile, or a build or test tool's settings"`
	TouchesCI        bool     `expr:"touches_ci" doc:"it changes a CI definition"`
	AddsCalls        []string `expr:"adds_calls" doc:"the kinds of call that it adds" enum:"process|connection|eval|exit"`

	Command            string   `expr:"command" doc:"the fix command"`
	Downloads          bool     `expr:"downloads" doc:"it uses a package registry"`
	Undeclared         []string `expr:"undeclared" doc:"the packages it installs that the project does not declare"`
	OutsideEnvironment bool     `expr:"outside_environment" doc:"it installs outside the project's own environment"`

	CanValidate   bool     `expr:"can_validate" doc:"there is a command whose rerun would prove the fix"`
	ProofNames    []string `expr:"proof_names" doc:"the lower-case words in the names of that command, its scripts and its targets"`
	ConsumedInput bool     `expr:"consumed_input" doc:"that command read piped input"`
}
