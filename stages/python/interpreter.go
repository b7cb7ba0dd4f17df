package python

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Interpreter finds the project's Python: that of the active virtual
// environment, else of the root's .venv, else python3, else python.
func Interpreter(root string) (path string, ok bool) {
	var candidates []string
	if active := os.Getenv("VIRTUAL_ENV"); active != "" {
		candidates = append(candidates, interpreterOf(active))
	}
	candidates = append(candidates, interpreterOf(filepath.Join(root, ".venv")), "python3", "python")
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			found, err = filepath.Abs(found)
			return found, err == nil
		}
	}
	return "", false
}

func interpreterOf(environment string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(environment, "Scripts", "python.exe")
	}
	return filepath.Join(environment, "bin", "python")
}
