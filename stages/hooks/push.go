package hooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"exitzero/stages/proc"
)

const maxPushInput = 1 << 20

// CheckPush reads what git gives a pre-push hook. The gate judges the files that are checked out,
// so its verdict says nothing about a push of any other commit.
func CheckPush(ctx context.Context, root string, stdin io.Reader) error {
	content, err := readBounded(stdin, maxPushInput)
	if err != nil {
		return err
	}
	var pushed []string
	// The pre-commit framework reads git's lines itself, and passes the commit on.
	if commit := os.Getenv("PRE_COMMIT_TO_REF"); isObjectID(commit) {
		pushed = append(pushed, commit)
	}
	for line := range strings.Lines(string(content)) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		// The local ref is as the user typed it, and may hold spaces.
		last := len(fields) - 1
		if last < 3 || !isObjectID(fields[last-2]) || !isObjectID(fields[last]) {
			return errors.New("the hook's input is not git's list of pushed refs")
		}
		if deletion := strings.Trim(fields[last-2], "0") == ""; !deletion {
			pushed = append(pushed, fields[last-2])
		}
	}
	slices.Sort(pushed)
	return allAtHead(ctx, root, slices.Compact(pushed))
}

func allAtHead(ctx context.Context, root string, objects []string) error {
	if len(objects) == 0 {
		return nil
	}
	head, err := proc.Git(ctx, root, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return errors.New("there is no commit checked out to compare the push with")
	}
	for _, object := range objects {
		commit, err := proc.Git(ctx, root, "rev-parse", "--verify", object+"^{commit}")
		if err != nil || !slices.Equal(commit, head) {
			return fmt.Errorf("the push holds %.12s, which is not the commit checked out, so it was not checked; check it out and push again", object)
		}
	}
	return nil
}

func isObjectID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}
