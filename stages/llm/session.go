package llm

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	triesPerModel = 3
	// leastRoom is the share of the prompt below which too little would be left to diagnose.
	leastRoom = 0.1
)

// Session is one conversation. Once the primary model has failed, it stays with the backup.
type Session struct {
	Usage
	// Advice is a remark for the user about the choice of model.
	Advice string
	// Calling is told the model's name before each call.
	Calling func(model string)
	// Faults are the reasons why models were given up, in order.
	Faults []error

	client *Client
	models []string
	room   float64
}

// OnBackup reports whether the primary model has been given up.
func (s *Session) OnBackup() bool { return len(s.Faults) > 0 }

// HasBackup reports whether another model is left to try.
func (s *Session) HasBackup() bool { return len(s.models) > 1 }

// Reject gives up the current model, whose replies cannot be used. It returns an error if none is left.
func (s *Session) Reject(why string) error {
	return s.giveUp(s.client.describe(&Error{Fault: Unusable, Detail: why}, s.models[0]))
}

// Abandon is Reject with no turn left for a backup, so it always returns an error.
func (s *Session) Abandon(why string) error {
	s.models = s.models[:1]
	return s.Reject(why)
}

func (s *Session) giveUp(err *Error) error {
	s.Faults = append(s.Faults, err)
	if !s.HasBackup() || err.next() == stop {
		return errors.Join(s.Faults...)
	}
	s.models, s.room = s.models[1:], 1
	return nil
}

// Ask gets the next reply. Retries and the backup model share one deadline.
func (s *Session) Ask(ctx context.Context, request Request) (Reply, error) {
	deadline := time.Now().Add(s.client.config.Timeout)
	for {
		share := time.Until(deadline)
		if s.HasBackup() {
			share = share * 2 / 3 // a primary that hangs must leave the backup some time
		}
		reply, fault := s.retry(ctx, request, share)
		if err := ctx.Err(); err != nil || fault == nil {
			return reply, err
		}
		if err := s.giveUp(fault); err != nil {
			return Reply{}, err
		}
	}
}

// retry asks the current model until it answers, the fault is not transient, or tries or time run out.
func (s *Session) retry(ctx context.Context, request Request, limit time.Duration) (Reply, *Error) {
	deadline := time.Now().Add(limit)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	pauses := backoff.ExponentialBackOff{InitialInterval: s.client.firstWait, Multiplier: 2, RandomizationFactor: 0.25, MaxInterval: limit}
	for try := 1; ; try++ {
		reply, err := s.adapt(ctx, request)
		if err != nil && err.Fault == TimedOut {
			err.Detail = "no answer in " + limit.Round(100*time.Millisecond).String()
		}
		if err == nil || err.next() != retry || try == triesPerModel {
			return reply, err
		}
		pause := max(pauses.NextBackOff(), err.retryAfter)
		if pause >= time.Until(deadline) {
			return reply, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return reply, err
		}
	}
}

// adapt sends the request, and again at once without a feature that was refused or with a shorter prompt.
func (s *Session) adapt(ctx context.Context, request Request) (Reply, *Error) {
	for {
		next, stopped := s.client.prepare(s.models[0], request, s.room)
		if stopped != nil {
			return Reply{}, stopped
		}
		reply, err := s.send(ctx, next)
		if err == nil {
			return reply, nil
		}
		adapted := s.client.learn(next, s.client.describe(err, next.model))
		if !adapted && (err.Fault != Overflow || !s.shrink(request, err.fits)) {
			return Reply{}, err
		}
	}
}

// shrink reduces the room until the prompt is shorter, and reports whether it could.
func (s *Session) shrink(request Request, fits float64) bool {
	const factor = 0.5
	before := length(request.Messages(s.room))
	if fits > 0 && fits < 1 {
		s.room = max(s.room*fits, leastRoom/factor)
	}
	for s.room *= factor; s.room >= leastRoom; s.room *= factor {
		if length(request.Messages(s.room)) < before {
			return true
		}
	}
	return false
}

func (s *Session) send(ctx context.Context, next call) (Reply, *Error) {
	s.Calling(next.model)
	s.Calls++
	path, payload := s.client.dialect.encode(next)
	body, err := s.client.post(ctx, path, payload)
	if err != nil {
		return Reply{}, err
	}
	result, err := s.client.dialect.decode(next, body)
	s.PromptTokens += result.promptTokens
	s.ReplyTokens += result.replyTokens
	if err == nil {
		if s.Model = result.model; s.Model == "" {
			s.Model = next.model
		}
	}
	return result.Reply, err
}
