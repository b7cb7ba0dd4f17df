package receipt

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/policy/fileset"
)

// passesPath lists, one a line, a check's key and the run that last tried it. It lets --reuse open only
// the receipt that it needs, however many there are. Losing it costs one full run.
const passesPath = ".exitzero/passes-v1"

// maxPassesSize is the size at which the list starts afresh.
const maxPassesSize = 256 << 10

// Remember notes that a saved run tried the checks with these keys. A failure hides an earlier pass.
func Remember(root string, r *pipeline.Receipt, keys []string) {
	path, err := fileset.Safe(root, passesPath)
	if err != nil || len(keys) == 0 || r.Path.Value == "" {
		return
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxPassesSize {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	suffix := " " + r.RunID + "\n"
	fmt.Fprint(file, strings.Join(keys, suffix)+suffix) // one write, so that concurrent runs do not mix
}

// Passes finds earlier passes that still stand.
type Passes struct {
	root, list string
	receipts   map[string]*pipeline.Receipt
}

// OpenPasses reads the list of passes. Without one, nothing is reused.
func OpenPasses(root string) *Passes {
	list, _ := fileset.Read(fileset.Tree(root), passesPath)
	return &Passes{root: root, list: string(list), receipts: map[string]*pipeline.Receipt{}}
}

// Find returns the id of a run in which the check passed cleanly on the same inputs as now, or "".
// The list only points the way: the proof is that run's receipt.
func (p *Passes) Find(key string, now *pipeline.Receipt, checkID string, inputs []string) string {
	at := strings.LastIndex(p.list, key+" ")
	if at < 0 {
		return ""
	}
	runID, _, _ := strings.Cut(p.list[at+len(key)+1:], "\n")
	then, loaded := p.receipts[runID]
	if !loaded {
		then, _ = Find(p.root, runID)
		p.receipts[runID] = then
	}
	if then == nil || !isEvidence(then) || then.ToolVersion != now.ToolVersion || then.PolicySHA256 != now.PolicySHA256 {
		return ""
	}
	passed := slices.ContainsFunc(then.Checks, func(e pipeline.CheckEntry) bool {
		return e.ID == checkID && e.Status == pipeline.CheckPassed && e.FindingCount == 0 && slices.Equal(e.InputFiles, inputs)
	})
	if !passed || slices.ContainsFunc(inputs, func(rel string) bool { return then.Inputs[rel] != now.Inputs[rel] }) {
		return ""
	}
	return runID
}
