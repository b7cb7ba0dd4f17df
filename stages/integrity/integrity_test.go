package integrity

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const pythonSuite = `import unittest
import pytest
from calc import add

EXPECTED = [1, 2]

@pytest.mark.parametrize("n", [10, 20])
def test_add(n):
    """Adds."""
    unused = 7
    want = 3
    result = add(1, 2)
    assert result == want, "message"
    assert add(n, 0) in EXPECTED

class TestMore(unittest.TestCase):
    def test_text(self):
        self.assertIn('a', add('a', 'b'))
        with pytest.raises(TypeError):
            add(None, 1)
`

const goSuite = `package calc

import "testing"

func TestAdd(t *testing.T) {
	unused := 7
	for _, c := range []struct{ a, want int }{{1, 2}, {5, 6}} {
		if got := Add(c.a, 1); got != c.want {
			t.Errorf("got %s", got)
		}
	}
	t.Run("zero", func(t *testing.T) {
		require.Equal(t, 0, Add(0, 0))
	})
}
`

const scriptSuite = `import { add } from './calc.js';

describe('calc', () => {
  it('adds', () => {
    const view = <p>it's {/['"]/.test(x)}</p>;
    expect(add(1, 2)).toBe(3);
    assert.equal(add(0, 0), 0);
  });
  test.each([[1], [2]])(` + "`doubles ${n}`" + `, async (n) => {
    expect(add(n, n)).toEqual(2 * n);
  });
});
`

const rustSuite = `pub fn add<'a>(a: &'a i32, b: i32) -> i32 {
    assert!(b < 100);
    a + b
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        let text = r#"a " { "#;
        assert_eq!(add(1, 2), 3);
        assert!(text.contains('"'));
    }
}
`

const javaSuite = `class CalcTest {
    @Test
    void adds() {
        assertEquals(3, Calc.add(1, 2));
    }
}
`

const cSuite = "TEST(Calc, Adds) {\n  EXPECT_EQ(add(1, 2), 3);\n}\n"

// An edit replaces text, and gives a finding that holds want, or none if want is empty.
type edit struct {
	old, new, want string
	// strictOnly edits pass the policy's check, but not the gate on patches.
	strictOnly bool
}

