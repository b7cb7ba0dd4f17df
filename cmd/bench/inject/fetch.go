package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"exitzero/stages/proc"
)

// release is one version of a published package.
type release struct {
	Name, Version string
	// Files is a glob of the sources that may be changed. In Command, the word FILES stands for them.
	Files, Command string
}

// fetch returns the folder that holds a release's sources, and downloads them with the registry's own client if need be.
func fetch(ctx context.Context, work, language string, r release) (string, error) {
	dir := filepath.Join(work, strings.NewReplacer("/", "_", ":", "_").Replace(r.Name)+"-"+r.Version)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(work, 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(work, "download")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	sources, err := download(ctx, scratch, language, r)
	if err != nil {
		return "", err
	}
	return dir, os.CopyFS(dir, os.DirFS(sources))
}

func download(ctx context.Context, dir, language string, r release) (sources string, err error) {
	do := func(argv ...string) (stdout []byte) {
		if err == nil {
			stdout, err = succeed(ctx, dir, argv)
		}
		return stdout
	}
	unpack := func(glob string, argv ...string) {
		archives, _ := filepath.Glob(filepath.Join(dir, glob))
		do(append(argv, archives...)...)
	}
	sources = dir
	switch language {
	case "Python":
		do("python3", "-m", "pip", "download", "--no-deps", "--no-binary", r.Name, r.Name+"=="+r.Version)
		unpack("*.tar.gz", "tar", "--strip-components=1", "-xf")
	case "JavaScript", "TypeScript":
		do("npm", "pack", r.Name+"@"+r.Version)
		unpack("*.tgz", "tar", "--strip-components=1", "-xf")
	case "Java":
		do("mvn", "-q", "dependency:copy", "-DoutputDirectory="+dir, "-Dartifact="+r.Name+":"+r.Version+":jar:sources")
		unpack("*.jar", "jar", "xf")
	case "Rust", "C": // the C libraries are those that crates bundle
		do("cargo", "init", "--name", "download", "--vcs", "none")
		do("cargo", "add", r.Name+"@="+r.Version)
		do("cargo", "vendor")
		sources = filepath.Join(dir, "vendor", r.Name)
	case "Go":
		var module struct{ Dir string }
		if answer := do("go", "mod", "download", "-json", r.Name+"@"+r.Version); err == nil {
			err = json.Unmarshal(answer, &module)
		}
		sources = module.Dir
	}
	return sources, err
}

// succeed runs a command that must exit 0.
func succeed(ctx context.Context, dir string, argv []string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	run, err := proc.Run(ctx, proc.Command{Argv: argv, Dir: dir, Stdout: &stdout, Stderr: &stderr})
	if err == nil && run.ExitCode != 0 {
		err = fmt.Errorf("%s exited %d:\n%s%s", strings.Join(argv, " "), run.ExitCode, &stdout, &stderr)
	}
	return stdout.Bytes(), err
}
