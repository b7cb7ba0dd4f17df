package llm

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
)

// maxResponseBytes is about a hundred times the longest reply that the output limit allows.
const maxResponseBytes = 4 << 20

func (c *Client) get(ctx context.Context, path string, into any) *Error {
	body, err := c.exchange(ctx, http.MethodGet, path, nil)
	if err == nil && json.Unmarshal(body, into) != nil {
		return &Error{Fault: NotTheAPI}
	}
	return err
}

func (c *Client) post(ctx context.Context, path string, payload any) ([]byte, *Error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(payload); err != nil {
		return nil, &Error{Fault: BadRequest, Detail: err.Error()}
	}
	return c.exchange(ctx, http.MethodPost, path, &body)
}

func (c *Client) exchange(ctx context.Context, method, path string, payload io.Reader) ([]byte, *Error) {
	base, err := url.Parse(c.config.baseURL())
	if err != nil {
		return nil, &Error{Fault: Unreachable}
	}
	request, err := http.NewRequestWithContext(ctx, method, base.JoinPath(path).String(), payload)
	if err != nil {
		return nil, &Error{Fault: Unreachable}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "exitzero")
	if key, _ := c.config.key(); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	// Source code goes to the address that the user gave and nowhere else.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, transportError(ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch {
	case err != nil:
		return nil, transportError(ctx, err)
	case len(body) > maxResponseBytes:
		return nil, &Error{Fault: Oversized, Detail: "over 4 MiB"}
	case response.StatusCode/100 == 3:
		return nil, &Error{Fault: Unreachable, Status: response.StatusCode, Detail: "it redirects, and redirects are not followed"}
	}
	return body, errorIn(response.StatusCode, response.Header, body)
}

func transportError(ctx context.Context, err error) *Error {
	if ctx.Err() != nil {
		return &Error{Fault: TimedOut}
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the wrapper quotes the URL, which may hold a secret
	}
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isNetwork && (network.Op == "dial" || network.Op == "proxyconnect"):
		return &Error{Fault: Unreachable, Detail: network.Err.Error()}
	case badCertificate, errors.Is(err, http.ErrSchemeMismatch):
		return &Error{Fault: Unreachable, Detail: err.Error()}
	}
	return &Error{Fault: BrokeOff, Detail: err.Error()}
}