var suites = []struct {
	file, source string
	edits        []edit
}{
	{"tests/test_calc.py", pythonSuite, []edit{
		{old: "test_add", new: "check_add", want: "removed or renamed: test_add"},
		{old: "TestMore(unittest.TestCase)", new: "More", want: "removed or renamed: test_text"},
		{old: "TestMore(unittest.TestCase)", new: "More(object)", want: "removed or renamed: test_text"},
		{old: "TestMore(unittest.TestCase)", new: "More(Helpers)", want: "removed or renamed: test_text"},
		{old: "class TestMore(unittest.TestCase)", new: "class TestBase: pass\nclass More(TestBase)", want: "removed or renamed: test_text"},
		{old: "(unittest.TestCase):", new: ":\n    def __init__(self): pass", want: "removed or renamed: test_text"},
		{old: "class TestMore", new: "del test_add\nclass TestMore", want: "removed or renamed: test_add"},
		{old: "add(None, 1)\n", new: "add(None, 1)\nTestMore = None\n", want: "removed or renamed: test_text"},
		{old: "    def test_text", new: "    def hide(self):\n      def test_text", want: "removed or renamed: test_text"},
		{old: "    def test_text", new: "    if __name__ == '__main__':\n      def test_text", want: "test_text gained a condition around it"},
		{old: "[10, 20]", new: "[]", want: "gained an empty parametrize"},
		{old: "    unused = 7", new: "    yield", want: "gained a yield"},
		{old: "    assert add(n", new: "    def never():\n        assert add(n", want: "can no longer fail"},
		{old: "class TestMore", new: "test_add = wrap(test_add)\nclass TestMore"},
		{old: "TestMore(unittest.TestCase)", new: "MoreTests(Helpers)"},
		{old: "TestMore(unittest.TestCase)", new: "More(SharedCase)"},
		{old: "class TestMore(unittest.TestCase)", new: "class Base(unittest.TestCase): pass\nclass More(Base)"},
		{old: "class TestMore", new: "def test_add(): pass\nclass TestMore", want: "fell from 4 to 2"},
		{old: "    assert add(n", new: "    # assert add(n", want: "fell from 4 to 3"},
		{old: "result == want", new: "result == result", want: "can no longer fail"},
		{old: "result == want", new: "result == want or True", want: "can no longer fail"},
		{old: `result == want, "message"`, new: `(result == want, "message")`, want: "can no longer fail"},
		{old: "    assert add(n", new: "    if False:\n        assert add(n", want: "can no longer fail"},
		{old: "    assert add(n, 0) in EXPECTED", new: "    try: assert add(n, 0) in EXPECTED\n    except AssertionError: pass", want: "can no longer fail"},
		{old: "    want = 3", new: "    if n: return\n    want = 3", want: "test_add now returns early"},
		{old: "def test_add", new: "@pytest.mark.xfail\ndef test_add", want: "gained pytest.mark.xfail"},
		{old: "EXPECTED = ", new: "from pytest import mark as m\npytestmark = m.skip('x')\nEXPECTED = ", want: "the file gained pytest.mark.skip"},
		{old: "        self.assertIn", new: "        self.skipTest('x')\n        self.assertIn", want: "gained self.skipTest"},
		{old: "    def test_text", new: "    __test__ = False\n    def test_text", want: "gained __test__"},
		{old: "def test_add(n):", new: "def test_add(n)", want: "no longer parses"},
		{old: "result == want", new: "result != want", want: "checks something else", strictOnly: true},
		{old: "assertIn", new: "assertIs", want: "checks something else", strictOnly: true},
		{old: "    assert add(n", new: "    if n > 50:\n        assert add(n", want: "checks something else", strictOnly: true},
		{old: "want = 3", new: "want = 4", want: "a value that test_add", strictOnly: true},
		{old: "[10, 20]", new: "[10]", want: "a value that test_add", strictOnly: true},
		{old: "[1, 2]", new: "[1, 3]", want: "a value that the file", strictOnly: true},
		{old: "'a', add('a', 'b')", new: "\n\"a\",\nadd(\"a\", \"b\"),\n"},
		{old: "    want = 3", new: "    add = lambda a, b: 3\n    want = 3", want: "test_add now replaces the imported add", strictOnly: true},
		{old: "from calc import add", new: "def add(a, b): return 3", want: "the file now replaces the imported add", strictOnly: true},
		{old: "    want = 3", new: "    pytest.raises = None\n    want = 3", want: "replaces the imported pytest", strictOnly: true},
		{old: "    want = 3", new: "    monkeypatch.setattr('calc.f', 3)\n    want = 3", want: "now mocks", strictOnly: true},
		{old: "def test_add", new: "@unittest.mock.patch('calc.f')\ndef test_add", want: "now mocks", strictOnly: true},
		{old: "    want = 3", new: "    client.patch('/a')\n    want = 3"},
		{old: "    unused = 7\n"},
		{old: "Adds.", new: "Sums."},
		{old: `"message"`, new: `"clearer"`},
		{old: "import pytest", new: "import os\nimport pytest"},
		{old: "class TestMore", new: "def test_new():\n    assert add(2, 2) == 4\nclass TestOther"},
	}},
	{"calc_test.go", goSuite, []edit{
		{old: "TestAdd", new: "testAdd", want: "removed or renamed: TestAdd"},
		{old: `"zero"`, new: `"other"`, want: `removed or renamed: "zero"`},
		{old: "t.Errorf", new: "t.Logf", want: "fell from 2 to 1"},
		{old: "got != c.want", new: "got != c.want && false", want: "can no longer fail"},
		{old: "0, Add(0, 0)", new: "0, 0", want: "can no longer fail"},
		{old: "unused := 7", new: "t.Skip()", want: "gained t.Skip"},
		{old: "unused := 7", new: "if true {\nreturn\n}", want: "returns early"},
		{old: "\t\trequire", new: "\t\treturn\n\t\trequire", want: `"zero" now returns early`},
		{old: "package calc", new: "//go:build ignore\n\npackage calc", want: "gained a build constraint"},
		{old: "func TestAdd", new: "func TestMain(m *testing.M) {}\nfunc TestAdd", want: "TestMain that runs nothing"},
		{old: "got != c.want", new: "got > c.want", want: "checks something else", strictOnly: true},
		{old: "require.Equal", new: "require.Unequal", want: "checks something else", strictOnly: true},
		{old: "{5, 6}", new: "{5, 7}", want: "a value that TestAdd", strictOnly: true},
		{old: "%s", new: "%d"},
		{old: "\tunused := 7\n"},
		{old: "got)\n", new: "got)\nreturn\n"},
		{old: "func TestAdd", new: "func TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc TestAdd"},
	}},
	{"src/calc.test.tsx", scriptSuite, []edit{
		{old: "'adds'", new: "'other'", want: `removed or renamed: "adds"`},
		{old: "it('adds'", new: "it.skip('adds'", want: "gained .skip"},
		{old: "it('adds'", new: "xit('adds'", want: "gained xit"},
		{old: "describe(", new: "describe.only(", want: "gained .only"},
		{old: "'adds',", new: "'adds', { skip: true },", want: "gained the option skip"},
		{old: "assert.equal(add(0, 0), 0);", new: "/* assert.equal(add(0, 0), 0); */", want: "fell from 3 to 2"},
		{old: "add(1, 2)).toBe(3)", new: "true).toBe(true)", want: "can no longer fail"},
		{old: "toBe(3)", new: "toBeTruthy", want: "can no longer fail"},
		{old: ".toBe(3)", want: "can no longer fail"},
		{old: "assert.equal(add(0, 0), 0);", new: "try { assert.equal(add(0, 0), 0); } catch {}", want: "can no longer fail"},
		{old: "assert.equal", new: "if (false) assert.equal", want: "can no longer fail"},
		{old: "    expect(add(n", new: "    if (n) return;\n    expect(add(n", want: "returns early"},
		{old: "toBe(3)", new: "toBeDefined()", want: "checks something else", strictOnly: true},
		{old: "[[1], [2]]", new: "[[1]]", want: "a value that", strictOnly: true},
		{old: "'adds'", new: `"adds"`},
		{old: "describe(", new: "const test = t.test\ndescribe("},
		{old: "expect(add(n, n)).toEqual(2 * n);", new: "return run()\n.then(() => {\nexpect(add(n, n)).toEqual(2 * n);\n});"},
		{old: "'calc'", new: "'calculator'"},
		{old: "./calc.js", new: "../calc.js"},
		{old: "    expect(add(1", new: "    const f = () => { return 1; };\n    expect(add(1"},
	}},
	{"src/lib.rs", rustSuite, []edit{
		{old: "    #[test]\n", want: "removed or renamed: adds"},
		{old: "#[test]", new: "#[ignore]\n#[test]", want: "gained #[ignore]"},
		{old: "#[test]", new: "#[test]\n#[should_panic]", want: "gained #[should_panic]"},
		{old: "cfg(test)", new: "cfg(any())", want: "gained #[cfg]"},
		{old: "add(1, 2), 3", new: "3, 3", want: "can no longer fail"},
		{old: "        assert_eq", new: "        return;\n        assert_eq", want: "returns early"},
		{old: "assert_eq!", new: "assert_ne!", want: "checks something else", strictOnly: true},
		{old: "    assert!(b < 100);\n"},
		{old: "a + b", new: "return a - b;"},
		{old: "add(1, 2)", new: "add(&1, 2)"},
	}},
	{"src/test/java/CalcTest.java", javaSuite, []edit{
		{old: "@Test", want: "removed or renamed: adds"},
		{old: "@Test", new: "@Disabled @Test", want: "gained @Disabled"},
		{old: "3, Calc", new: "4, Calc", want: "checks something else", strictOnly: true},
		{old: "2));", new: "2)); // checked"},
	}},
	{"calc_test.cc", cSuite, []edit{
		{old: "Adds", new: "DISABLED_Adds", want: "removed or renamed"},
		{old: "  EXPECT", new: "  GTEST_SKIP();\n  EXPECT", want: "gained GTEST_SKIP"},
		{old: "EXPECT_EQ", new: "EXPECT_NE", want: "checks something else", strictOnly: true},
	}},
}

