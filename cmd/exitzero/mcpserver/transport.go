package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"exitzero/cmd/exitzero/wire"
)

// connection is our stdio transport. The SDK's own ends the session at one malformed line, and drops the
// answers that are still being worked out when the input ends.
type connection struct {
	in       io.Reader
	out      *wire.Writer
	messages chan jsonrpc.Message
	// ended is done once nothing more will be read, and its cause says why.
	ended context.Context
	end   context.CancelCauseFunc

	open       sync.Map // the ids of the requests that await an answer
	unanswered sync.WaitGroup
}

func (c *connection) Connect(ctx context.Context) (mcp.Connection, error) {
	c.messages = make(chan jsonrpc.Message)
	c.ended, c.end = context.WithCancelCause(ctx)
	go func() {
		err := wire.Frames(c.in, c.receive)
		if err == nil {
			c.unanswered.Wait()
			err = io.EOF
		}
		c.end(err)
	}()
	return c, nil
}

func (c *connection) receive(frame []byte) error {
	if !json.Valid(frame) {
		return c.out.Refuse(nil, jsonrpc.CodeParseError, "the message is not JSON")
	}
	message, err := jsonrpc.DecodeMessage(frame)
	if err != nil {
		return c.out.Refuse(nil, jsonrpc.CodeInvalidRequest, "the message is not a JSON-RPC 2.0 request")
	}
	// A subscription has no answer until it is over.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		if _, inUse := c.open.LoadOrStore(request.ID, true); inUse {
			return c.out.Refuse(nil, jsonrpc.CodeInvalidRequest, "the id belongs to a request that is still open")
		}
		c.unanswered.Add(1)
	}
	select {
	case c.messages <- message:
		return nil
	case <-c.ended.Done():
		return context.Cause(c.ended)
	}
}

func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.ended.Done():
		return nil, context.Cause(c.ended)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		if _, wasOpen := c.open.LoadAndDelete(response.ID); wasOpen {
			defer c.unanswered.Done()
		}
	}
	frame, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.out.Send(frame)
}

// DropResponse is how the SDK says that a cancelled request gets no answer.
func (c *connection) DropResponse(id jsonrpc.ID) {
	if _, wasOpen := c.open.LoadAndDelete(id); wasOpen {
		c.unanswered.Done()
	}
}

func (c *connection) Close() error {
	c.end(io.EOF)
	return nil
}

func (c *connection) SessionID() string { return "" }
