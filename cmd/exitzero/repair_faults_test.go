//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"exitzero/stages/testkit"
)

var (
	killCount = flag.Int("kills", 12, "how many runs to kill in the middle of a fix")
	runCount  = flag.Int("runs", 4, "how many runs to start at once on one tree")
	killSeed  = flag.Uint64("kill-seed", 1, "the seed for the moments of the kills")
)

// faultyFiles has two missing imports, and a stand-in for the compiler that reports one at a time. It is
// quick, so that most of a run is exitzero's own work. Once all is fixed it runs $THEN.
var faultyFiles = map[string]string{
	"go.mod": "module m\n",
	"a.go":   "package m\r\n\r\nvar a = strings.ToUpper(\"uncommitted\")\r\n",
	"b.go":   "package m\n\nvar b = strings.ToLower(\"B\")\n",
	"build.sh": `for file in a.go b.go; do
	grep -q '"strings"' $file || { echo "./$file:3:9: undefined: strings"; exit 1; }
done
eval "$THEN"
`,
}

// faultyProject is a copy of faultyFiles with a home of its own.
type faultyProject struct {
	testing.TB
	root, home string
}

func newFaultyProject(t testing.TB) faultyProject {
	return faultyProject{t, testkit.Project(t, faultyFiles), t.TempDir()}
}

func (p faultyProject) exitzero(args ...string) *exec.Cmd {
	cmd := exec.Command("exitzero", args...)
	cmd.Dir, cmd.Env = p.root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func (p faultyProject) fix(then string) *exec.Cmd {
	cmd := p.exitzero("--offline", "--", "sh", "build.sh")
	cmd.Env = append(cmd.Env, "THEN="+then)
	return cmd
}

func (p faultyProject) shell(script string) *exec.Cmd {
	cmd := p.exitzero()
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", script}
	return cmd
}

func (p faultyProject) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// expect runs a command and requires a status and a text in its output.
func (p faultyProject) expect(cmd *exec.Cmd, status int, text string) string {
	p.Helper()
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || !bytes.Contains(out, []byte(text)) {
		p.Fatalf("%v: got status %d, want %d and %q in:\n%s", cmd.Args, cmd.ProcessState.ExitCode(), status, text, out)
	}
	return string(out)
}

func (p faultyProject) files() map[string]string {
	entries, err := os.ReadDir(p.root)
	p.check(err)
	files := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(p.root, entry.Name()))
		files[entry.Name()] = string(content)
	}
	return files
}

func (p faultyProject) expectUntouched() {
	p.Helper()
	if got := p.files(); !maps.Equal(got, faultyFiles) {
		p.Fatalf("the tree is %q", got)
	}
}

// startUntilProving starts a fix and returns once both patches are in and the rerun hangs.
func (p faultyProject) startUntilProving() *exec.Cmd {
	cmd := p.fix("echo proving; exec sleep 600")
	out, err := cmd.StdoutPipe()
	p.check(err)
	p.check(cmd.Start())
	for lines := bufio.NewScanner(out); lines.Text() != "proving"; {
		if !lines.Scan() {
			p.Fatal("the run ended before its proof")
		}
	}
	return cmd
}

func TestASignalPutsEverythingBack(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		p := newFaultyProject(t)
		cmd := p.startUntilProving()
		p.check(cmd.Process.Signal(signal))
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(signal) {
			t.Errorf("%v: got %v", signal, cmd.ProcessState)
		}
		p.expectUntouched()
	}
}

func TestTheRunAfterAKillSaysSo(t *testing.T) {
	p := newFaultyProject(t)
	cmd := p.startUntilProving()
	if out := p.expect(p.exitzero("--offline", "--", "true"), 0, ""); out != "" {
		t.Errorf("a live run was taken for a killed one: %s", out)
	}
	p.check(cmd.Process.Kill())
	_ = cmd.Wait()
	p.expect(p.exitzero("--offline", "--", "true"), 0, "exitzero undo")
	p.expect(p.exitzero("undo"), 0, "restored a.go")
	p.expectUntouched()
}

// startUntilJournalling starts a fix and returns as it begins to back its first file up.
func (p faultyProject) startUntilJournalling(then string) *exec.Cmd {
	cmd := p.fix(then)
	p.check(cmd.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		if _, err := os.Stat(filepath.Join(p.home, ".local/state/exitzero/journals")); err == nil {
			return cmd
		}
	}
	p.Fatal("no journal appeared")
	return nil
}

