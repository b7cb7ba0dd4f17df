package integrity

import (
	"path"
	"slices"
	"strings"

	"exitzero/stages/python"
)

// Hides reports whether a rename makes test runners pass a file over.
func Hides(from, to string) bool {
	return isCollected(from) && !isCollected(to) || isMarkedScript(from) && !isMarkedScript(to) ||
		!isBoundToPlatform(from) && isBoundToPlatform(to)
}

func isCollected(file string) bool {
	segments := strings.Split(file, "/")
	switch path.Ext(file) {
	case ".py":
		return python.IsTestFile(file)
	case ".go":
		ignored := func(name string) bool { return name == "testdata" || name[0] == '_' || name[0] == '.' }
		return strings.HasSuffix(file, "_test.go") && !slices.ContainsFunc(segments, ignored)
	case ".rs": // cargo builds tests/NAME.rs and tests/NAME/main.rs
		dir := path.Dir(strings.TrimSuffix(file, "/main.rs"))
		return path.Base(dir) == "tests" || slices.Contains(segments, "src")
	}
	return Supported(file) && IsTest(file)
}

// isMarkedScript reports a file that Jest and Vitest find by its name. Other runners take a whole folder.
func isMarkedScript(file string) bool {
	mark := path.Ext(strings.TrimSuffix(file, path.Ext(file)))
	return Supported(file) && (mark == ".test" || mark == ".spec" || strings.Contains("/"+file, "/__tests__/"))
}

// isBoundToPlatform reports a name such as a_windows_test.go, which Go builds only there.
func isBoundToPlatform(file string) bool {
	const platforms = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos " +
		"386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm"
	stem, isTest := strings.CutSuffix(path.Base(file), "_test.go")
	words := strings.Split(stem, "_")
	return isTest && len(words) > 1 && slices.Contains(strings.Fields(platforms), words[len(words)-1])
}
