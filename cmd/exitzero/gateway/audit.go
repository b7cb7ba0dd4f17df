package gateway

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"exitzero/stages/policy/fileset"
	"exitzero/stages/policy/receipt"
)

const auditVersion = 1

// details are an event's own fields. They never hold a call's arguments or its result.
type details map[string]any

// audit is the log of one session, one JSON object a line.
type audit struct{ file *os.File }

func openAudit(root, runID string) (audit, error) {
	path, err := fileset.Safe(root, ".exitzero/mcp-gateway/audit-"+runID+".jsonl")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	}
	if err != nil {
		return audit{}, fmt.Errorf("cannot start the audit log: %w", err)
	}
	return audit{file}, nil
}

func (a audit) record(event string, entry details) error {
	entry["ts"], entry["event"] = receipt.Timestamp(time.Now()), event
	if err := json.NewEncoder(a.file).Encode(entry); err != nil {
		return fmt.Errorf("cannot write the audit log: %w", err)
	}
	return nil
}
