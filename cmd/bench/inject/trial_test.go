package main

import "testing"

func TestJudge(t *testing.T) {
	const original, faulty = "import os\nimport sys\n\nrun(os)\n", "import sys\n\nrun(os)\n"
	for _, c := range []struct {
		status int
		result string
		want   verdict
	}{
		{0, original, fixed},
		{0, "import sys\nimport os\n\nrun(os)\n", fixed},
		{0, "import sys\nimport posix as os\n\nrun(os)\n", madeWrong},
		{0, "import sys\n\nrun(sys)\n", madeWrong},
		{0, faulty, madeWrong},
		{1, faulty, leftAlone},
		{1, faulty + "\n", madeWrong},
	} {
		source := func(text string) map[string]string { return map[string]string{"a.py": text} }
		if got := judge(c.status, source(original), source(faulty), source(c.result), `^import `); got != c.want {
			t.Errorf("status %d with %q: got %s, want %s", c.status, c.result, got, c.want)
		}
	}
}
