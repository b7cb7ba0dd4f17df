package python

import (
	"fmt"
	"slices"
	"testing"
)

func TestImports(t *testing.T) {
	withoutInterpreter(t)
	for name, project := range map[string]files{
		"modules and names": {
			"pkg/__init__.py": "from . import core\nfrom . import absent # want has no name 'absent'",
			"pkg/core.py":     "def add(a, b):\n    total = a + b\nsquares = [i for i in range(3)]",
			"pkg/sub/deep.py": "from ..core import add\nfrom ..nothing import x # want no module '..nothing'\nfrom .... import y # want reaches above",
			"main.py": `import os.path, pkg.core, pkg.sub.deep
import invented # want 'invented' is not in the project
import pkg.invented # want no module 'pkg.invented'
from pkg.core import add, __file__
from pkg.core import total # want has no name 'total'
from pkg.core import i # want has no name 'i'
from . import pkg as again # want reaches above
def later():
    import also_invented # want also_invented`,
		},
		"attributes": {
			"pkg/__init__.py": "from .main import main\nfrom . import service",
			"pkg/main.py":     "def main(): pass",
			"pkg/service.py":  "def serve(): pass\nprint(vars(serve))",
			"use.py": `import pkg.service
import pkg.service as alias
from pkg import service, main
pkg.service.serve().anything
pkg.service.invented() # want module 'pkg.service' has no attribute 'invented'
alias.invented # want has no attribute
service.invented # want has no attribute
main.cache_clear()
service.added = 1
print(service.added, service.__name__)
if hasattr(service, "maybe"): service.maybe()
try: service.old
except AttributeError: pass
try: service.invented() # want has no attribute
except Exception: pass`,
			"shadow.py": "from pkg import service\ndef f(service): service.anything",
		},
		"every way to bind a name": {
			"names.py": `import sys
if sys.argv: a = 1
try: b, (c, *d) = 1, (2, 3)
except ValueError as error: pass
for e in []: pass
with open("x") as f: pass
[g := 1 for _ in []]
type H = int
def setup():
    global j
    j = 1`,
			"lazy.py":    "def __getattr__(name): return name",
			"made.py":    "globals()['made'] = 1",
			"listed.py":  "__all__ = ['shown']\nshown = hidden = 1",
			"stars.py":   "from names import *\nfrom listed import *\nfrom stars import *",
			"foreign.py": "from os.path import *",
			"use.py": `from stars import a, b, c, d, e, f, g, H, j, shown
from stars import hidden # want has no name 'hidden'
from lazy import anything
from made import made
from foreign import join`,
		},
		"folders that settings put on the path": {
			"pyproject.toml": "[tool.pytest.ini_options]\npythonpath = [\n  'lib',\n]",
			"setup.cfg":      "[options.packages.find]\nwhere =\n    code\nexclude = other",
			"lib/one.py":     "",
			"code/two.py":    "",
			"other/three.py": "",
			"use.py":         "import one, two\nimport three # want three",
		},
		"an attribute set through a name that is also bound otherwise": {
			"config.py": "",
			"plugin.py": "def start():\n    import config\n    config.ready = True\ndef other(config): pass",
			"use.py":    "import config\nconfig.ready\nconfig.never # want never",
		},
		"guards": {
			"local.py": "",
			"a.py": `import sys, contextlib, typing
try:
    import optional
    from local import newer
except ImportError:
    optional = None
else:
    import optional.more, its_companion
try: import json
except ImportError: import simplejson
try: import first_choice
except ImportError: import second_choice # want second_choice
try: from local import absent # want has no name
except ModuleNotFoundError: pass
try: import unguarded # want unguarded
except ValueError: pass
try:
    def later(): import deferred # want deferred
except ImportError: pass
with contextlib.suppress(ImportError): import suppressed
if sys.version_info < (3, 11): import tomli
if sys.platform == "win32":
    import win32api
    from local import absent # want has no name
if typing.TYPE_CHECKING:
    from _typeshed import StrPath
    import invented # want invented`,
		},
		"declared and built": {
			"pyproject.toml": `[project]
dependencies = ["PyYAML>=6", "google-cloud-storage"]
[tool.setuptools_scm]
version_file = "src/pkg/_version.py"`,
			"docs/requirements.txt":    "sphinx",
			"docs/conf.py":             "import sphinx, yaml",
			"src/pkg/__init__.py":      "import yaml\nfrom google.cloud import storage\nfrom ._version import version\nfrom ._fast import f\nimport sphinx # want sphinx",
			"src/pkg/_fast.pyx":        "",
			"uv.lock":                  "[[package]]\nname = \"locked-too\"\n",
			"tool.py":                  "# /// script\n# dependencies = [\n#   'httpx>=1',\n# ]\n# ///\nimport httpx, locked_too, plugin\nimport rich # want rich",
			"plugins/a/pyproject.toml": "",
			"plugins/a/src/plugin.py":  "",
			"tests/apps/app.py":        "",
			"tests/conftest.py":        "sys.path.append('apps')",
			"tests/test_b.py":          "import app\ndef test():\n    write('made.py')\n    import made\n    import invented # want invented",
			"tests/helpers.py":         "",
			"tests/test_a.py":          "import pkg, helpers, tests.helpers",
		},
	} {
		t.Run(name, func(t *testing.T) { verify(t, Check{Kind: Imports}, project) })
	}
}

func TestImportOptions(t *testing.T) {
	withoutInterpreter(t)
	verify(t, Check{Kind: Imports, Roots: []string{"lib"}, AllowModules: []string{"numpy", "a.b"}}, files{
		"lib/calculator.py": "import numpy.linalg, a.b\nimport a.b.c # want a.b.c",
		"tests/test_a.py":   "from calculator import numpy\nfrom calculator import add # want has no name",
	})
}

// BenchmarkChecks runs all three checks on 2,000 files held in memory.
func BenchmarkChecks(b *testing.B) {
	sources := map[string][]byte{}
	var all, tests []string
	for i := range 1000 {
		module, test := fmt.Sprintf("app/m%d.py", i), fmt.Sprintf("tests/test_m%d.py", i)
		sources[module], sources[test] = []byte("import json\n"), fmt.Appendf(nil, "from app import m%d\n", i)
		for k := range 25 {
			sources[module] = fmt.Appendf(sources[module], "def f%d(a):\n    return json.dumps([x * 2 for x in range(a)])\n", k)
			sources[test] = fmt.Appendf(sources[test], "def test_f%d():\n    assert m%d.f%[1]d(0) == '[]'\n", k, i)
		}
		all, tests = append(all, module, test), append(tests, test)
	}
	project := onDisk(b.TempDir(), all)
	project.Read = func(name string) ([]byte, error) { return sources[name], nil }
	checks := []Check{{Kind: Syntax, Paths: all}, {Kind: Imports, Paths: all}, {Kind: TestQuality, Paths: tests}}
	for b.Loop() {
		if results, err := Run(b.Context(), project, checks); err != nil || len(slices.Concat(results...)) > 0 {
			b.Fatal(results, err)
		}
	}
}
