package rules

// ModelFacts is what a model rule knows of a failure.
type ModelFacts struct {
	Category string `expr:"category" doc:"the failure's category" enum:"category"`
	Language string `expr:"language" doc:"its language"`
	Attempt  int    `expr:"attempt" doc:"the try, from 1"`
}
