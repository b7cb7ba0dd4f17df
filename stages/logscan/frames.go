package logscan

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"exitzero/pipeline"
	"exitzero/rules"
)

const maxFrames = 40

// places is data/places.toml.
type places struct {
	LibraryPaths     []string            `toml:"library_paths"`
	LibraryFunctions []string            `toml:"library_functions"`
	Languages        map[string][]string `toml:"languages"`
}

var loadPlaces = sync.OnceValue(func() *places { return decodeData[places](readData("places")) })

// frames lists the places that a block names, innermost first, and the language of the first known one.
func (d *document) frames(b *block, captures rules.Captures) (frames []pipeline.Frame, language string) {
	frames = d.framesAround(b.cause, b.start, b.end)
	if captures["file"] != "" {
		frames = slices.Insert(frames, 0, newFrame(captures))
	}
	if !b.listed() && !slices.ContainsFunc(frames, func(f pipeline.Frame) bool { return !f.Library }) {
		end := b.end
		if len(frames) == 0 { // a message is over once its stack is
			end = d.paragraphEdge(b, b.end-1, 1) + 1
		}
		frames = append(frames, d.framesAround(b.cause, d.paragraphEdge(b, b.start, -1), end)...)
	}
	frames = distinct(frames)
	folder := sync.OnceValue(func() string { return d.buildFolder(b) })
	for i := range frames {
		file := frames[i].Path
		language = cmp.Or(language, languageOf(file))
		if !path.IsAbs(file) && (languageOf(file) == "c" || strings.HasSuffix(file, "akefile")) && folder() != "" {
			frames[i].Path = path.Join(folder(), file)
		}
	}
	return frames, language
}

// framesAround lists the places in lines[start:end].
func (d *document) framesAround(cause, start, end int) []pipeline.Frame {
	// The frames next to the cause are the innermost: after it in most stacks, before it in Python's.
	const reach = 400
	var inner, outer []pipeline.Frame
	nextStack := false
	for i := cause; i < min(end, cause+reach); i++ {
		if frame, s := d.frameOn(i, end); s != nil {
			if nextStack = nextStack || s.Last && i > cause; nextStack {
				outer = append(outer, frame)
			} else {
				inner = append(inner, frame)
			}
		}
	}
	for i := cause - 1; i >= max(start, cause-reach); i-- {
		if frame, s := d.frameOn(i, end); s != nil && s.Last {
			inner = append(inner, frame)
		} else if s != nil {
			outer = append(outer, frame)
		}
	}
	return append(inner, outer...)
}

// paragraphEdge goes a few lines past one end of a block of no known form, whose place may be named there.
// It stops short of another message.
func (d *document) paragraphEdge(b *block, edge, direction int) int {
	const reach = 6
	for range reach {
		i := edge + direction
		if i < b.step.start || i >= b.step.end {
			break
		}
		l := &d.lines[i]
		if l.blank() || l.muted || l.opensStep || d.lines[max(i, edge)].afterGap || l.signal != nil && !l.signal.is(sign) {
			break
		}
		edge = i
	}
	return edge
}

// distinct merges the mentions of one place, and bounds a runaway stack without losing the user's frames.
func distinct(mentions []pipeline.Frame) (frames []pipeline.Frame) {
	for _, frame := range mentions {
		same := slices.IndexFunc(frames, func(f pipeline.Frame) bool {
			return f.Path == frame.Path && f.Line == frame.Line || f.Line == 0 && endsInPath(frame.Path, f.Path)
		})
		switch {
		case same >= 0 && frames[same].Line == 0:
			frame.Path = frames[same].Path
			frames[same] = frame
		case same >= 0:
			frames[same].Code = cmp.Or(frames[same].Code, frame.Code)
		case len(frames) < maxFrames || !frame.Library && len(frames) < 2*maxFrames:
			frames = append(frames, frame)
		}
	}
	return frames
}

func (d *document) frameOn(i, end int) (pipeline.Frame, *signal) {
	s := d.signalOn(&d.lines[i], frameTable)
	if s == nil {
		return pipeline.Frame{}, nil
	}
	frame := newFrame(s.captures(d.lines[i].text))
	frame.Code = strings.Clone(d.quotedCode(s, frame, i, end))
	return frame, s
}

// quotedCode finds the source line that the log prints for the frame on line i: numbered, as compilers
// do, or directly beneath, as Python does.
func (d *document) quotedCode(s *signal, frame pipeline.Frame, i, end int) string {
	if s.Last {
		if i+1 < end && d.lines[i+1].indent() > d.lines[i].indent() {
			return strings.TrimSpace(d.lines[i+1].text)
		}
		return ""
	}
	const reach = 4
	for _, l := range d.lines[i+1 : min(end, i+1+reach)] {
		if number, code, ok := strings.Cut(l.text, "|"); ok && strings.Trim(number, " >") == strconv.Itoa(frame.Line) {
			return strings.TrimSpace(code)
		}
	}
	return ""
}

func newFrame(captures rules.Captures) pipeline.Frame {
	frame := pipeline.Frame{Path: strings.TrimPrefix(captures["file"], "file://"), Function: captures["function"]}
	frame.Line, _ = strconv.Atoi(captures["line"])
	frame.Column, _ = strconv.Atoi(captures["column"])
	slashed := "^" + strings.ReplaceAll(frame.Path, `\`, "/")
	known := loadPlaces()
	frame.Library = slices.ContainsFunc(known.LibraryPaths, func(part string) bool { return strings.Contains(slashed, part) }) ||
		slices.ContainsFunc(known.LibraryFunctions, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) })
	return frame
}

func languageOf(file string) string {
	for language, extensions := range loadPlaces().Languages {
		if slices.Contains(extensions, path.Ext(file)) {
			return language
		}
	}
	return ""
}