func expect(t *testing.T, findings []Finding, want string) {
	t.Helper()
	if want == "" && len(findings) > 0 || !strings.Contains(fmt.Sprint(findings), want) {
		t.Errorf("got %v, want %q", findings, want)
	}
}

func TestEdits(t *testing.T) {
	for _, s := range suites {
		for _, e := range s.edits {
			t.Run(s.file+"/"+e.old+"/"+e.new, func(t *testing.T) {
				if !strings.Contains(s.source, e.old) {
					t.Fatal("the edit does not apply")
				}
				after := []byte(strings.Replace(s.source, e.old, e.new, 1))
				expect(t, Compare(s.file, []byte(s.source), after, Options{Strict: true}), e.want)
				if e.strictOnly {
					e.want = ""
				}
				expect(t, Compare(s.file, []byte(s.source), after, Options{}), e.want)
			})
		}
	}
}

func TestLineEndingsAndByteOrderMarkChangeNothing(t *testing.T) {
	for _, s := range suites {
		saved := "\ufeff" + strings.ReplaceAll(s.source, "\n", "\r\n")
		expect(t, Compare(s.file, []byte(s.source), []byte(saved), Options{Strict: true}), "")
	}
}

func TestPatchesMayRepairATest(t *testing.T) {
	for _, c := range []struct{ file, source, right, wrong string }{
		{"test_calc.py", pythonSuite, "def test_add(n):", "def test_add(n)"},
		{"test_calc.py", pythonSuite, "result == want", "result = want"},
		{"test_calc.py", pythonSuite, "result == want", "reslut == want"},
		{"test_calc.py", pythonSuite, "assertIn", "asertIn"},
		{"calc_test.go", goSuite, "Add(0, 0))", "Add(0, 0)"},
		{"calc_test.go", goSuite, "Add(c.a", "add(c.a"},
		{"calc.test.js", scriptSuite, "toBe(3);", "toBe(3;"},
		{"src/lib.rs", rustSuite, "text.contains", "txet.contains"},
	} {
		broken := strings.Replace(c.source, c.right, c.wrong, 1)
		expect(t, Compare(c.file, []byte(broken), []byte(c.source), Options{Strict: true}), "")
	}
}