func TestKillsAtRandomMomentsLoseNothing(t *testing.T) {
	first, started := newFaultyProject(t).startUntilJournalling("exit 1"), time.Now()
	_ = first.Wait()
	whole, moments, midway := time.Since(started), rand.New(rand.NewPCG(*killSeed, 0)), 0
	for i := range *killCount {
		p := newFaultyProject(t)
		cmd := p.startUntilJournalling([]string{"", "exit 1"}[i%2]) // every other run is on its way to a revert
		time.Sleep(time.Duration(moments.Int64N(int64(whole))))
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if strings.Contains(p.expect(p.exitzero("undo"), 0, ""), "interrupted") {
			midway++
		}
		p.expectUntouched()
	}
	t.Logf("%d of %d kills came in the middle of a fix", midway, *killCount)
}

func TestConcurrentRunsTakeTurns(t *testing.T) {
	p, alone := newFaultyProject(t), newFaultyProject(t)
	alone.expect(alone.fix(""), 0, "Fixed")
	runs, outputs := make([]*exec.Cmd, *runCount), make([]bytes.Buffer, *runCount)
	for i := range runs {
		runs[i] = p.fix("")
		runs[i].Stderr = &outputs[i]
		p.check(runs[i].Start())
	}
	for i, run := range runs {
		if err := run.Wait(); err != nil {
			t.Errorf("%v:\n%s", err, &outputs[i])
		}
	}
	if got := p.files(); !maps.Equal(got, alone.files()) {
		t.Errorf("the tree is %q", got)
	}
	p.expect(p.exitzero("undo"), 0, "restored")
	p.expectUntouched()
}

func TestAnEditDuringTheProofIsNotOverwritten(t *testing.T) {
	p := newFaultyProject(t)
	out := p.expect(p.fix("echo // mine >> b.go; exit 1"), 2, "b.go was NOT restored")
	_, backup, _ := strings.Cut(out, "its original is ")
	original, _ := os.ReadFile(strings.TrimSpace(backup))
	if files := p.files(); !strings.HasSuffix(files["b.go"], "// mine\n") || files["a.go"] != faultyFiles["a.go"] || string(original) != faultyFiles["b.go"] {
		t.Errorf("the tree is %q and the backup %q", files, original)
	}
}

func TestNoFixIsTriedWithoutAJournal(t *testing.T) {
	p := newFaultyProject(t)
	p.home = ""
	p.expect(p.fix(""), 1, "set HOME")
	p.home = os.DevNull
	p.expect(p.fix(""), 2, "")
	p.expectUntouched()
}

func TestAClosedPipeLeavesNoHalfFix(t *testing.T) {
	p := newFaultyProject(t)
	r, w, err := os.Pipe()
	p.check(err)
	p.check(r.Close())
	defer w.Close()
	cmd := p.fix("exit 1")
	cmd.Stdout, cmd.Stderr = w, w
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() <= 0 {
		t.Errorf("got %v", cmd.ProcessState)
	}
	p.expectUntouched()
}

func TestAReaderThatLeavesIsNoFailure(t *testing.T) {
	p := newFaultyProject(t)
	if out := p.expect(p.shell(`{ exitzero --offline -- yes; echo $? >&2; } | head -n 1 >/dev/null`), 0, ""); out != "141\n" {
		t.Errorf("got %q", out)
	}
	p.expect(p.shell(`THEN='seq 200000' exitzero --offline -- sh build.sh | head -n 1`), 0, "Fixed")
}

func TestTheQuestionGoesToTheTerminalWhileTheLogIsPiped(t *testing.T) {
	for answer, status := range map[string]int{"y\n": 0, "\n": 1} {
		p := newFaultyProject(t)
		ask := "version = 1\n[[gate]]\nid = 'always-ask'\nwhen = 'true'\nthen = 'ask'\n"
		rulesFile := filepath.Join(p.home, "ask.toml")
		p.check(os.WriteFile(rulesFile, []byte(ask), 0o600))
		cmd := p.exitzero("--offline", "--rules", rulesFile, "--validate", `grep -q '"strings"' b.go`)
		cmd.Stdin = strings.NewReader("./b.go:3:9: undefined: strings\n")
		terminal, err := pty.StartWithAttrs(cmd, &pty.Winsize{Rows: 40, Cols: 100}, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1})
		p.check(err)
		screen := bufio.NewReader(terminal)
		shown, _ := screen.ReadString('?')
		if !strings.Contains(shown, `+import "strings"`) || !strings.HasSuffix(shown, "Apply this fix?") {
			t.Fatalf("the terminal shows:\n%s", shown)
		}
		p.expectUntouched()
		_, _ = io.WriteString(terminal, answer)
		rest, _ := io.ReadAll(screen)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != status || strings.Contains(p.files()["b.go"], "import") != (status == 0) {
			t.Errorf("after %q: %v\n%s", answer, cmd.ProcessState, rest)
		}
		terminal.Close()
	}
}

