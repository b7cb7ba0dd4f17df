package logscan

import (
	"bytes"
	"hash/crc32"
)

// peel removes the prefixes of CI services and container tools, which nest in any order. It runs on every
// line, so it uses no regexp.
func (c *cleaner) peel(text []byte, f *framing) []byte {
	for len(text) > 0 {
		rest := text
		switch first := text[0]; {
		case first == 0xef:
			rest = bytes.TrimPrefix(text, []byte("\ufeff"))
		case first == '#':
			rest = cutBuildKit(cutAnnotation(text, f), f)
		case first == '-' || first == ' ':
			c.recap = fits(text, " > [") || c.recap && string(text) != "------"
		case c.recap && isDigit(first) && !fits(text, dateAndTime):
			rest, _ = cutSeconds(text)
			return rest
		case first == '[' || isDigit(first):
			rest = c.cutProcess(cutTimestamp(text, f), f)
		case isLetter(first) || first == '@':
			rest = c.cutName(text, f)
		}
		if len(rest) == len(text) {
			if rest = c.cutJobAndStep(text, f); len(rest) == len(text) {
				break
			}
		}
		text = rest
	}
	return text
}

// fits reports whether text starts with the layout, in which 0 stands for any digit.
func fits(text []byte, layout string) bool {
	if len(text) < len(layout) {
		return false
	}
	for i := range len(layout) {
		if text[i] != layout[i] && (layout[i] != '0' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

func skipDigits(text []byte) []byte {
	for len(text) > 0 && isDigit(text[0]) {
		text = text[1:]
	}
	return text
}

// cutSeparator passes the one space after a prefix, which a blank line may have lost.
func cutSeparator(rest []byte) ([]byte, bool) {
	if len(rest) == 0 {
		return rest, true
	}
	return bytes.CutPrefix(rest, []byte{' '})
}

const dateAndTime = "0000-00-00T00:00:00"

// cutTimestamp handles GitHub, Azure, GitLab, Jenkins, Docker, Heroku and Netlify.
func cutTimestamp(text []byte, f *framing) []byte {
	rest, bracketed := bytes.CutPrefix(text, []byte{'['})
	switch {
	case fits(rest, dateAndTime):
		rest = rest[len(dateAndTime):]
	case !bracketed && (fits(rest, "0000-00-00 00:00:00 ") || fits(rest, "0000/00/00 00:00:00 ")): // Docker Desktop, Go's log
		return rest[len(dateAndTime)+1:]
	case !bracketed && (fits(skipDigits(rest), ":00:00 AM") || fits(skipDigits(rest), ":00:00 PM")):
		rest, _ = cutSeparator(bytes.TrimPrefix(skipDigits(rest)[len(":00:00 AM"):], []byte{':'}))
		return rest
	case fits(rest, "00:00:00"):
		rest = rest[len("00:00:00"):]
	default:
		return text
	}
	if fits(rest, ".0") {
		rest = skipDigits(rest[1:])
	}
	if fits(rest, "+00:00 app[") || fits(rest, "+00:00 heroku[") {
		_, rest, _ = bytes.Cut(rest, []byte("]:"))
	}
	rest = bytes.TrimPrefix(rest, []byte{'Z'})
	if bracketed {
		rest = bytes.TrimPrefix(rest, []byte{']'})
	}
	rest, ok := cutSeparator(rest)
	if !ok {
		return text
	}
	f.stamped = true
	// GitLab adds a stream number, O or E, and + for a continued line.
	if len(rest) >= 3 && isDigit(rest[0]) && isAlphanumeric(rest[1]) && (rest[2] == 'O' || rest[2] == 'E') {
		if fits(rest[3:], "+") {
			f.continues = true
			return rest[4:]
		}
		if after, ok := cutSeparator(rest[3:]); ok {
			return after
		}
	}
	return rest
}

func cutAnnotation(text []byte, f *framing) []byte {
	if rest, ok := bytes.CutPrefix(text, []byte("##[error]")); ok {
		f.annotated = true
		return rest
	}
	for _, level := range []string{"##[warning]", "##[notice]", "##[debug]"} {
		if rest, ok := bytes.CutPrefix(text, []byte(level)); ok {
			f.warned = true
			return rest
		}
	}
	return text
}

// cutBuildKit removes "#12 3.456 ". A status line keeps its number, but joins the step's stream.
func cutBuildKit(text []byte, f *framing) []byte {
	if !fits(text, "#0") {
		return text
	}
	rest := skipDigits(text[1:])
	stream := crc32.ChecksumIEEE(text[:len(text)-len(rest)])
	if fits(rest, " DONE ") || fits(rest, " ERROR: ") || fits(rest, " CANCELED") {
		f.stream = stream
	}
	if !fits(rest, " 0") {
		return text
	}
	rest, ok := cutSeconds(rest[1:])
	if !ok {
		return text
	}
	f.stream = stream
	return rest
}

func cutSeconds(text []byte) ([]byte, bool) {
	if fraction := skipDigits(text); fits(fraction, ".0") {
		if rest, ok := cutSeparator(skipDigits(fraction[1:])); ok {
			return rest, true
		}
	}
	return text, false
}

// cutJobAndStep removes the two columns of "gh run view --log".
func (c *cleaner) cutJobAndStep(text []byte, f *framing) []byte {
	job := bytes.IndexByte(text, '\t')
	if job <= 0 {
		return text
	}
	end := job + 1 + bytes.IndexByte(text[job+1:], '\t') + 1
	columns, rest := text[:end], text[end:]
	// The later lines of a multi-line message have the columns but no time.
	if bytes.Equal(columns, c.ghStep) {
		return rest
	}
	if end == job+1 || !fits(bytes.TrimPrefix(rest, []byte("\ufeff")), dateAndTime) {
		return text
	}
	c.ghStep, f.opensStep = bytes.Clone(columns), true
	return rest
}