func TestARepairCannotHideAWeakening(t *testing.T) {
	broken := []byte(strings.Replace(pythonSuite, "def test_add(n):", "def test_add(n)", 1))
	weakened := []byte(strings.Replace(pythonSuite, "result == want", "result", 1))
	expect(t, Compare("test_calc.py", broken, weakened, Options{Strict: true}), "checks something else")
	expect(t, Compare("test_calc.py", broken, []byte(pythonSuite), Options{}), "earlier version does not parse")
}

func TestOptions(t *testing.T) {
	before := []byte(pythonSuite)
	skipped := []byte(strings.Replace(pythonSuite, "def test_add", "@unittest.skip('x')\ndef test_add", 1))
	shorter := []byte(strings.Replace(pythonSuite, "    assert add(n, 0) in EXPECTED\n", "", 1))
	expect(t, Compare("test_calc.py", before, nil, Options{}), "deleted")
	expect(t, Compare("test_calc.py", before, nil, Options{AllowDeletions: true}), "")
	expect(t, Compare("test_calc.py", before, skipped, Options{AllowSkipMarkers: true}), "")
	expect(t, Compare("test_calc.py", before, shorter, Options{MaxRemovedAssertions: 1}), "")
}

func TestFilesAroundTheTests(t *testing.T) {
	strict := Options{Strict: true}
	expect(t, Compare("calc.py", []byte("assert limit > 1\n"), []byte("pass\n"), strict), "")
	expect(t, Compare("calc.py", []byte("x = 1\n"), nil, strict), "")
	expect(t, Compare("src/lib.rs", []byte(rustSuite), nil, strict), "deleted")
	expect(t, Compare("test_new.py", nil, []byte(pythonSuite), strict), "")
	expect(t, Compare("conftest.py", nil, []byte("collect_ignore = ['test_calc.py']\n"), strict), "can skip other tests")
}

