package pipeline

import (
	"fmt"
	"strings"
	"testing"
)

func TestLoadReportsEachProblemInPlace(t *testing.T) {
	const each = "version: 1\nsteps:\n  - read\n  - slice\n  - each: failure\n"
	for text, want := range map[string]string{
		"":                                                                                     `f.yaml:1:1: the flow is empty`,
		"steps: [read]":                                                                        `f.yaml:1:1: the version is missing`,
		"version: 2\nsteps: [read]":                                                            `f.yaml:1:10: this exitzero reads flows of version 1, not "2"`,
		"version: 1\nstep: [read]":                                                             `f.yaml:2:1: unknown key "step" in a flow; did you mean "steps"?`,
		"version: 1\nsteps:\n\t- read":                                                         `f.yaml:3:1: invalid YAML: found character that cannot start any token; indent with spaces`,
		"version: 1\nsteps: [raed]":                                                            `f.yaml:2:9: unknown stage "raed"; did you mean "read"?`,
		"version: 1\nsteps: [slice]":                                                           `f.yaml:2:9: slice needs "log", which no earlier step gives; add "read" before it`,
		"version: 1\nsteps: [look]":                                                            `f.yaml:2:9: look works on one failure; put it in the steps of "each: failure"`,
		"version: 1\nsteps: [{read: {}}]":                                                      `f.yaml:2:9: write a stage with settings as {stage: read`,
		"version: 1\nsteps: [&a read, *a]":                                                     `f.yaml:2:18: flows have no aliases`,
		"version: 1\nsteps: [read]\nsteps: [a]":                                                `f.yaml:3:1: "steps" is given twice`,
		"version: 1\nsteps: [read]\n---\na: b\n":                                               `a flow is one YAML document`,
		"version: 1\nsteps: [{repeat: 0, steps: [read]}]":                                      `f.yaml:2:18: repeat must be a whole number from 1 to 100`,
		"version: 1\nsteps: [{stage: read, timeout: soon}]":                                    `f.yaml:2:32: timeout: "soon" is not a positive duration`,
		"version: 1\nsteps: [{stage: note, with: {txet: a}}]":                                  `f.yaml:2:30: unknown key "txet" in the settings of note; did you mean "text"?`,
		"version: 1\nsteps: [{stage: note, with: {times: x}}]":                                 `f.yaml:2:37: times must be a whole number`,
		"version: 1\nsteps: [{stage: note, with: {times: 0}}]":                                 `f.yaml:2:29: note: times must be 1 or more`,
		"version: 1\nsteps: [{stage: read, when: not cahced}]":                                 `f.yaml:2:33: when: unknown fact "cahced"; did you mean "cached"?`,
		"version: 1\nsteps: [{stage: read, when: attempt}]":                                    `when: expected bool`,
		"version: 1\nsteps: [{stage: read, when: 'category == \"Lint\"'}]":                     `f.yaml:2:42: when: unknown category "Lint"`,
		"version: 1\nmatrix: {os: [a]}\nsteps: [{stage: read, when: matrix.so == 'a'}]":        `unknown fact "matrix.so"; did you mean "matrix.os"?`,
		"version: 1\nmatrix: {os: [a], exclude: [{os: a}]}\nsteps: [read]":                     `f.yaml:2:9: the matrix has 0 cells`,
		"version: 1\nmatrix: {os: [linux], exclude: [{os: linx}]}\nsteps: [read]":              `exclude: unknown os "linx"; did you mean "linux"?`,
		each + "    steps: [{attempts: 1, steps: [patch, validate], undo: revert}]":            `f.yaml:6:35: patch needs "grant", which no earlier step gives; add "gate"`,
		each + "    steps: [{attempts: 1, steps: [gate, validate, patch], undo: revert}]":      `patch is never proved; add "validate" after it`,
		each + "    steps: [{attempts: 1, steps: [gate, patch, validate]}]":                    `patch cannot be undone`,
		each + "    parallel: 2\n    steps: [{attempts: 1, steps: [gate, patch, validate]}]\n": `patch changes the tree, so it cannot run under "parallel"`,
	} {
		if _, err := Load("f.yaml", text, new(bench).stages()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestLoadReportsAllProblemsInOrder(t *testing.T) {
	_, err := Load("f.yaml", "version: 1\nsteps:\n  - slice\n  - nope\n  - {stage: read, wen: x}\n", new(bench).stages())
	for i, line := range strings.Split(err.Error(), "\n") {
		if !strings.HasPrefix(line, fmt.Sprintf("f.yaml:%d:", i+3)) || strings.Count(err.Error(), "\n") != 2 {
			t.Fatalf("got\n%v", err)
		}
	}
}

func TestAMisspeltStageIsOneProblem(t *testing.T) {
	if _, err := Load("f.yaml", "version: 1\nsteps: [raed, slice]", new(bench).stages()); err == nil || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}

func TestMatrix(t *testing.T) {
	const axes = "os: [linux, windows], py: [3.9, 3.10]"
	const rest = ", exclude: [{os: windows, py: 3.9}], include: [{os: linux, cc: gcc}, {os: mac, py: 3.10}]}\nsteps: [read]"
	for _, text := range []string{"matrix: {" + axes + rest, "matrix: {axes: {" + axes + "}" + rest} {
		flow := new(bench).load(t, text)
		if got := fmt.Sprint(flow.Cells); got != "[os=linux,py=3.9,cc=gcc os=linux,py=3.10,cc=gcc os=windows,py=3.10 os=mac,py=3.10]" {
			t.Errorf("cells %s", got)
		}
		if err := flow.Pick([]string{"py=3.10", "os=mac", "os=windows"}); err != nil || fmt.Sprint(flow.Cells) != "[os=windows,py=3.10 os=mac,py=3.10]" {
			t.Errorf("picked %v, %v", flow.Cells, err)
		}
		if err := flow.Pick([]string{"os=beos"}); err == nil {
			t.Error("an unknown value picked something")
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("version: 1\n" + repairFlow)
	f.Add("version: 1\nmatrix: {a: [1], include: [{b: 2}]}\nsteps: [{stage: note, when: matrix.a == '1', with: {times: 2}}]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Load("f.yaml", text, new(bench).stages()); err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Errorf("an error without a position: %v", err)
		}
	})
}
