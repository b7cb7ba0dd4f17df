package stages

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/render"
)

// Say tells the user something while a flow runs. The text is made safe first.
func (e *Env) Say(format string, args ...any) {
	e.Progress.Hide()
	_, _ = fmt.Fprintln(e.Stderr, "exitzero: "+render.Safe(fmt.Sprintf(format, args...)))
}

// Confirm shows what is at stake and asks a yes-or-no question on the terminal device, so that it works
// in a pipe. --yes answers it; with no terminal the answer is no. The caller makes both texts safe.
func (e *Env) Confirm(ctx context.Context, subject, question string) bool {
	yes, _ := e.ask(ctx, func(render.Screen) string { return subject }, question)
	return yes
}

// ConfirmFix asks about a failure's fix, under its card.
func (e *Env) ConfirmFix(ctx context.Context, f *pipeline.Failure) bool {
	yes, asked := e.ask(ctx, func(screen render.Screen) string { return screen.Proposal(f) }, "  Apply this fix?")
	if asked && render.IsTerminal(e.Stderr) { // a saved report stays whole
		f.AskedAbout = f.Fix()
	}
	return yes
}

func (e *Env) ask(ctx context.Context, subject func(render.Screen) string, question string) (yes, asked bool) {
	if e.Yes || e.Stdin == nil {
		return e.Yes, false
	}
	in, out, err := openTerminal()
	if err != nil {
		return false, false
	}
	defer in.Close()
	defer out.Close()
	e.asking.Lock()
	defer e.asking.Unlock()
	e.Progress.Hide()
	_, _ = fmt.Fprintf(out, "%s%s [y/N] ", subject(render.ScreenOf(out)), question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes", true
	case <-ctx.Done():
		_, _ = fmt.Fprintln(out)
		return false, true
	}
}

func openTerminal() (in, out *os.File, err error) {
	input, output := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		input, output = "CONIN$", "CONOUT$"
	}
	if in, err = os.Open(input); err != nil {
		return nil, nil, err
	}
	if out, err = os.OpenFile(output, os.O_WRONLY, 0); err != nil {
		_ = in.Close()
		return nil, nil, err
	}
	return in, out, nil
}
