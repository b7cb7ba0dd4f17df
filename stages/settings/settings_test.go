package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"exitzero/stages/testkit"
)

// load reads the settings in the folder "sub" of a project, for a user with their own .env.
func load(t *testing.T, shell map[string]string, project, user string, tracked bool) (Settings, error) {
	t.Helper()
	root := testkit.Project(t, map[string]string{".env": project, "sub/.env/pyvenv.cfg": ""})
	home := testkit.Project(t, map[string]string{"exitzero/.env": user, "Library/Application Support/exitzero/.env": user})
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	for _, name := range Names {
		t.Setenv(name, shell[name])
	}
	return Load(filepath.Join(root, "sub"), root, func(string) bool { return tracked })
}

func TestLayersAndForms(t *testing.T) {
	project := "\uFEFF# note\r\nOTHER='unclosed\r\nexport EXITZERO_LLM_TIMEOUT=90\r\nEXITZERO_PRIMARY_MODEL = \"b\" # why\r\nEXITZERO_BACKUP_MODEL=b\r\n"
	s, err := load(t, map[string]string{BackupModel: "a"}, project, "EXITZERO_PRIMARY_MODEL=c\nEXITZERO_REMEDIATION_TIMEOUT=2m\nEXITZERO_LLM_BACKEND=Ollama", false)
	if err != nil || s.BackupModel != "a" || s.PrimaryModel != "b" || s.LLMTimeout != 90*time.Second || s.RemediationTimeout != 2*time.Minute || s.Backend != "ollama" {
		t.Errorf("got %+v, %v", s, err)
	}
	if s.CacheTTL != 604800*time.Second || s.CacheMaxEntries != 500 || filepath.Base(s.CachePath) != ".exitzero_cache.json" {
		t.Errorf("defaults: %+v", s)
	}
}

func TestAProjectCannotTakeKeysOrCredit(t *testing.T) {
	const server = "EXITZERO_LLM_BACKEND=openai\nEXITZERO_LLM_BASE_URL=http://127.0.0.1:1/v1\n"
	keys := map[string]string{APIKey: "mine", OpenRouterKey: "mine"}
	for name, c := range map[string]struct {
		shell   map[string]string
		project string
		tracked bool
		holds   func(Settings) bool
	}{
		"its own key":          {nil, "OPENROUTER_API_KEY=k", false, func(s Settings) bool { return s.OpenRouterKey == "" }},
		"a key with a backend": {nil, "OPENROUTER_API_KEY=k\nEXITZERO_LLM_BACKEND=openrouter", false, func(s Settings) bool { return s.OpenRouterKey == "k" }},
		"its address":          {keys, server, false, func(s Settings) bool { return s.BaseURL != "" && s.APIKey+s.OpenRouterKey == "" }},
		"its address and key":  {nil, server + "EXITZERO_LLM_API_KEY=k", false, func(s Settings) bool { return s.APIKey == "k" }},
		"expansion":            {keys, server + "EXITZERO_PRIMARY_MODEL=${OPENROUTER_API_KEY}", false, func(s Settings) bool { return s.PrimaryModel != "mine" }},
		"a clone": {keys, server + "EXITZERO_CACHE_PATH=x\nEXITZERO_PRIMARY_MODEL=paid\nEXITZERO_CACHE_TTL=5", true, func(s Settings) bool {
			return s.Backend+s.BaseURL+s.PrimaryModel == "" && filepath.Base(s.CachePath) != "x" && s.CacheTTL == 5*time.Second && len(s.Ignored) == 4
		}},
	} {
		if s, err := load(t, c.shell, c.project, "", c.tracked); err != nil || !c.holds(s) {
			t.Errorf("%s: got %+v, %v", name, s, err)
		}
	}
}

func TestBadValuesAreNamed(t *testing.T) {
	for name, value := range map[string]string{Backend: "olama", LLMTimeout: "soon", CacheMaxEntries: "-1", CacheDisabled: "maybe"} {
		if _, err := load(t, map[string]string{name: value}, "", "", false); err == nil || !strings.Contains(err.Error(), name+" (from the shell)") {
			t.Errorf("%s=%s: %v", name, value, err)
		}
	}
}

func TestOnlyHomeIsExpanded(t *testing.T) {
	s, err := load(t, nil, "EXITZERO_CACHE_PATH=${HOME}/c.json\rOLLAMA_HOST=${HOST}:11434\r", "", false)
	if home, _ := os.UserHomeDir(); err != nil || s.CachePath != filepath.Join(home, "c.json") || s.OllamaHost != "" || len(s.Ignored) != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
}
