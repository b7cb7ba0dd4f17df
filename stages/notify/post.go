package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"exitzero/stages/mask"
	"exitzero/stages/render"
)

const (
	postTimeout = 15 * time.Second
	maxTries    = 3
	maxWait     = 30 * time.Second
)

// Post sends the report. The address is a secret, so no error holds any part of it.
func Post(ctx context.Context, service Service, address, title string, report render.Report) error {
	target, err := url.Parse(address)
	if err != nil || !isPrivate(target) {
		return errors.New("it is not an https address")
	}
	mask.Add(address, target.RequestURI())
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(message(service, title, report)); err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, send(ctx, address, body.Bytes()) },
		backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(maxWait))
	return err
}

// isPrivate reports whether nobody on the way can read the address.
func isPrivate(target *url.URL) bool {
	local := target.Hostname() == "localhost" || net.ParseIP(target.Hostname()).IsLoopback()
	return target.Scheme == "https" && target.Host != "" || target.Scheme == "http" && local
}

// send tries once. Only a refusal for the moment is tried again: after a timeout the message may have been posted.
func send(ctx context.Context, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(errors.New("it is not a valid address"))
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: postTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return backoff.Permanent(withoutAddress(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("it answered HTTP %d%s", response.StatusCode, reason(response.Body, address))
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode/100 != 5 {
		return backoff.Permanent(err)
	}
	if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
		return fmt.Errorf("%w (%w)", err, backoff.RetryAfter(seconds))
	}
	return err
}

// reason quotes only a bare word such as Slack's no_service, as an error page may repeat the address.
func reason(body io.Reader, address string) string {
	content, _ := io.ReadAll(io.LimitReader(body, 64)) // the status says enough
	word := strings.TrimSpace(string(content))
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_") != "" || strings.Contains(address, word) {
		return ""
	}
	return " " + word
}

func withoutAddress(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok && failed.Timeout() {
		return errors.New("it did not answer in time")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host name did not resolve")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted")
	}
	if system, ok := errors.AsType[*os.SyscallError](err); ok {
		return system.Err
	}
	return errors.New("the connection failed")
}
