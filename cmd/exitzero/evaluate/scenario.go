package evaluate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/stages/policy/config"
	"exitzero/stages/policy/fileset"
)

const (
	scenarioFile = "scenario.toml"
	turnFile     = "turn.toml"
	turnLimit    = 64
)

// script is a scenario as written.
type script struct {
	description, skip string
	turns             []turnScript
}

type turnScript struct {
	name, note, dir string
	deletes, files  []string
	exit            int
	rules           []string
}

// scenarioDirs lists the scenario at a path, or those in its folders.
func scenarioDirs(container string) ([]string, error) {
	if _, err := os.Lstat(filepath.Join(container, scenarioFile)); err == nil {
		return []string{container}, nil
	}
	names, err := folders(container)
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s holds no %s and no folders of scenarios", container, scenarioFile)
	}
	for i, name := range names {
		names[i] = filepath.Join(container, name)
	}
	return names, err
}

// folders lists the folders that are not hidden, in name order. A link counts, so that reading it is refused aloud.
func folders(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if entry.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func readTable(dir, name string) (*config.Table, error) {
	content, err := fileset.Read(fileset.Tree(dir), name)
	if err != nil {
		return nil, err
	}
	return config.ParseDocument(name, content)
}

func readScript(dir string) (script, error) {
	top, err := readTable(dir, scenarioFile)
	if err != nil {
		return script{}, err
	}
	if top.Int("schema_version", 0) != 1 {
		top.Reject("schema_version", "must be the integer 1; write schema_version = 1")
	}
	s := script{description: top.String("description", ""), skip: strings.TrimSpace(top.String("skip", ""))}
	if top.Has("skip") && s.skip == "" {
		top.Reject("skip", "must give a reason")
	}
	most := min(top.Int("max_turns", turnLimit), turnLimit)
	if most < 1 {
		top.Reject("max_turns", "must be 1 or more")
	}
	if top.Close(); top.Err() != nil || s.skip != "" {
		return s, top.Err()
	}
	names, _ := folders(filepath.Join(dir, "turns")) // none is reported below
	if len(names) == 0 || int64(len(names)) > most {
		return s, fmt.Errorf("turns/ must hold 1 to %d folders, and has %d", most, len(names))
	}
	for _, name := range names {
		turn, err := readTurn(dir, name)
		if err != nil {
			return s, err
		}
		s.turns = append(s.turns, turn)
	}
	return s, nil
}

func readTurn(scenario, name string) (turnScript, error) {
	top, err := readTable(scenario, path.Join("turns", name, turnFile))
	if err != nil {
		return turnScript{}, err
	}
	turn := turnScript{name: name, dir: filepath.Join(scenario, "turns", name), note: top.String("note", ""), deletes: top.Strings("delete", config.ValidatePath)}
	expect := top.Sub("expect")
	if turn.exit = int(expect.Int("exit", -1)); turn.exit < 0 || turn.exit > 2 {
		expect.Reject("exit", "must be 0, 1 or 2")
	}
	if turn.rules = expect.Strings("rules", func(string) error { return nil }); !expect.Has("rules") {
		expect.Reject("rules", "is missing; list one rule id for each finding, or write rules = []")
	}
	slices.Sort(turn.rules)
	expect.Close()
	if top.Close(); top.Err() != nil {
		return turn, top.Err()
	}
	return turn, fs.WalkDir(os.DirFS(turn.dir), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() || file == turnFile:
			return err
		case !entry.Type().IsRegular():
			return errors.New(path.Join("turns", name, file) + " is a link or a special file; a turn holds only plain files")
		}
		turn.files = append(turn.files, file)
		return nil
	})
}
