// Package wire carries JSON-RPC messages, one a line, for the MCP server and the gateway.
package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// MaxFrame bounds one message.
const MaxFrame = 4 << 20

// Frames calls handle with each line that is not blank, until the input ends or handle fails.
// The line is valid only during the call.
func Frames(r io.Reader, handle func(frame []byte) error) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, MaxFrame+len("\r\n"))
	for scanner.Scan() {
		if frame := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\uFEFF"))); len(frame) > 0 {
			if err := handle(frame); err != nil {
				return err
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is over the limit of %d MiB", MaxFrame>>20)
	}
	return scanner.Err()
}

// Writer sends whole lines, from any goroutine.
type Writer struct {
	mu  sync.Mutex
	out io.Writer
}

// NewWriter wraps a stream.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Send writes one message of valid JSON. A carriage return is white space there, but ends the line for
// some readers, who would then see a message that nobody judged.
func (w *Writer) Send(frame []byte) error {
	line := slices.Concat(bytes.ReplaceAll(frame, []byte("\r"), []byte(" ")), []byte("\n"))
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.out.Write(line)
	return err
}

// Refuse answers a request with an error. A nil id is JSON's null.
func (w *Writer) Refuse(id json.RawMessage, code int, message string) error {
	frame, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": map[string]any{"code": code, "message": message}})
	if err != nil {
		return err
	}
	return w.Send(frame)
}
