package python

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"exitzero/stages/python/syntax"
	"exitzero/stages/testkit"
)

var (
	pythonFlag  = flag.String("python", "python3", "the interpreter to compare the parser with")
	libraryFlag = flag.String("library", "", "a folder of Python files to use in place of the interpreter's standard library")
	fullFlag    = flag.Bool("full", false, "use the whole library, and 200,000 mutants and generated programs")
	seedFlag    = flag.Uint64("seed", 1, "the seed of the mutants and generated programs")
)

func sampleSize() int {
	if *fullFlag {
		return 200_000
	}
	return 4000
}

// library reads the standard library or, without -full, every 25th file of it.
func library(t testing.TB, full bool) (sources [][]byte) {
	testkit.Need(t, *pythonFlag)
	dir := *libraryFlag
	if dir == "" {
		out, err := exec.Command(*pythonFlag, "-c", "import os; print(os.path.dirname(os.__file__))").Output()
		if err != nil {
			t.Fatal(err)
		}
		dir = strings.TrimSpace(string(out))
	}
	seen := 0
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "site-packages" {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".py" {
			return err
		}
		if seen++; !full && seen%25 != 0 {
			return nil
		}
		source, err := os.ReadFile(path)
		sources = append(sources, source)
		return err
	})
	if err != nil || len(sources) == 0 {
		t.Fatalf("no library in %s: %v", dir, err)
	}
	return sources
}

// agree compares the parser alone with the interpreter. With the newest version that the parser knows,
// their verdicts must be equal. With any, what the parser passes without asking must compile.
func agree(t *testing.T, sources [][]byte) {
	testkit.Need(t, *pythonFlag)
	interpreter := environment{executable: *pythonFlag}
	verdicts, err := interpreter.compile(t.Context(), sources)
	if err != nil {
		t.Fatal(err)
	}
	var parser syntax.Parser
	var refused, sameLine, referred, disagreements int
	for i, verdict := range verdicts {
		tree := parser.Parse(sources[i])
		passes := tree.Err == nil && !tree.Unsure && tree.Since <= interpreter.minor
		differs := (tree.Err == nil) != (verdict == nil)
		if verdict != nil {
			refused++
		} else if !passes {
			referred++
		}
		if verdict != nil && tree.Err != nil && tree.Err.Line == verdict.Line {
			sameLine++
		}
		if differs && (passes || interpreter.minor == syntax.NewestMinor && (tree.Err != nil || !tree.Unsure)) {
			if disagreements++; disagreements <= 20 {
				t.Errorf("parser: %v; CPython: %v; source:\n%.600s", tree.Err, verdict, sources[i])
			}
		}
	}
	t.Logf("Python 3.%d: %d sources, %d refused (%d on the parser's line), %d valid but referred to the interpreter, %d disagreements",
		interpreter.minor, len(sources), refused, sameLine, referred, disagreements)
}

func TestDifferentialLibrary(t *testing.T) { agree(t, library(t, *fullFlag)) }

var (
	piece      = regexp.MustCompile(`\w+|\s+|.`)
	vocabulary = append(strings.Fields(`and as assert async await break case class continue def del elif else except except*
		finally for from global if import in is lambda match nonlocal not or pass raise return try type while with yield
		None _ x self __debug__ ( ) [ ] { } , : ; . ... = := += == -> * ** / @ ! - ~ # \ ' " """ f" f' t" b' rb" !r {{ }}
		0 01 1_ 0x 1e 1. 1j \x \u12 é € $`), "\n", "\t", " ", "\\\n", "\f", "\r", "\n    ")
)

// definitions cuts sources into their short top-level statements and methods.
func definitions(sources [][]byte) (found []string) {
	for _, source := range sources {
		for chunk := range strings.SplitSeq(string(source), "\n\n") {
			if chunk = strings.TrimLeft(chunk, "\n"); strings.HasPrefix(chunk, "    ") {
				chunk = "class C:\n" + chunk
			}
			if len(chunk) > 10 && len(chunk) < 600 && chunk[0] != '#' && syntax.Parse([]byte(chunk)).Err == nil {
				found = append(found, chunk+"\n")
			}
		}
	}
	return found
}

