package rules

// NoModel is what a model rule gives to have no model asked.
const NoModel = "none"

// ModelFacts is what a model rule knows of a failure.
type ModelFacts struct {
	Category string `expr:"category" doc:"the failure's category, as diagnosed so far" enum:"category"`
	Language string `expr:"language" doc:"its language"`
	Tool     string `expr:"tool" doc:"the compiler, linter or test runner that reported it"`
	Attempt  int    `expr:"attempt" doc:"the try, from 1"`
	Backend  string `expr:"backend" doc:"openrouter, ollama or openai"`
}
