package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// ConfigDir is exitzero's folder for what the user writes. It may not exist.
func ConfigDir() (string, error) { return ours(os.UserConfigDir()) }

// StateDir is exitzero's folder for journals and trust. It may not exist.
func StateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return ours(dir, nil)
	}
	if dir := os.Getenv("LocalAppData"); runtime.GOOS == "windows" && dir != "" {
		return ours(dir, nil)
	}
	home, err := os.UserHomeDir()
	return ours(filepath.Join(home, ".local", "state"), err)
}

func ours(dir string, err error) (string, error) {
	if err != nil {
		return "", fmt.Errorf("there is no folder for exitzero's own files (%w); set HOME", err)
	}
	return filepath.Join(dir, "exitzero"), nil
}
