package render

import (
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"
)

//go:embed page.css
var pageStyle string

// pageHead forbids scripts and every request, as a second guard behind the escaping.
const pageHead = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
`

// page builds HTML without html/template, whose start-up every run would pay for.
type page struct{ strings.Builder }

// add writes markup with its arguments escaped.
func (p *page) add(markup string, args ...any) {
	for i, arg := range args {
		args[i] = html.EscapeString(fmt.Sprint(arg))
	}
	fmt.Fprintf(p, markup, args...)
}

func writeHTML(w io.Writer, report Report) error {
	var p page
	problems, verdict := report.Problems(), "passed"
	if len(problems) > 0 && problems[0].Level == LevelError {
		verdict = "failed"
	}
	p.WriteString(pageHead + "<style>\n" + pageStyle + "</style>\n")
	p.add("<title>exitzero: %s</title>\n</head>\n<body>\n<main>\n", report.Headline())
	p.add("<h1>exitzero: <span class=\"%s\">%s</span></h1>\n", verdict, report.Headline())
	if report.Receipt != nil && report.Receipt.Path.Value != "" {
		p.add("<p class=\"quiet\">Receipt: <code>%s</code></p>\n", OneLine(report.Receipt.Path.Value))
	}
	for i, problem := range problems {
		p.problem(i+1, problem)
	}
	for _, table := range filledTables(append(report.tables(), report.traceTable())...) {
		p.table(table)
	}
	p.add("</main>\n</body>\n</html>\n")
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) problem(rank int, problem Problem) {
	p.add("<article id=\"cause-%v\" class=\"%s\">\n<h2>%v. %s", rank, problem.Level, rank, problem.Title)
	if problem.Path != "" {
		p.add(" <code>%s</code>", problem.Place())
	}
	p.add("</h2>\n<p>%s</p>\n", problem.Message)
	if problem.Advice != "" {
		p.add("<h3>Fix</h3>\n<p>%s</p>\n", problem.Advice)
	}
	if problem.Command != "" {
		p.add("<pre><span class=\"row\">%s</span></pre>\n", problem.Command)
	}
	p.patch(problem.Patch)
	p.excerpt(problem)
	if len(problem.Facts) > 0 {
		p.add("<dl>\n")
		for _, fact := range problem.Facts {
			p.add("<dt>%s</dt><dd>%s</dd>\n", fact.Label, fact.Text)
		}
		p.add("</dl>\n")
	}
	p.add("</article>\n")
}

func (p *page) patch(patch string) {
	if patch == "" {
		return
	}
	p.add("<pre>")
	for line := range strings.Lines(patch) {
		class := ""
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "@@"):
			class = "quiet"
		case line[0] == '+':
			class = "added"
		case line[0] == '-':
			class = "removed"
		}
		p.add("<span class=\"row %s\">%s</span>", class, line)
	}
	p.add("</pre>\n")
}

func (p *page) excerpt(problem Problem) {
	if len(problem.Excerpt) == 0 {
		return
	}
	p.add("<h3>Log <span class=\"quiet\">%s</span></h3>\n<pre>", strings.Join(problem.Logs, ", "))
	for i, line := range problem.Excerpt {
		if problem.gapBefore(i) {
			p.add("<span class=\"row quiet\" data-line=\"\">⋮\n</span>")
		}
		class := ""
		if line.Number == problem.LogLine {
			class = "cause"
		}
		p.add("<span class=\"row %s\" data-line=\"%v\">%s\n</span>", class, line.Number, line.Text)
	}
	p.add("</pre>\n")
}

func (p *page) table(table reportTable) {
	p.add("<section>\n<h2>%s</h2>\n<table>\n<tr>", table.Title)
	for _, name := range table.Header {
		p.add("<th>%s</th>", name)
	}
	p.add("</tr>\n")
	for _, row := range table.Rows {
		p.add("<tr>")
		for i, cell := range row {
			class := ""
			if column := table.Header[i]; column == "Result" || column == "Status" {
				class, _, _ = strings.Cut(cell, " ")
			}
			p.add("<td class=\"%s\">%s</td>", class, cell)
		}
		p.add("</tr>\n")
	}
	p.add("</table>\n</section>\n")
}
