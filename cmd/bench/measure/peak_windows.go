package measure

import "os"

// peakBytes is 0, as Windows does not report it for a finished process.
func peakBytes(*os.ProcessState) int64 { return 0 }
