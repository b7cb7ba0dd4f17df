package repair

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"exitzero/stages/deps"
)

var (
	// fileTools change only the files that they are given. rustfmt is not one: it follows mod declarations.
	fileTools = []string{"chmod", "gofmt", "goimports", "ruff", "black", "isort", "prettier", "eslint", "clang-format"}
	// unjournalled folders hold installs, caches and our own records, even where git does not ignore them.
	unjournalled = []string{".exitzero", "node_modules", ".venv", "venv", "__pycache__"}
)

// reach lists the files that a fix command may change. It is as narrow as is safe, because an edit that
// the user makes to one of them while the command runs cannot be told from the command's own.
func (s *Session) reach(ctx context.Context, p *proposal) []string {
	var files []string
	for _, dir := range deps.Upwards(p.dir) {
		for _, name := range packageFiles {
			files = append(files, path.Join(dir, name))
		}
	}
	for _, target := range p.targets {
		files = append(files, target.Path)
	}
	if !p.judged.Downloads && !s.keepsToItsFiles(p) {
		for _, name := range s.Editor.CurrentFiles(context.WithoutCancel(ctx)) {
			if p.judged.Facts.Program != "rustfmt" || path.Ext(name) == ".rs" {
				files = append(files, name)
			}
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(name string) bool {
		return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool { return slices.Contains(unjournalled, folder) })
	})
}

func (s *Session) keepsToItsFiles(p *proposal) bool {
	return slices.Contains(fileTools, p.judged.Facts.Program) && len(p.targets) > 0 && !slices.ContainsFunc(p.judged.Facts.Words, func(arg string) bool {
		info, err := s.Editor.Stat(path.Join(p.dir, arg))
		if err != nil {
			return filepath.IsAbs(arg) || strings.ContainsAny(arg, "*?{[")
		}
		return info.IsDir()
	})
}
