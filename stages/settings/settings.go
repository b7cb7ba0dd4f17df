// Package settings reads exitzero's variables from the shell and from .env files, and knows the user's folders.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"exitzero/pipeline"
	"exitzero/rules"
)

// The variables. Only these names are read from a .env file.
const (
	Backend            = "EXITZERO_LLM_BACKEND"
	OpenRouterKey      = "OPENROUTER_API_KEY"
	OllamaHost         = "OLLAMA_HOST"
	BaseURL            = "EXITZERO_LLM_BASE_URL"
	APIKey             = "EXITZERO_LLM_API_KEY"
	PrimaryModel       = "EXITZERO_PRIMARY_MODEL"
	BackupModel        = "EXITZERO_BACKUP_MODEL"
	LLMTimeout         = "EXITZERO_LLM_TIMEOUT"
	RemediationTimeout = "EXITZERO_REMEDIATION_TIMEOUT"
	CachePath          = "EXITZERO_CACHE_PATH"
	CacheTTL           = "EXITZERO_CACHE_TTL"
	CacheMaxEntries    = "EXITZERO_CACHE_MAX_ENTRIES"
	CacheDisabled      = "EXITZERO_CACHE_DISABLED"
	HistoryPath        = "EXITZERO_HISTORY_PATH"
)

// Names lists the variables.
var Names = []string{
	Backend, OpenRouterKey, OllamaHost, BaseURL, APIKey, PrimaryModel, BackupModel, LLMTimeout, RemediationTimeout,
	CachePath, CacheTTL, CacheMaxEntries, CacheDisabled, HistoryPath,
}

// Shell is the origin of a value from the environment.
const Shell = "the shell"

// Settings holds the variables' values. An empty Backend means that none was chosen.
type Settings struct {
	Backend, OpenRouterKey, OllamaHost, BaseURL, APIKey string
	PrimaryModel, BackupModel                           string
	LLMTimeout, RemediationTimeout                      time.Duration
	// CachePath and HistoryPath are empty when there is no home folder.
	CachePath, HistoryPath string
	CacheTTL               time.Duration
	CacheMaxEntries        int
	CacheDisabled          bool

	// Origins says where each variable that is set came from: Shell, or a file's path.
	Origins map[string]string
	// Ignored explains each value that was set and not used.
	Ignored []string
}

// Load reads the settings for a run in dir, a folder of the project at root.
// Tracked says whether a file came with the clone.
func Load(dir, root string, tracked func(path string) bool) (Settings, error) {
	found, err := gather(dir, root, tracked)
	if err != nil {
		return Settings{}, err
	}
	p := parser{values: found}
	s := Settings{
		Backend: p.backend(), OpenRouterKey: p.text[OpenRouterKey], OllamaHost: p.text[OllamaHost],
		BaseURL: p.text[BaseURL], APIKey: p.text[APIKey], PrimaryModel: p.text[PrimaryModel], BackupModel: p.text[BackupModel],
		LLMTimeout: p.duration(LLMTimeout, time.Minute), RemediationTimeout: p.duration(RemediationTimeout, time.Minute),
		CachePath: p.path(CachePath, ".exitzero_cache.json"), HistoryPath: p.path(HistoryPath, ".exitzero_history.jsonl"),
		CacheTTL: p.lifetime(), CacheMaxEntries: p.count(CacheMaxEntries, 500), CacheDisabled: p.flag(CacheDisabled),
		Origins: found.origins, Ignored: found.ignored,
	}
	return s, errors.Join(p.problems...)
}

type parser struct {
	*values
	problems []error
}

func (p *parser) report(name string, err error) {
	if err != nil {
		p.problems = append(p.problems, fmt.Errorf("%s (from %s): %w", name, p.origins[name], err))
	}
}

func (p *parser) backend() string {
	name := strings.ToLower(p.text[Backend])
	if name != "" {
		p.report(Backend, rules.OneOf("backend", name, []string{"openrouter", "ollama", "openai", "none"}))
	}
	return name
}

func (p *parser) duration(name string, fallback time.Duration) time.Duration {
	if p.text[name] == "" {
		return fallback
	}
	duration, err := pipeline.ParseDuration(p.text[name])
	p.report(name, err)
	return duration
}

func (p *parser) lifetime() time.Duration {
	if p.text[CacheTTL] == "0" {
		return 0
	}
	return p.duration(CacheTTL, 7*24*time.Hour)
}

func (p *parser) count(name string, fallback int) int {
	count, err := strconv.Atoi(cmp.Or(p.text[name], strconv.Itoa(fallback)))
	if err != nil || count < 0 {
		p.report(name, fmt.Errorf("%q is not a whole number; write one, such as %d", p.text[name], fallback))
	}
	return count
}

func (p *parser) flag(name string) bool {
	switch strings.ToLower(p.text[name]) {
	case "1", "true", "yes", "on":
		return true
	case "", "0", "false", "no", "off":
	default:
		p.report(name, fmt.Errorf("%q is neither on nor off; write 1 or 0", p.text[name]))
	}
	return false
}

func (p *parser) path(name, inHome string) string {
	path := cmp.Or(p.text[name], "~/"+inHome)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		return filepath.Join(home, rest)
	}
	if origin := p.origins[name]; origin != Shell && !filepath.IsAbs(path) {
		return filepath.Join(filepath.Dir(origin), path)
	}
	return path
}
