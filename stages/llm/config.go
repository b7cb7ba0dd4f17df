// Package llm is the client for model servers: OpenRouter, Ollama and those compatible with OpenAI.
// Everything it sends is masked here, so that no caller and no flow can leave that out.
package llm

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Backend is a kind of model server.
type Backend string

// The back ends. Automatic is OpenRouter if its key is set, else Ollama if one answers at once.
const (
	Automatic  Backend = ""
	OpenRouter Backend = "openrouter"
	Ollama     Backend = "ollama"
	OpenAI     Backend = "openai"
	None       Backend = "none"
)

const (
	openRouterURL = "https://openrouter.ai/api/v1"
	// openRouterModel routes to whichever free model is up; the ids of single free models go stale.
	openRouterModel = "openrouter/free"
	// loadedModel is sent when no model is named. A server with one model ignores it, and a paid service refuses it.
	loadedModel = "default"
	ollamaPort  = "11434"
)

// Config is the user's choice of server and models.
type Config struct {
	Backend                   Backend
	OpenRouterKey, OllamaHost string
	BaseURL, APIKey           string
	Primary, Backup           string
	// Timeout is the deadline for one answer, with its retries and the backup model.
	Timeout time.Duration
}

// Chosen is the back end that these settings lead to. Ollama may yet turn out not to be running.
func (c Config) Chosen() Backend {
	switch {
	case c.Backend != Automatic:
		return c.Backend
	case c.OpenRouterKey != "":
		return OpenRouter
	}
	return Ollama
}

// Identity names the server and models that would answer, without making a connection.
func (c Config) Identity() string {
	if c.Backend == None {
		return string(None)
	}
	return strings.Join([]string{string(c.Chosen()), c.Address(), c.Primary, c.Backup}, " ")
}

// Address is the server's URL without any password, for messages.
func (c Config) Address() string {
	address, err := url.Parse(c.baseURL())
	if err != nil {
		return "an address that is not a URL"
	}
	address.User, address.RawQuery = nil, ""
	return address.String()
}

func (c Config) baseURL() string {
	given := strings.TrimSuffix(c.BaseURL, chatPath) // vendors' examples show the whole address
	switch c.Chosen() {
	case Ollama:
		return ollamaURL(c.OllamaHost)
	case OpenRouter:
		return cmp.Or(given, openRouterURL)
	}
	return given
}

// key returns the back end's key and the name of its setting.
func (c Config) key() (key, setting string) {
	switch c.Chosen() {
	case OpenRouter:
		return c.OpenRouterKey, "OPENROUTER_API_KEY"
	case OpenAI:
		return c.APIKey, "EXITZERO_LLM_API_KEY"
	}
	return "", "the user name and password in OLLAMA_HOST"
}

// ollamaURL reads OLLAMA_HOST as Ollama does, except that an address to listen on becomes one to dial.
func ollamaURL(setting string) string {
	setting = strings.Trim(setting, " \t\"'")
	scheme, rest, hasScheme := strings.Cut(setting, "://")
	port := map[string]string{"http": "80", "https": "443"}[scheme]
	switch {
	case setting == "ollama.com":
		scheme, rest, port = "https", setting, "443"
	case !hasScheme:
		scheme, rest, port = "http", setting, ollamaPort
	}
	authority, prefix, _ := strings.Cut(rest, "/")
	afterLogin := strings.LastIndexByte(authority, '@') + 1
	login, authority := authority[:afterLogin], authority[afterLogin:]
	host, givenPort, err := net.SplitHostPort(authority)
	if err != nil {
		host = strings.Trim(authority, "[]")
	}
	if _, err := strconv.ParseUint(givenPort, 10, 16); err == nil {
		port = givenPort
	}
	switch host {
	case "", "0.0.0.0":
		host = "127.0.0.1"
	case "::":
		host = "::1"
	}
	return strings.TrimSuffix(scheme+"://"+login+net.JoinHostPort(host, port)+"/"+prefix, "/")
}
