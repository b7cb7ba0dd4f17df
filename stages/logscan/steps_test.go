package logscan_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

func TestAnActionsErrorSurvivesInALongLog(t *testing.T) {
	var dump strings.Builder
	dump.WriteString("##[group]Run docker logs api\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n")
	forms := []string{"Error: ", "--- FAIL: ", "panic: ", "error[E0308]: ", "Connection refused ", "undefined reference to "}
	for i := range 1200 {
		word := strings.Map(func(r rune) rune { return 'a' + r%26 }, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i))))
		dump.WriteString(forms[i%len(forms)] + word + "\n" + strings.Repeat("a request was served in good time\n", 50))
	}
	const action = "##[group]Run example/editor@v1\n##[endgroup]\n##[error]The editor declined the project\n"
	got := scan(t, "Current runner version: '2.330.0'\n"+dump.String()+action+dump.String()+"Cleaning up orphan processes\n")
	if len(got) != 1 || got[0].Cause != "The editor declined the project" {
		t.Errorf("got%s", summarize(got))
	}
}