func mutate(random *rand.Rand, source string) string {
	pieces := piece.FindAllString(source, -1)
	at, other := random.IntN(len(pieces)), random.IntN(len(pieces))
	word := vocabulary[random.IntN(len(vocabulary))]
	switch random.IntN(6) {
	case 0:
		pieces[at] = ""
	case 1:
		pieces[at] = word
	case 2:
		pieces[at] += word
	case 3:
		pieces[at] += " " + word + " "
	case 4:
		pieces[at] = pieces[other]
	default:
		pieces = strings.SplitAfter(source, "\n")
		pieces = slices.Insert(pieces, at%len(pieces), pieces[other%len(pieces)])
	}
	return strings.Join(pieces, "")
}

func TestDifferentialMutants(t *testing.T) {
	random := rand.New(rand.NewPCG(*seedFlag, 0))
	originals := definitions(library(t, *fullFlag))
	mutants := make([][]byte, sampleSize())
	for i := range mutants {
		mutants[i] = []byte(mutate(random, originals[random.IntN(len(originals))]))
	}
	agree(t, mutants)
}

// grammar makes small programs with few names, so that the rules of scope often decide. A capital
// after $ is replaced by one of its forms, of which the first is always the simplest. $B is a block.
var grammar = map[byte][]string{
	'N': {"a", "b", "a", "b", "c", "_", "match", "type"},
	'E': {
		"$N", "$N", "1", "'s'", "$N.$N", "$E + $E", "not $E", "$E is not $E", "-$E ** $E", "$E if $E else $E", "($E)", "($N := $E)", "($L)", "[$L]",
		"{$L}", "{$E: $E, **$E}", "$N($A)", "$N[$L]", "$N[$E:$E, ::$E]", "(lambda $P: $E)", "(yield $L)", "(yield from $E)", "await $N",
		"[$E $C]", "($E $C)", "{$E: $E $C}", "{$L $C}", "f'{$E}'", `f"{$E!r:>{$E}} {{"`, "f'''{$E=}\n{$L:{$N:{$N}}}'''", "t'{$E}' t''", "'s' f'{$N:$N}'",
	},
	'L': {"$E", "$E", "$E, $E", "*$E, $E", "$E,", "*$E", "$N := $E"},
	'A': {"", "$E", "$E, $A", "$N=$E, $A", "*$E, $A", "**$E, $A", "$E $C", "$N := $E"},
	'C': {"for $T in $E", "for $T in $E if $E", "async for $T in $E", "for $T in $E $C"},
	'T': {"$N", "$N", "$N", "$N.$N", "$N[$E]", "($T, $T)", "[*$T, $T]", "($N)", "$T, *$T"},
	'P': {"", "$N", "$N, $P", "$N=$E, $P", "*$N, $P", "*, $P", "$N, /, $P", "**$N"},
	'Q': {"$P", "$P", "$N: $E, $P", "*$N: *$E"},
	'G': {"", "", "", "", "[$N]", "[$N: $E, *$N]", "[$N = $E, **$N]"},
	'M': {
		"$N", "1", "-1+2j", "'s'", "None", "$N.$N", "[$M, $M]", "($M)", "$M, *$N", "$M | $M", "$M as $N",
		"{$K: $M, $K: $M}", "{**$N}", "$N($M, $N=$M, $N=$M)",
	},
	'K': {"1", "1.0", "True", "0x1", "-0", "0j", "'s'", `"\x73"`, "b's'", "$N.$N"},
	'S': {
		"pass", "$L", "$T = $L", "$T += $L", "$T: $E", "$T: $E = $L", "del $T", "return $L", "return", "break", "continue", "yield",
		"global $N", "nonlocal $N", "import $N", "from $N import *", "from __future__ import annotations", "raise $E from $E", "type $N$G = $E",
		"def $N$G($Q):$B", "def $N():$B", "def $N($N):$B", "async def $N():$B", "async def $N($Q) -> $E:$B", "class $N$G($A):$B", "class $N:$B", "@$E\ndef $N():$B",
		"if $E:$B\nelse:$B", "while $E:$B\nelse:$B", "for $T in $L:$B", "async for $T in $E:$B", "with $E as $T:$B", "with ($E as $T, $E):$B", "async with ($L):$B",
		"try:$B\nfinally:$B", "try:$B\nexcept $E as $N:$B\nelse:$B", "try:$B\nexcept* $N:$B", "try:$B\nexcept $N, $N:$B\nexcept:$B",
		"match $L:\n case $M:\n  pass\n case $M if $E:\n  pass",
	},
}

