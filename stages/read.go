package stages

import (
	"context"
	"errors"
	"io"

	"exitzero/pipeline"
	"exitzero/stages/input"
	"exitzero/stages/render"
)

func (e *Env) readStage() pipeline.Stage {
	spec := pipeline.Spec{
		Name: "read", Doc: "takes the log from --file, stdin, or the command after --",
		Gives: []pipeline.Value{pipeline.LogValue}, Effect: pipeline.Runs,
	}
	return pipeline.Define(spec, pipeline.NoSettings{}, e.read)
}

func (e *Env) read(ctx context.Context, st *pipeline.State, _ pipeline.NoSettings) (pipeline.Result, error) {
	if len(e.Command) > 0 {
		if err := e.runWrapped(ctx, st); err != nil {
			return pipeline.Result{}, err
		}
		if errors.Is(context.Cause(ctx), pipeline.ErrTimeout) {
			return pipeline.Result{}, ctx.Err() // the status is that of our own signal
		}
		return pipeline.Done("the command exited %d", st.ExitCode), nil
	}
	// The start of a pipe tells its kind, and a silent one must not outlast a signal.
	var logs []pipeline.Log
	opened := make(chan error, 1)
	go func() {
		var err error
		logs, err = e.inputLogs(st.Cell != nil)
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return pipeline.Result{}, ctx.Err()
	case err := <-opened:
		if err != nil {
			return pipeline.Result{}, err
		}
	}
	st.Logs = logs
	return pipeline.Done("%s", render.Count(len(logs), "log")), e.prepareProof(st)
}

func (e *Env) inputLogs(inMatrix bool) ([]pipeline.Log, error) {
	if e.Logs != nil {
		return e.Logs, nil
	}
	names := e.Files
	if len(names) == 0 {
		names = []string{input.Stdin}
	}
	return input.Logs(names, func() (io.Reader, error) {
		switch {
		case e.Stdin == nil || render.IsTerminal(e.Stdin):
			return nil, errors.New(`there is no log to read; use "CMD 2>&1 | exitzero", "exitzero --file LOG" or "exitzero -- CMD"`)
		case inMatrix:
			return nil, errors.New("the cells of a matrix cannot share stdin; use --file or -- CMD")
		}
		return e.Stdin, nil
	})
}
