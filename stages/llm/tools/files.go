package tools

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"exitzero/stages/worktree"
)

const (
	// excerptBytes leaves room in a result for the file's header.
	excerptBytes     = MaxResultBytes - 600
	maxSearchHits    = 30
	maxListed        = 100
	definitionsShown = 3
)

func (p Project) readFile(ctx context.Context, args arguments) (Result, error) {
	given, start, end := args["path"], args.number("start_line"), args.number("end_line")
	if at := strings.LastIndexByte(given, ':'); at > 1 { // "app.py:40" or "app.py:40-80"
		from, to, _ := strings.Cut(given[at+1:], "-")
		if line, err := strconv.Atoi(from); err == nil {
			given, start = given[:at], line
			end, _ = strconv.Atoi(to)
		}
	}
	name := p.Name(given)
	if entries := p.folder(ctx, name); len(entries) > 0 {
		return Result{Text: "The folder holds:\n" + strings.Join(entries, "\n"), Fact: "listed the folder " + name}, nil
	}
	file, err := p.Open(ctx, name)
	if err != nil {
		return Result{}, fmt.Errorf("cannot read %.200s: %w.%s", name, err, p.namesakes(ctx, name))
	}
	first, last := file.Around(start, excerptBytes, 0)
	if end >= max(start, 1) {
		first, last = max(first, start), min(last, end)
	}
	excerpt := file.Excerpt(first, last)
	text := excerpt.String()
	if excerpt.Last < len(file.Lines) {
		text += fmt.Sprintf("\nFor more, read \"%s:%d\".", name, excerpt.Last+1)
	}
	return Result{Text: text, Read: []Excerpt{excerpt}, Fact: fmt.Sprintf("read lines %d-%d of %s", excerpt.First, excerpt.Last, name)}, nil
}

// Visible lists the first files that a model may see and whose names pass a test.
func (p Project) Visible(ctx context.Context, limit int, wanted func(name string) bool) []string {
	var names []string
	for _, name := range p.Tree.Files(ctx) {
		if wanted(name) && !worktree.IsCredential(name) {
			if names = append(names, name); len(names) == limit {
				break
			}
		}
	}
	return names
}

// within reports whether name is dir or lies under it.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// folder lists a folder's files and subfolders.
func (p Project) folder(ctx context.Context, dir string) []string {
	var entries []string
	for _, name := range p.Tree.Files(ctx) {
		if name == dir || !within(name, dir) {
			continue
		}
		entry := strings.SplitAfterN(strings.TrimPrefix(name, dir+"/"), "/", 2)[0]
		if !slices.Contains(entries, entry) && !worktree.IsCredential(name) {
			if entries = append(entries, entry); len(entries) == maxListed {
				break
			}
		}
	}
	return entries
}

func (p Project) namesakes(ctx context.Context, name string) string {
	const shown = 5
	others := p.Visible(ctx, shown, func(other string) bool { return other != name && path.Base(other) == path.Base(name) })
	if len(others) == 0 {
		return ` Paths are relative to the project's root; read "." to list it.`
	}
	return " Files of that name: " + strings.Join(others, ", ")
}

func (p Project) searchCodebase(ctx context.Context, args arguments) (Result, error) {
	// Models write regular expressions whatever they are told; alternatives and escapes cover most of them.
	needles := []string{args["query"]}
	for alternative := range strings.SplitSeq(strings.NewReplacer(`\b`, "", `\s+`, " ", `\`, "").Replace(args["query"]), "|") {
		if len(strings.TrimSpace(alternative)) > 1 && !slices.Contains(needles, alternative) && len(needles) < 8 {
			needles = append(needles, alternative)
		}
	}
	dir := p.Name(args["path"])
	hits := p.search(ctx, query{
		needles: needles, limit: maxSearchHits,
		file: func(name string) bool { return within(name, dir) },
		line: func(text string) bool {
			return slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(text, needle) })
		},
	})
	if len(hits) == 0 {
		return Result{Text: "No line holds that text. The search is exact and case matters.", Fact: "searched the project and found no match"}, nil
	}
	fact := fmt.Sprintf("searched the project and found %d matching lines, first at %s:%d", len(hits), hits[0].File.Path, hits[0].Line)
	return Result{Text: listHits(hits), Fact: fact}, nil
}

func listHits(hits []Hit) string {
	const longest = 160
	var text strings.Builder
	for _, hit := range hits {
		fmt.Fprintf(&text, "%s:%d: %s\n", hit.File.Path, hit.Line, Clip(hit.File.Excerpt(hit.Line, hit.Line).Text, longest))
	}
	if len(hits) >= maxSearchHits {
		text.WriteString("There may be more.")
	}
	return text.String()
}

func (p Project) findSymbol(ctx context.Context, args arguments) (Result, error) {
	name, _, _ := strings.Cut(args["name"], "(")
	name = name[strings.LastIndexAny(name, ".: ")+1:]
	var hits []Hit
	if name != "" {
		hits = p.Definitions(ctx, IsSource, name)
	}
	if len(hits) == 0 {
		return Result{Text: "No definition was found. Try search_codebase.", Fact: "looked for a definition and found none"}, nil
	}
	result := Result{Fact: fmt.Sprintf("%s is defined at %s:%d", name, hits[0].File.Path, hits[0].Line)}
	shown := min(len(hits), definitionsShown)
	for _, hit := range hits[:shown] {
		excerpt := hit.File.Excerpt(hit.File.Around(hit.Line, excerptBytes/(shown+1), 0.1))
		result.Read, result.Text = append(result.Read, excerpt), result.Text+listHits([]Hit{hit})+excerpt.String()+"\n"
	}
	result.Text += listHits(hits[shown:min(len(hits), shown+maxSearchHits)])
	return result, nil
}