var hole = regexp.MustCompile(`\$[A-Z]`)

func generate(random *rand.Rand, form string, depth int) string {
	return hole.ReplaceAllStringFunc(form, func(symbol string) string {
		if symbol == "$B" {
			block := generate(random, strings.Repeat("\n$S", 1+random.IntN(2)), depth+1)
			return strings.ReplaceAll(block, "\n", "\n    ")
		}
		forms := grammar[symbol[1]]
		if symbol != "$N" && random.IntN(7) < depth {
			forms = forms[:1]
		}
		if symbol == "$S" {
			return generate(random, forms[random.IntN(len(forms))], depth)
		}
		return generate(random, forms[random.IntN(len(forms))], depth+1)
	})
}

func TestDifferentialGenerated(t *testing.T) {
	random := rand.New(rand.NewPCG(*seedFlag, 1))
	frames := []string{"$S", "$S\n$S", "def f(a):$B", "async def f():$B", "def f():\n    b = 1\n    def g():\n        $E\n        nonlocal b\n    $E", "class C:$B"}
	programs := make([][]byte, sampleSize())
	for i := range programs {
		program := generate(random, frames[random.IntN(len(frames))], 0)
		if i%4 == 0 {
			program = mutate(random, program)
		}
		programs[i] = []byte(program)
	}
	agree(t, programs)
}

func BenchmarkSyntax(b *testing.B) {
	sources := library(b, true)
	size := int64(len(slices.Concat(sources...)))
	b.Run("parser", func(b *testing.B) {
		var parser syntax.Parser
		b.SetBytes(size)
		b.ReportAllocs()
		for b.Loop() {
			for _, source := range sources {
				parser.Parse(source)
			}
		}
	})
	b.Run("cpython", func(b *testing.B) {
		interpreter := environment{executable: *pythonFlag}
		b.SetBytes(size)
		for b.Loop() {
			if _, err := interpreter.compile(b.Context(), sources); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// Whatever the parser accepts, the other checks read, and place their findings inside the file.
func TestChecksReadAnyProgram(t *testing.T) {
	withoutInterpreter(t)
	random := rand.New(rand.NewPCG(*seedFlag, 2))
	sources := map[string][]byte{"a.py": nil}
	for i := range sampleSize() {
		sources[fmt.Sprintf("b/test_%d.py", i)] = []byte(generate(random, "import a\nfrom . import b\nasync def test():$B\n    assert $E\n    self.assertEqual($A)", 0))
	}
	paths := slices.Collect(maps.Keys(sources))
	project := onDisk(t.TempDir(), nil)
	project.Read = func(name string) ([]byte, error) { return sources[name], nil }
	results, err := Run(t.Context(), project, []Check{{Kind: Imports, Paths: paths}, {Kind: TestQuality, Paths: paths}})
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range slices.Concat(results...) {
		if finding.Line < 1 || finding.Line > bytes.Count(sources[finding.Path], []byte("\n"))+1 {
			t.Errorf("%v lies outside:\n%s", finding, sources[finding.Path])
		}
	}
}
