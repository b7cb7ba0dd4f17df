package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"exitzero/flows"
	"exitzero/pipeline"
	"exitzero/rules"
	"exitzero/stages"
	"exitzero/stages/render"
)

// flowSource is a flow's text. Path is the absolute path of a flow file, and empty for a built-in flow.
type flowSource struct {
	name, path, text string
}

func builtinFlow(name string) flowSource {
	text, _ := flows.Text(name)
	return flowSource{name: name, text: text}
}

// findFlow takes a built-in name, else a file, else "flows/NAME.yaml" as the built-in NAME.
func findFlow(name string) (flowSource, error) {
	if source := builtinFlow(name); source.text != "" {
		return source, nil
	}
	text, err := rules.ReadText(name)
	if err == nil {
		path, err := realPath(name)
		return flowSource{name: name, path: path, text: text}, err
	}
	if !errors.Is(err, os.ErrNotExist) {
		return flowSource{}, fmt.Errorf("cannot read the flow: %w", err)
	}
	bare := strings.TrimSuffix(filepath.Base(name), ".yaml")
	if source := builtinFlow(bare); source.text != "" && filepath.Clean(name) == filepath.Join("flows", bare+".yaml") {
		return source, nil
	}
	return flowSource{}, fmt.Errorf("%s is neither a file nor a built-in flow%s", name, rules.Suggest(bare, flows.Names()))
}

// realPath resolves the folder's links and not the file's, so that one file has one name in the trust store.
func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(absolute))
	return filepath.Join(dir, filepath.Base(absolute)), err
}

func (s flowSource) load(env *stages.Env) (*pipeline.Flow, error) {
	env.FlowText = s.text
	return pipeline.Load(s.name, s.text, env.Stages())
}

// checksPolicy reports whether the flow is a policy gate, which has its own rule for the root.
func (s flowSource) checksPolicy() bool {
	if !strings.Contains(s.text, "policy") {
		return false
	}
	flow, err := pipeline.Load(s.name, s.text, unboundStages())
	return err == nil && usesStage(flow, "policy")
}

func usesStage(flow *pipeline.Flow, name string) bool {
	return flow.Uses(func(stage pipeline.Stage) bool { return stage.Name == name })
}

// approve lets a flow file run its own commands and send its own messages only with the user's consent.
func (s flowSource) approve(ctx context.Context, env *stages.Env, flow *pipeline.Flow) error {
	if s.path == "" || env.DryRun || !flow.Uses(func(stage pipeline.Stage) bool { return stage.NeedsTrust }) || stages.Trusted(s.path, s.text) {
		return nil
	}
	name := render.OneLine(s.name)
	if env.Confirm(ctx, render.Exact(s.text)+"\n", name+" runs commands or sends messages of its own. Run it this once?") {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s has exec or notify steps and is not trusted; read it, then run \"exitzero trust %[1]s\" or pass --yes", name)
}

func completeFlows(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return flows.Names(), cobra.ShellCompDirectiveDefault
}
