package render

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"exitzero/pipeline"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Skipped *struct{}     `xml:"skipped"`
	Error   *junitProblem `xml:"error"`
	Failure *junitProblem `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Detail  string `xml:",chardata"`
}

func writeJUnit(w io.Writer, report Report) error {
	suite := junitSuite{junitCounts: junitCounts{Name: "exitzero"}, Cases: junitCases(report)}
	for _, testCase := range suite.Cases {
		suite.Tests++
		switch {
		case testCase.Error != nil:
			suite.Errors++
		case testCase.Failure != nil:
			suite.Failures++
		case testCase.Skipped != nil:
			suite.Skipped++
		}
	}
	document, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(document)+"\n")
	return err
}

// junitCases gives one case for each check, for each problem outside a check and for each matrix cell.
func junitCases(report Report) []junitCase {
	var cases []junitCase
	problems := report.Problems()
	if report.Receipt != nil {
		for _, check := range report.Receipt.Checks {
			id := OneLine(check.ID)
			var own []Problem
			problems = slices.DeleteFunc(problems, func(problem Problem) bool {
				belongs := problem.Rule == id || check.Kind == "config-lint" && strings.HasPrefix(problem.Rule, "harness.")
				if belongs {
					own = append(own, problem)
				}
				return belongs
			})
			testCase := newJUnitCase(id, OneLine(check.Kind), own)
			if len(own) == 0 && check.Status != pipeline.CheckPassed && check.Status != pipeline.CheckReused {
				testCase.Skipped = &struct{}{}
			}
			cases = append(cases, testCase)
		}
	}
	for _, problem := range problems {
		// Services merge cases of one name, so the name holds the place and the cause.
		name := strings.Join(strings.Fields(problem.Title+" "+problem.Place()+" "+Clip(problem.Cause, 120)), " ")
		cases = append(cases, newJUnitCase(name, problem.Rule, []Problem{problem}))
	}
	for _, cell := range report.Cells {
		testCase := junitCase{Name: cell.Name(), Class: "matrix"}
		if cell.ExitCode != 0 {
			testCase.Failure = &junitProblem{Message: cell.Verdict(), Type: "matrix"}
		} else if cell.Unchecked {
			testCase.Skipped = &struct{}{}
		}
		cases = append(cases, testCase)
	}
	if len(cases) == 0 {
		// Services treat a report with no cases as broken.
		cases = append(cases, junitCase{Name: report.Headline(), Class: "exitzero"})
	}
	return cases
}

// newJUnitCase fails if the first problem, which is the gravest, is an error.
func newJUnitCase(name, class string, problems []Problem) junitCase {
	testCase := junitCase{Name: name, Class: class}
	var details []string
	for _, problem := range problems {
		heading := problem.Text()
		if problem.Path != "" {
			heading = problem.Place() + ": " + heading
		}
		details = append(details, slices.DeleteFunc([]string{heading, problem.excerptText(), problem.Patch}, func(s string) bool { return s == "" })...)
	}
	detail := Plain(strings.Join(details, "\n\n"))
	if len(problems) == 0 || problems[0].Level != LevelError {
		testCase.Output = detail
		return testCase
	}
	result := &junitProblem{Message: OneLine(problems[0].Message), Type: problems[0].Title, Detail: detail}
	if problems[0].Execution {
		testCase.Error = result
	} else {
		testCase.Failure = result
	}
	return testCase
}
