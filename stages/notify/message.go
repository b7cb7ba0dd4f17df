// Package notify posts a run's result to a chat webhook.
package notify

import (
	"fmt"
	"strings"

	"exitzero/stages/render"
)

// Service is a chat service.
type Service string

// The services.
const (
	Slack Service = "slack"
	Teams Service = "teams"
)

// Services lists every Service.
var Services = []Service{Slack, Teams}

// These keep a message well within both services' limits.
const (
	problemLimit  = 5
	headlineLimit = 150
	sectionLimit  = 1500
)

type node = map[string]any

// message is the JSON body for a service. Its text can neither link nor mention.
func message(service Service, title string, report render.Report) node {
	headline := render.Clip(render.OneLine(title+": "+report.Headline()), headlineLimit)
	var sections []string
	problems := report.Problems()
	for _, problem := range problems[:min(len(problems), problemLimit)] {
		sections = append(sections, render.Clip(strings.TrimSpace(problem.Title+" "+problem.Place())+"\n"+problem.Text(), sectionLimit))
	}
	if left := len(problems) - problemLimit; left > 0 {
		sections = append(sections, fmt.Sprintf("and %d more", left))
	}
	if service == Teams {
		return teamsCard(headline, sections)
	}
	return slackBlocks(headline, sections)
}

func slackBlocks(headline string, sections []string) node {
	var blocks []node
	for _, text := range append([]string{headline}, sections...) {
		blocks = append(blocks, node{"type": "section", "text": node{"type": "plain_text", "text": slackText(text), "emoji": false}})
	}
	// The fallback is what a phone's notification shows.
	fallback := strings.Join(append([]string{headline}, sections[:min(len(sections), 1)]...), "\n")
	return node{"text": slackText(fallback), "mrkdwn": false, "unfurl_links": false, "blocks": blocks}
}

// slackText escapes a text, and cuts it again, never within an entity, if that made it too long.
func slackText(text string) string {
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	text = render.Clip(text, sectionLimit)
	if open := strings.LastIndexByte(text, '&'); open > strings.LastIndexByte(text, ';') {
		text = text[:open] + "…"
	}
	return text
}

// teamsCard uses text runs, as a TextBlock renders Markdown links and cannot escape them.
func teamsCard(headline string, sections []string) node {
	paragraph := func(text, weight string) node {
		return node{"type": "RichTextBlock", "inlines": []node{{"type": "TextRun", "text": text, "weight": weight}}}
	}
	body := []node{paragraph(headline, "Bolder")}
	for _, text := range sections {
		body = append(body, paragraph(text, "Default"))
	}
	return node{"type": "message", "attachments": []node{{
		"contentType": "application/vnd.microsoft.card.adaptive",
		"content":     node{"type": "AdaptiveCard", "version": "1.2", "body": body},
	}}}
}
