package render

import (
	"cmp"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/jedib0t/go-pretty/v6/progress"

	"exitzero/pipeline"
)

// progressDelay keeps a quick run from flickering.
const progressDelay = 250 * time.Millisecond

// Progress shows on a terminal which stage is taking its time. Elsewhere it shows nothing.
type Progress struct {
	out    io.Writer
	screen Screen

	mu      sync.Mutex
	running []pipeline.Event
	timer   *time.Timer
	writer  progress.Writer
	tracker *progress.Tracker
	stopped chan struct{}
}

// NewProgress makes a display for a stream.
func NewProgress(out io.Writer) *Progress {
	if !IsTerminal(out) || os.Getenv("TERM") == "dumb" {
		return &Progress{}
	}
	return &Progress{out: out, screen: ScreenOf(out)}
}

// Observe follows the stages. One that runs a command is shown only once it gives a status,
// as the command may be using the terminal.
func (p *Progress) Observe(event pipeline.Event) {
	if p.out == nil || !event.Stage {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, other := range p.running {
		if other.Step == event.Step && other.Item == event.Item && other.Cell == event.Cell {
			p.running = append(p.running[:i], p.running[i+1:]...)
			break
		}
	}
	silent := event.Effect == pipeline.Reads || event.Effect == pipeline.CallsModel
	if event.Phase == pipeline.Working || event.Phase == pipeline.Started && silent {
		p.running = append(p.running, event)
	}
	switch {
	case len(p.running) == 0:
		p.hide()
	case p.tracker != nil:
		p.tracker.UpdateMessage(p.message())
	case p.timer == nil:
		p.timer = time.AfterFunc(progressDelay, p.show)
	}
}

func (p *Progress) message() string {
	event := p.running[len(p.running)-1]
	message := event.Step
	if event.Note != "" {
		message += ": " + event.Note
	}
	return Screen{Width: cmp.Or(p.screen.Width, widestText)}.fit(OneLine(message), 20)
}

func (p *Progress) show() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil || p.tracker != nil {
		return
	}
	p.tracker, p.writer, p.stopped = &progress.Tracker{Message: p.message(), RemoveOnCompletion: true}, progress.NewWriter(), make(chan struct{})
	p.writer.SetOutputWriter(sameLine{p.out})
	p.writer.SetTrackerLength(7)
	p.writer.SetUpdateFrequency(100 * time.Millisecond)
	style := p.writer.Style()
	style.Visibility = progress.StyleVisibility{Tracker: true, Time: true}
	style.Options.TimeInProgressPrecision, style.Options.Separator = time.Second, " "
	p.writer.AppendTracker(p.tracker)
	go func(writer progress.Writer, stopped chan struct{}) { writer.Render(); close(stopped) }(p.writer, p.stopped)
	for !p.writer.IsRenderInProgress() { // a Stop before this point would be lost
		time.Sleep(time.Millisecond)
	}
}

// sameLine redraws the cursor's own line. Moving up a line would erase what an earlier command in the
// pipe has just written to the terminal.
type sameLine struct{ io.Writer }

const clearLine = "\r\x1b[K"

func (w sameLine) Write(frame []byte) (int, error) {
	_, err := io.WriteString(w.Writer, clearLine+strings.Trim(ansi.Strip(string(frame)), "\r\n")+" ")
	return len(frame), err
}

// Hide clears the display until the next stage starts.
func (p *Progress) Hide() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = nil
	p.hide()
}

func (p *Progress) hide() {
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.tracker != nil {
		p.tracker.MarkAsDone()
		p.writer.Stop()
		<-p.stopped
		_, _ = io.WriteString(p.out, clearLine)
	}
	p.timer, p.tracker = nil, nil
}
