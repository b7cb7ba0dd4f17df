package deps

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"
)

func project(files map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		ecosystem Ecosystem
		files     map[string]string
		manager   string
		want      []string
	}{
		"requirements as people save them": {Python, map[string]string{
			"requirements.txt": "\ufeffPyYAML >= 6 # config\r\n\r\n-r pins/base.txt\r\n--index-url x\r\nrich[jupyter]==13.0 ; python_version > '3'\r\n./local\r\n",
			"pins/base.txt":    "six==1.16 \\\n  --hash=sha256:00\n-r ../requirements.txt\n",
		}, "pip", []string{"six==1.16", "PyYAML>=6", "rich==13.0"}},
		"UTF-16": {Python, map[string]string{"requirements-dev.txt": "\xff\xfes\x00i\x00x\x00"}, "pip", []string{"six"}},
		"uv": {Python, map[string]string{"uv.lock": "", "pyproject.toml": "[project]\ndependencies = ['a (>=1)']\n" +
			"[project.optional-dependencies]\nx = ['c']\n[dependency-groups]\ndev = ['b', {include-group = 'z'}]\n"}, "uv", []string{"a>=1", "b", "c"}},
		"poetry": {Python, map[string]string{"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.9'\na = {version = '^1'}\n" +
			"[tool.poetry.group.test.dependencies]\nb = '*'\n"}, "poetry", []string{"a^1", "b*"}},
		"tox, Hatch and PDM": {Python, map[string]string{"pyproject.toml": "[tool.pdm.dev-dependencies]\ntest = ['a']\n" +
			"[tool.tox.env_run_base]\ndeps = ['b', {replace = 'if', condition = 'x', then = ['c']}]\n[tool.tox.env.lint]\ndeps = ['d']\n" +
			"[tool.hatch.envs.default]\ndependencies = ['e']\nextra-dependencies = ['f']\n"}, "pip", []string{"a", "b", "c", "d", "e", "f"}},
		"tox.ini": {Python, map[string]string{"requirements.txt": "", "tox.ini": "[testenv]\ndeps =\n    a\n    py312,!min: b>1\n    c # note: z\n"}, "pip", []string{"a", "b>1", "c"}},
		"setuptools": {Python, map[string]string{
			"setup.py":  "setup(name='n', install_requires=['a[x]', # it's 'old'\n \"b>1\"], extras_require={'test': ['c']})",
			"setup.cfg": "[options]\nname = n\ninstall_requires =\n    d>=2\n[options.extras_require]\ntest = e\n",
		}, "pip", []string{"a", "b>1", "c", "d>=2", "e"}},
		"pnpm workspace": {Node, map[string]string{"pnpm-lock.yaml": "", "src/package.json": `{"dependencies":{"a":"^1"},"devDependencies":{"@s/b":"2"}}`}, "pnpm", []string{"a^1", "@s/b2"}},
		"broken JSON":    {Node, map[string]string{"package.json": `{"dependencies":`}, "npm", nil},
		"go":             {Go, map[string]string{"go.mod": "module m\nrequire example.com/a v1.0.0\n"}, "go", []string{"example.com/av1.0.0"}},
		"cargo":          {Rust, map[string]string{"Cargo.toml": "[dependencies]\na = '1'\n[target.'cfg(unix)'.dev-dependencies]\nb = {path = 'b'}\n"}, "cargo", []string{"a1", "b"}},
		"maven": {Java, map[string]string{"pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?><project><dependencies><dependency>` +
			`<groupId>g</groupId><artifactId>a</artifactId></dependency></dependencies></project>`}, "maven", []string{"g:a"}},
		"gradle": {Java, map[string]string{"build.gradle.kts": "dependencies {\n  implementation(\"g:a:1\")\n}"}, "gradle", []string{"g:a1"}},
	} {
		t.Run(name, func(t *testing.T) {
			tree := project(c.files)
			for _, files := range []Files{tree, Listed(tree.ReadFile, slices.Collect(maps.Keys(tree)))} {
				found := Find(files, "src/deep", c.ecosystem)
				var got []string
				for _, requirement := range found.Requirements {
					got = append(got, requirement.Name+requirement.Version)
				}
				if found.Manager != c.manager || !slices.Equal(got, c.want) {
					t.Errorf("got %s %q, want %s %q", found.Manager, got, c.manager, c.want)
				}
			}
		})
	}
}

func TestProvider(t *testing.T) {
	found := Find(project(map[string]string{"requirements.txt": "pyyaml\nopencv_python_headless\ngoogle-cloud-storage\n"}), ".", Python)
	for module, want := range map[string]string{
		"yaml.loader": "pyyaml", "cv2": "opencv_python_headless", "google.cloud.storage.blob": "google-cloud-storage", "requests": "",
	} {
		if got, _ := found.Provider(module); got.Name != want {
			t.Errorf("%s: got %q, want %q", module, got.Name, want)
		}
	}
	if Find(project(nil), ".", Python).Declares("six") {
		t.Error("a folder with no manifest declares six")
	}
}

func TestInheritedEdition(t *testing.T) {
	tree := project(map[string]string{"Cargo.toml": "[workspace.package]\nedition = '2024'\n", "a/Cargo.toml": "[package]\nedition.workspace = true\n"})
	if got := Find(tree, "a/src", Rust).Edition; got != "2024" {
		t.Errorf("got edition %q", got)
	}
}

func FuzzPythonManifests(f *testing.F) {
	f.Add("a[x]>=1; b\n-r requirements.txt\ndeps =\n c\ninstall_requires=['d']")
	f.Fuzz(func(t *testing.T, text string) {
		tree := project(map[string]string{"requirements.txt": text, "setup.py": text, "setup.cfg": text})
		for _, requirement := range Find(tree, ".", Python).Requirements {
			if requirement.Name == "" || requirement.Name[0] == '-' {
				t.Fatalf("read %q as a package", requirement.Name)
			}
		}
	})
}