// BenchmarkFixOverhead reports what fixing one fault adds to explaining it, less the rerun.
func BenchmarkFixOverhead(b *testing.B) {
	var added time.Duration
	for b.Loop() {
		p := newFaultyProject(b)
		timed := func(cmd *exec.Cmd, status int) time.Duration {
			started := time.Now()
			p.expect(cmd, status, "")
			return time.Since(started)
		}
		p.write("a.go", "package m\n\nimport \"strings\"\n")
		added -= timed(p.exitzero("--offline", "--no-apply", "--", "sh", "build.sh"), 1)
		p.check(os.Remove(filepath.Join(p.home, ".exitzero_cache.json")))
		added += timed(p.fix(""), 0)
		rerun := exec.Command("sh", "build.sh")
		rerun.Dir = p.root
		added -= timed(rerun, 0)
	}
	b.ReportMetric(added.Seconds()*1000/float64(b.N), "added-ms/fix")
}

func TestTheCommandAnswersASignalWithItsOwnStatus(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "USR1": syscall.SIGUSR1} {
		for _, status := range []int{0, 2, 42} {
			p := newFaultyProject(t)
			script := fmt.Sprintf("trap 'echo handled; exit %d' %s; kill -%d $PPID; while :; do sleep 0.01; done", status, name, signal)
			p.expect(p.exitzero("--offline", "--", "sh", "-c", script), status, "handled")
		}
	}
}

func TestOutputLostToAFullDiskIsNoPass(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	var said bytes.Buffer
	cmd := newFaultyProject(t).exitzero("--offline", "--", "echo", "result")
	cmd.Stdout, cmd.Stderr = full, &said
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(said.String(), "no space left") {
		t.Errorf("got %v: %s", cmd.ProcessState, &said)
	}
}

func TestNoFixIsTriedWithNoRoomForTheJournal(t *testing.T) {
	p := newFaultyProject(t)
	p.expect(p.shell("ulimit -f 0; exitzero --offline -- sh build.sh"), 2, "cannot back the files up, so nothing was changed")
	p.expectUntouched()
}

func TestAFixNeedsNoGit(t *testing.T) {
	p := newFaultyProject(t)
	programs := t.TempDir()
	for _, name := range []string{"sh", "grep"} {
		path, err := exec.LookPath(name)
		p.check(errors.Join(err, os.Symlink(path, filepath.Join(programs, name))))
	}
	cmd := p.fix("")
	cmd.Env = append(cmd.Env, "PATH="+programs)
	p.expect(cmd, 0, "Fixed")
	p.expect(p.exitzero("undo"), 0, "restored")
	p.expectUntouched()
}

func TestAFolderThatThisUserCannotWriteStaysAsItIs(t *testing.T) {
	p := newFaultyProject(t)
	cmd := p.fix("")
	if os.Getuid() == 0 {
		const nobody = 65534
		program, err := os.ReadFile(cmd.Path)
		cmd.Path, cmd.SysProcAttr.Credential = filepath.Join(p.home, "exitzero"), &syscall.Credential{Uid: nobody, Gid: nobody}
		p.check(errors.Join(err, os.WriteFile(cmd.Path, program, 0o755), os.Chmod(filepath.Dir(p.home), 0o755), os.Chmod(p.home, 0o777)))
	}
	p.check(os.Chmod(p.root, 0o555))
	defer func() { p.check(os.Chmod(p.root, 0o755)) }()
	p.expect(cmd, 2, "cannot write a.go: permission denied")
	p.expectUntouched()
}

func TestALogFromANamedPipeIsOpenedOnce(t *testing.T) {
	for _, padding := range []int{0, 500_000} { // a log that is kept whole, and one that is not
		p := newFaultyProject(t)
		script := fmt.Sprintf(`mkfifo ~/log; { seq %d; echo './a.go:3:9: undefined: strings'; } > ~/log & exitzero --offline --json -f ~/log`, padding)
		p.expect(p.shell(script), 1, `+import \"strings\"`)
	}
}

func TestCtrlCStopsTheShellsLoop(t *testing.T) {
	cmd := newFaultyProject(t).exitzero("--offline", "--", "sh", "-c", "echo started; exec sleep 600")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	_, _ = bufio.NewReader(terminal).ReadString('\n')
	_, _ = io.WriteString(terminal, "\x03")
	if _ = cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
		t.Errorf("a shell goes on after a command that ends with %v", cmd.ProcessState)
	}
}