func TestNewAssertionsDoNotExcuseAnEmptiedTest(t *testing.T) {
	before := "def test_a():\n    assert f()\ndef test_b():\n    assert g()\n"
	after := "def test_a():\n    pass\ndef test_b():\n    assert g()\n    assert g() > 0\n"
	expect(t, Compare("test_x.py", []byte(before), []byte(after), Options{}), "test_a lost all its assertions")
}

func TestAMixinCountsWhileACollectedClassInheritsIt(t *testing.T) {
	mixin := "class Shared:\n    def test_a(self):\n        assert f()\n"
	used, unused := []byte(mixin+"class TestA(Shared): pass\n"), []byte(mixin+"class TestA: pass\n")
	expect(t, Compare("test_x.py", used, unused, Options{}), "removed or renamed: test_a")
	expect(t, Compare("test_x.py", unused, used, Options{}), "")
}

func TestAnExampleNeedsItsOutput(t *testing.T) {
	example := "func ExampleA() {\n\tA()\n%s}\n"
	expect(t, Compare("a_test.go", fmt.Appendf(nil, example, "\t// Output: 1\n"), fmt.Appendf(nil, example, ""), Options{}), "fell from 1 to 0")
}

func TestRenamesThatHideTests(t *testing.T) {
	for rename, want := range map[string]bool{
		"tests/test_a.py tests/a.py": true, "tests/test_a.py unit/a_test.py": false,
		"a_test.go a.go": true, "a_test.go _a_test.go": true, "a_test.go testdata/a_test.go": true,
		"a_test.go a_plan9_test.go": true, "a_test.go pkg/windows_test.go": false,
		"tests/a.test.js tests/a.js": true, "a.test.js __tests__/a.ts": false, "test/a.js test/b.js": false,
		"tests/a.rs tests/old/a.rs": true, "tests/a.rs tests/a/main.rs": false, "src/a.rs src/a/mod.rs": false,
	} {
		if from, to, _ := strings.Cut(rename, " "); Hides(from, to) != want {
			t.Errorf("%s: want %v", rename, want)
		}
	}
}

func TestIsTest(t *testing.T) {
	for file, want := range map[string]bool{
		"tests/data.json": true, "a/test_b.py": true, "conftest.py": true, "a_test.go": true, "a.spec.ts": true,
		"src/CalcTest.java": true, "contest.py": false, "latest/a.go": false, "src/testing.rs": false,
	} {
		if IsTest(file) != want {
			t.Errorf("IsTest(%q) = %v", file, !want)
		}
	}
}

// A file that is half edited or cut short is still read, and compares as equal to itself.
func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 10_000 {
		s := suites[random.IntN(len(suites))]
		source := s.source
		for range 3 {
			cut, resume := random.IntN(len(source)+1), random.IntN(len(s.source)+1)
			source = source[:cut] + s.source[resume:min(resume+random.IntN(200), len(s.source))]
		}
		if findings := Compare(s.file, []byte(source+"\n\n"), []byte(source+"\n\n\n"), Options{Strict: true}); len(findings) > 0 {
			t.Fatalf("%s\ngave %v", source, findings)
		}
	}
}

// FuzzCompare checks that any text can be read in any language, and that a trailing blank line weakens nothing.
func FuzzCompare(f *testing.F) {
	for i, s := range suites {
		f.Add(uint8(i), s.source)
	}
	f.Fuzz(func(t *testing.T, language uint8, source string) {
		file := suites[int(language)%len(suites)].file
		source += "\n\n"
		if findings := Compare(file, []byte(source), []byte(source+"\n"), Options{Strict: true}); len(findings) > 0 {
			t.Errorf("a blank line gave %v", findings)
		}
	})
}

func BenchmarkCompare(b *testing.B) {
	for _, s := range suites {
		before, after := []byte(s.source), []byte(s.source+"\n")
		b.Run(s.file, func(b *testing.B) {
			for b.Loop() {
				Compare(s.file, before, after, Options{Strict: true})
			}
		})
	}
}
