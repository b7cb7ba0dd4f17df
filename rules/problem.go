package rules

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Problem is a mistake at a place in a file that a user wrote. Its message includes the remedy.
type Problem struct {
	File         string
	Line, Column int
	Message      string
}

func (p Problem) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", p.File, max(p.Line, 1), max(p.Column, 1), p.Message)
}

// MaxTextSize bounds a flow, rules or settings file.
const MaxTextSize = 1 << 20

// ReadText reads a file that a user wrote as UTF-8 with LF line ends, however it was saved.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	content, err := io.ReadAll(io.LimitReader(decoded, MaxTextSize+1))
	if err != nil {
		return "", err
	}
	if len(content) > MaxTextSize {
		return "", fmt.Errorf("%s is over the limit of %d MiB", path, MaxTextSize>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), nil
}
