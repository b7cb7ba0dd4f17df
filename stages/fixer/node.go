package fixer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"exitzero/rules"
	"exitzero/stages/deps"
)

// nodeImport corrects a relative import, or installs the package of a bare one.
func (j *job) nodeImport() *Fix {
	module := strings.ReplaceAll(j.capture("module"), `\`, "/")
	f := cmp.Or(j.locate(j.capture("file")), j.read(j.Failure.FilePath))
	if re(`^[@\w][^:]*$`).MatchString(module) {
		return j.nodePackage(module, f)
	}
	if f == nil {
		return nil
	}
	// Node's ES loader reports the resolved path, and tsc's extension errors only the line. Both want whole names.
	wholeNames := !strings.HasPrefix(module, ".")
	var edits []edit
	var old, corrected string
	for _, span := range f.imports() {
		specifier := f.text[span[0]:span[1]]
		if !re(`^\.\.?/`).MatchString(specifier) {
			continue
		}
		reported := isReported(specifier, j.Failure.Captures) || module == "" && f.lineAt(span[0]) == j.Failure.LineNumber
		if right := j.rightSpecifier(path.Dir(f.path), specifier, wholeNames); right != "" && right != specifier && (reported || wholeNames) {
			edits = append(edits, edit{span[0], span[1], right})
			if reported {
				old, corrected = specifier, right
			}
		}
	}
	if old == "" {
		return nil
	}
	return f.patch(edits, "Import %s in place of %s.", corrected, old).
		because(f.path, "it imports %s, and the only such file is %s", old, corrected)
}

// ImportLine finds the import that a failure's captures report, as Node names only its file. It is 0 if there is none.
func ImportLine(name string, content []byte, captures rules.Captures) int {
	f := newFile(name, string(content))
	for _, span := range f.imports() {
		if isReported(f.text[span[0]:span[1]], captures) {
			return f.lineAt(span[0])
		}
	}
	return 0
}

// isReported reports whether a specifier is the captured module, lies in that package, or resolves to that path.
func isReported(specifier string, captures rules.Captures) bool {
	slashed := strings.NewReplacer(`\`, "/", "file://", "")
	module, importer := slashed.Replace(captures["module"]), slashed.Replace(captures["file"])
	return module != "" && (specifier == module || deps.NodePackage(specifier) == module ||
		path.Join(path.Dir(importer), specifier) == path.Clean(module))
}

// imports gives the spans of a module's specifiers.
func (f *file) imports() [][]int {
	var spans [][]int
	for _, found := range re(`\b(?:from|import|require|mock)\s*\(?\s*["']([^"'\n]+)["']`).FindAllStringSubmatchIndex(f.text, -1) {
		if f.code()[found[0]] != ' ' {
			spans = append(spans, found[2:4])
		}
	}
	return spans
}

// emitted gives the extension under which an ES module imports a source file.
func emitted(extension string) string {
	return cmp.Or(map[string]string{".ts": ".js", ".tsx": ".js", ".mts": ".mjs", ".cts": ".cjs"}[extension], extension)
}

// rightSpecifier spells a relative import as the files on disk are spelt, or returns "" unless just one fits.
func (j *job) rightSpecifier(dir, specifier string, wholeNames bool) string {
	folder, base := path.Split(strings.TrimSuffix(specifier, "/"))
	if folder = j.rightCase(dir, folder); folder == "" {
		return ""
	}
	var exact, files, folders []string
	for _, entry := range j.list(path.Join(dir, folder)) {
		extension := path.Ext(entry)
		stem := strings.TrimSuffix(entry, extension)
		implied := !wholeNames && slices.Contains([]string{".js", ".jsx", ".ts", ".tsx", ".json"}, extension)
		var inside []string
		if strings.EqualFold(entry, base) {
			inside = j.list(path.Join(dir, folder, entry))
		}
		switch {
		case len(inside) > 0 && !wholeNames:
			folders = append(folders, entry)
		case len(inside) > 0:
			for _, index := range groups(`(?m)^index(\.[cm]?[jt]sx?)$`, strings.Join(inside, "\n")) {
				folders = append(folders, entry+"/index"+emitted(index))
			}
		case strings.EqualFold(entry, base):
			exact = append(exact, entry)
		case strings.EqualFold(stem+emitted(extension), base):
			exact = append(exact, stem+emitted(extension))
		case strings.EqualFold(stem, base) && implied:
			files = append(files, stem)
		case strings.EqualFold(stem, base):
			files = append(files, stem+emitted(extension))
		}
	}
	// An import with no extension means code, not the style sheet beside it.
	if code := slices.DeleteFunc(slices.Clone(files), re(`\.(?:s?css|less|html|svg|png|md)$`).MatchString); len(code) > 0 {
		files = code
	}
	if len(exact) == 0 {
		exact = slices.Concat(files, folders)
	}
	if right := only(exact); right != "" {
		return folder + right
	}
	return ""
}

// rightCase spells a path below dir in the letter case that it has on disk, or returns "" unless just one fits.
func (j *job) rightCase(dir, relative string) string {
	segments := strings.Split(relative, "/")
	for i, segment := range segments {
		if entries := j.list(dir); strings.Trim(segment, ".") != "" && !slices.Contains(entries, segment) {
			segments[i] = only(slices.DeleteFunc(entries, func(entry string) bool { return !strings.EqualFold(entry, segment) }))
			if segments[i] == "" {
				return ""
			}
		}
		dir = path.Join(dir, segments[i])
	}
	return strings.Join(segments, "/")
}
