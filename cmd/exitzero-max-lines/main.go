// Command exitzero-max-lines is an example plugin. Its one kind of check, max-lines, fails each file that
// has more lines than options.limit. docs/policy.md describes the protocol.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

const protocol = 1

type request struct {
	Protocol int
	Request  string
	Check    struct {
		Files   []string
		Options struct{ Limit int }
	}
}

type reply struct {
	Protocol int       `json:"protocol"`
	Kinds    []string  `json:"kinds,omitzero"`
	Findings []finding `json:"findings,omitzero"`
	Error    string    `json:"error,omitzero"`
}

type finding struct {
	Message string `json:"message"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
}

func main() {
	answer, err := respond(os.Stdin)
	if answer.Protocol = protocol; err != nil {
		answer.Error = err.Error()
	}
	if json.NewEncoder(os.Stdout).Encode(answer) != nil {
		os.Exit(1)
	}
}

func respond(input io.Reader) (reply, error) {
	var asked request
	switch err := json.NewDecoder(input).Decode(&asked); {
	case err != nil:
		return reply{}, err
	case asked.Protocol != protocol:
		return reply{}, fmt.Errorf("it speaks only protocol %d", protocol)
	case asked.Request == "describe":
		return reply{Kinds: []string{"max-lines"}}, nil
	case asked.Check.Options.Limit < 1:
		return reply{}, errors.New("options.limit must be 1 or more")
	}
	findings, limit := []finding{}, asked.Check.Options.Limit
	for _, path := range asked.Check.Files {
		content, err := os.ReadFile(path)
		if err != nil {
			return reply{}, err
		}
		if lines := 1 + bytes.Count(bytes.TrimSuffix(content, []byte("\n")), []byte("\n")); lines > limit {
			findings = append(findings, finding{fmt.Sprintf("has %d lines, above the limit of %d", lines, limit), path, limit + 1})
		}
	}
	return reply{Findings: findings}, nil
}
