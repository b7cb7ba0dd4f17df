package rules

// Category is the kind of a failure.
type Category string

// The categories of a diagnosis.
const (
	DependencyError    Category = "Dependency Error"
	RealBug            Category = "Real Bug"
	SyntaxError        Category = "Syntax Error"
	TypeError          Category = "Type Error"
	TestFailure        Category = "Test Failure"
	LintError          Category = "Lint Error"
	FlakyTest          Category = "Flaky Test"
	ConfigurationError Category = "Configuration Error"
	EnvironmentIssue   Category = "Environment Issue"
	NetworkError       Category = "Network Error"
	PermissionError    Category = "Permission Error"
	ResourceLimit      Category = "Resource Limit"
	GitConflict        Category = "Git Conflict"
	Unknown            Category = "Unknown"
)

// Categories lists every Category.
var Categories = []Category{
	DependencyError, RealBug, SyntaxError, TypeError, TestFailure, LintError, FlakyTest, ConfigurationError,
	EnvironmentIssue, NetworkError, PermissionError, ResourceLimit, GitConflict, Unknown,
}

// OutsideCode reports whether no change to the project can cure this kind of failure.
func (c Category) OutsideCode() bool {
	return c == NetworkError || c == PermissionError || c == ResourceLimit
}

// Confidence is how sure a diagnosis is.
type Confidence string

// The levels of confidence.
const (
	High   Confidence = "High"
	Medium Confidence = "Medium"
	Low    Confidence = "Low"
)

// Confidences lists every Confidence, surest first.
var Confidences = []Confidence{High, Medium, Low}
