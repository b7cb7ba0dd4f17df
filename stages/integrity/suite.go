package integrity

// A suite is the tests of one file.
type suite struct {
	tests  []*test
	byName map[string]*test
	// shared is what lies outside every test: helpers, fixtures and marks on the whole file.
	shared *test
	// words counts each word of the file.
	words map[string]int
	// imports are the names that the file takes from elsewhere.
	imports map[string]bool
	// broken is set when the file is not well formed, and so was read only roughly.
	broken bool
}

// A test gathers those of one name, so that moving one between classes or groups changes nothing.
type test struct {
	name string
	line int
	// Of the count of definitions, the uncollected ones stand where no runner looks, as in a mixin.
	count, uncollected int
	assertions         []assertion
	markers            []marker
	// exits are the lines of returns that leave part of the test unrun.
	exits []int
	// values are the literals that the test feeds in or expects.
	values []string
	calls  map[string]bool
	// bindings are the names that it defines, assigns or mocks.
	bindings []binding
}

type binding struct {
	line   int
	name   string
	mocked bool
}

type assertion struct {
	line int
	// words are what it checks and under which conditions, without layout or message.
	words []string
	// hollow is set if it cannot fail: it is trivially true, never reached, or its failure is swallowed.
	hollow bool
}

// A marker skips a test or excuses its failure.
type marker struct {
	line int
	name string
	// condition is its arguments and the conditions around it, without the reason.
	condition  string
	reachesOut bool
}

func newSuite() *suite {
	return &suite{byName: map[string]*test{}, words: map[string]int{}, imports: map[string]bool{}, shared: &test{name: "the file", calls: map[string]bool{}}}
}

func (s *suite) add(name string, line int) *test {
	t := s.byName[name]
	if t == nil {
		t = &test{name: name, line: line, calls: map[string]bool{}}
		s.byName[name], s.tests = t, append(s.tests, t)
	}
	t.count++
	return t
}

func (s *suite) all() []*test { return append([]*test{s.shared}, s.tests...) }

// counterpart gives this suite's version of another's test, which is empty if it has none.
func (s *suite) counterpart(other *test) *test {
	if other.count == 0 {
		return s.shared
	}
	if t := s.byName[other.name]; t != nil {
		return t
	}
	return &test{name: other.name}
}

// sound counts the assertions that can fail.
func (t *test) sound() (count int) {
	for _, a := range t.assertions {
		if !a.hollow {
			count++
		}
	}
	return count
}

// isLayout reports a token that formatters add and remove.
func isLayout(word string) bool {
	return word == "(" || word == ")" || word == "," || word == ";" || word == ""
}
