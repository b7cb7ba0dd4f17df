package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"exitzero/rules"
)

// steering lists the variables that decide where data goes.
var steering = []string{Backend, OpenRouterKey, OllamaHost, BaseURL, APIKey, CachePath, HistoryPath}

// values holds the variables' text, from the first place that set each.
type values struct {
	text, origins map[string]string
	ignored       []string
}

func (v *values) add(origin string, text map[string]string) {
	for name, value := range text {
		if value = strings.TrimSpace(value); value != "" && v.text[name] == "" {
			v.text[name], v.origins[name] = value, origin
		}
	}
}

func (v *values) ignore(name, origin, why string) {
	v.ignored = append(v.ignored, fmt.Sprintf("%s from %s is not used: %s", name, origin, why))
}

func (v *values) drop(name, why string) {
	v.ignore(name, v.origins[name], why)
	delete(v.text, name)
	delete(v.origins, name)
}

func gather(dir, root string, tracked func(string) bool) (*values, error) {
	v := &values{text: map[string]string{}, origins: map[string]string{}}
	for _, name := range Names {
		v.add(Shell, map[string]string{name: os.Getenv(name)})
	}
	projectFile := nearestFile(dir, root)
	project, err := v.readFile(projectFile)
	if err != nil {
		return nil, err
	}
	if project[Backend] == "" {
		delete(project, OpenRouterKey) // the project's own key, for its own purposes
	}
	cloned := len(project) > 0 && tracked(projectFile)
	for _, name := range steering {
		if cloned && project[name] != "" {
			v.ignore(name, projectFile, "git tracks that file, so it came with the clone")
			delete(project, name)
		}
	}
	v.add(projectFile, project)
	if folder, err := ConfigDir(); err == nil {
		userFile := filepath.Join(folder, ".env")
		user, err := v.readFile(userFile)
		if err != nil {
			return nil, err
		}
		v.add(userFile, user)
	}
	if len(project) > 0 {
		v.guard(projectFile, cloned)
	}
	return v, nil
}

// guard keeps the user's keys from the project's addresses, and the user's credit from a clone's models.
func (v *values) guard(projectFile string, cloned bool) {
	fromProject := func(name string) bool { return v.origins[name] == projectFile }
	exposed := map[string]bool{
		OpenRouterKey: fromProject(BaseURL),
		APIKey:        fromProject(BaseURL) || fromProject(OllamaHost) && !strings.EqualFold(v.text[Backend], "openai"),
	}
	for _, key := range []string{OpenRouterKey, APIKey} {
		if exposed[key] && v.text[key] != "" && !fromProject(key) {
			v.drop(key, "it would go to an address from "+projectFile)
		}
	}
	billed := v.text[OpenRouterKey] != "" || v.text[APIKey] != ""
	for _, name := range []string{PrimaryModel, BackupModel} {
		free := strings.HasSuffix(v.text[name], ":free") || v.text[name] == "openrouter/free"
		if cloned && billed && fromProject(name) && !free {
			v.drop(name, "a file that came with the clone cannot choose a model that may be billed to your key")
		}
	}
}

func nearestFile(dir, root string) string {
	if relative, err := filepath.Rel(root, dir); err != nil || !filepath.IsLocal(relative) {
		dir = root
	}
	for ; ; dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, ".env"); isFile(path) || dir == root || dir == filepath.Dir(dir) {
			return path
		}
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// readFile parses only our own lines, so that the project's other lines may have any syntax.
func (v *values) readFile(path string) (map[string]string, error) {
	if !isFile(path) {
		return nil, nil
	}
	text, err := rules.ReadText(path)
	if err != nil {
		return nil, err
	}
	found := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if name = strings.ToUpper(strings.TrimSpace(name)); !slices.Contains(Names, name) {
			continue
		}
		parsed, err := godotenv.Unmarshal("HOME='~'\n" + name + "=" + value) // a path's ~ is expanded later
		if err != nil {                                                      // its text could hold the key
			return nil, rules.Problem{File: path, Line: i + 1, Message: "cannot read the value of " + name + "; check its quotes"}
		}
		if !strings.Contains(strings.ReplaceAll(value, "${HOME}", ""), "${") {
			found[name] = parsed[name]
		} else if name != OpenRouterKey { // which may be the project's own, and none of our business
			v.ignore(name, path, "of other variables, only ${HOME} is expanded")
		}
	}
	return found, nil
}
