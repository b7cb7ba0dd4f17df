package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages/notify"
	"exitzero/stages/render"
)

type notifySettings struct {
	Service notify.Service `yaml:"service" doc:"slack or teams"`
	URLEnv  string         `yaml:"url_env" doc:"the name of the environment variable that holds the webhook's address"`
	Title   string         `yaml:"title" doc:"what the message starts with; by default the project's folder"`
	Always  bool           `yaml:"always" doc:"post also when nothing failed"`
}

func (s *notifySettings) Validate() error {
	if s.URLEnv == "" || strings.Trim(strings.ToUpper(s.URLEnv), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return errors.New("url_env must name an environment variable, such as with: {url_env: SLACK_WEBHOOK_URL}; the address itself is a secret")
	}
	return rules.OneOf("service", s.Service, notify.Services)
}

func (e *Env) notifyStage() pipeline.Stage {
	spec := pipeline.Spec{Name: "notify", Doc: "posts the result so far to a Slack or Teams webhook", Effect: pipeline.Runs, NeedsTrust: true}
	return pipeline.Define(spec, notifySettings{Service: notify.Slack}, e.notify)
}

func (e *Env) notify(ctx context.Context, st *pipeline.State, with notifySettings) (pipeline.Result, error) {
	report := render.Report{Failures: st.AllFailures(), ExitCode: st.FinalCode()}
	if st.Failure != nil {
		report.Failures = []*pipeline.Failure{st.Failure}
	} else if st.Policy != nil {
		report.Receipt = st.Policy.Receipt
	}
	switch {
	case e.Offline:
		return pipeline.Skipped("offline"), nil
	case e.DryRun || e.ShowPrompt:
		return pipeline.Skipped("a dry run; would post to %s", with.Service), nil
	case report.Status() == 0 && len(report.Failures) == 0 && !with.Always:
		return pipeline.Skipped("nothing failed"), nil
	}
	address := strings.TrimSpace(os.Getenv(with.URLEnv))
	if address == "" {
		return pipeline.Result{}, fmt.Errorf("%s is not set; put the webhook's address in it, or pass --offline", with.URLEnv)
	}
	title := cmp.Or(with.Title, filepath.Base(e.Root))
	if st.Cell != nil {
		title += " (" + st.Cell.String() + ")"
	}
	if err := notify.Post(ctx, with.Service, address, title, report); err != nil {
		return pipeline.Result{}, fmt.Errorf("cannot post to the webhook in %s: %w", with.URLEnv, err)
	}
	return pipeline.Done("posted to %s", with.Service), nil
}
