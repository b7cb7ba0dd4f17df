package python

import "testing"

func TestTestQuality(t *testing.T) {
	withoutInterpreter(t)
	verify(t, Check{Kind: TestQuality}, files{
		"tests/__init__.py":       "",
		"tests/conftest.py":       "def test_data(): return 1",
		"tests/helpers.py":        "class Fake:\n    def test_connection(self): return True",
		"tests/test_none.py":      "import os # want has no tests",
		"tests/test_inherited.py": "class TestPostgres(SharedCases):\n    engine = 'postgres'",
		"tests/test_starred.py":   "from library.testing.suite import *",
		"tests/test_only_code.py": "from library import * # want has no tests",
		"tests/test_hollow.py": `
def test_late(x): # want is empty
    return
    assert x
def test_uncalled(x): # want is empty
    def inner(): assert x
    later = lambda: run()
def test_pass(): pass # want test_pass is empty
async def test_idle(): # want is empty
    """Does nothing."""
    x = 1
def test_conditions(x):
    assert True # want constant
    assert False # want constant
    assert not 0 # want constant
    assert 1 == 2 # want constant
    assert x == x # want itself
    assert x.a[0] >= x.a[0] # want itself
    assert x or True # want 'or'
    assert x or not x # want 'or'
    assert (x, "message") # want tuple
    assert (y for y in x) # want generator
class Cases(TestCase):
    def test_methods(self):
        self.assertTrue(1) # want constant
        self.assertFalse("") # want constant
        self.assertIsNone(None) # want constant
        self.assertEqual('a', "a") # want constant
        self.assertListEqual(self.x, self.x) # want itself
        self.assertNotEqual(1, 2) # want constant
        self.assertEqual(self.x, self.x) # want itself`,
		"tests/test_sound.py": `
@pytest.fixture
def test_client(): return 1
def test_only_calls(): run()
def test_raises(x):
    if x: raise AssertionError
def test_conditions(x):
    assert f() == f()
    assert x != x
    assert x is not x
    assert x.cached is x.cached
    assert (x, 1) == (2, 1)
    assert x or y
    assert [*x]
    if x: assert False, "unreachable"
    with pytest.raises(AssertionError): assert 1 == 2
    def test_view(): pass`,
	})
}
