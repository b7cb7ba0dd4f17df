// Package inquiry has a model investigate one failure: one call when the source is at hand, else a
// bounded loop over read-only tools.
package inquiry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"exitzero/pipeline"
	"exitzero/stages/integrity"
	"exitzero/stages/llm"
	"exitzero/stages/llm/tools"
	"exitzero/stages/mask"
	"exitzero/stages/worktree"
)

// Limits bound one investigation. The first call is a turn too.
type Limits struct {
	Turns, ToolCalls int
}

// Inquiry is the investigation of one failure.
type Inquiry struct {
	// ToolsUsed lists the tools that the model called, in order.
	ToolsUsed []string

	record
	brief  brief
	limits Limits
	// later is the conversation after the first prompt.
	later []llm.Message
	// exploring is set on the slow path, where tools are offered natively until the model shows that it needs a schema.
	exploring, needsSchema bool
	corrected              bool
	// idle counts the replies that neither finished nor called a tool.
	idle int
}

// New reads what the first prompt needs. It makes no connection.
func New(ctx context.Context, tree *worktree.Tree, failure *pipeline.Failure, limits Limits) *Inquiry {
	project := tools.Project{Tree: tree}
	q := &Inquiry{record: record{project: project}, brief: gather(ctx, project, failure), limits: limits}
	q.exploring = (len(failure.Sources) == 0 || len(q.brief.places) == 0) && len(tree.Files(ctx)) > 0
	return q
}

// Request is the next request to send. On the last turn it offers no tools.
func (q *Inquiry) Request(last bool) llm.Request {
	paths := q.editable()
	request := llm.Request{Schema: schema(paths, nil), Grammar: schema(paths, q.quotable(paths)), Messages: q.messages}
	if q.exploring && !q.needsSchema && !last && len(q.ToolsUsed) < q.limits.ToolCalls {
		request.Tools = tools.Declarations()
	}
	return request
}

// editable keeps a small model from making a failed assertion agree with the bug, which the gate would refuse.
// It is empty when an edit may name any file.
func (q *Inquiry) editable() []string {
	var paths []string
	for _, excerpt := range q.read {
		if name := excerpt.File.Path; q.brief.assertionFailed() && !integrity.IsTest(name) && !mask.Holds(name) && !slices.Contains(paths, name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// quotable lists the lines that an edit can name, in some files or else in all that were read.
// Left free, a small model quotes the log, or code that it has made up.
func (q *Inquiry) quotable(paths []string) []string {
	const mostLines = 400
	var lines []string
	for _, excerpt := range q.read {
		for line := range strings.Lines(excerpt.Text) {
			line = strings.TrimSpace(line)
			if (len(paths) == 0 || slices.Contains(paths, excerpt.File.Path)) && len(line) > 1 && !mask.Present(line) && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) > mostLines {
		return nil
	}
	return lines
}

func (q *Inquiry) messages(room float64) []llm.Message {
	messages := []llm.Message{{Role: llm.System, Content: instructions(room)}, {Role: llm.User, Content: q.brief.text(room)}}
	for _, m := range q.later {
		if room < 1 {
			m.Content = tools.Clip(m.Content, scaled(tools.MaxResultBytes, room))
		}
		messages = append(messages, m)
	}
	return messages
}

// Run talks to the model until it gives a diagnosis or a limit is reached.
func (q *Inquiry) Run(ctx context.Context, session *llm.Session) (Finding, error) {
	q.recordBrief()
	// tentative is the latest explanation from a model that had not finished.
	var tentative answer
	for turn := 1; turn <= q.limits.Turns; turn++ {
		last := turn == q.limits.Turns
		if len(q.later) > 0 && (last || len(q.ToolsUsed) >= q.limits.ToolCalls || q.idle >= mostIdle) {
			q.say("No tool calls are left. Give your final answer now, with \"done\": true.")
			last = true
		}
		request := q.Request(last)
		reply, err := session.Ask(ctx, request)
		if err != nil {
			return Finding{}, err
		}
		switch a, ok := parse(reply); {
		case !ok:
			if err := q.recover(session, reply, len(request.Tools) == 0); err != nil {
				return Finding{}, err
			}
		case !a.wantsMore:
			a.patch = q.unified(a.patch)
			patch, err := patchOf(ctx, q.project, a)
			if err == nil || last || !q.sendBack(ctx, reply, a, err) {
				return q.conclude(ctx, session, a, patch, err), nil
			}
			tentative = a
		default:
			if a.plainEnglish != "" {
				tentative = a
			}
			if last {
				turn = q.limits.Turns
			} else {
				q.explore(ctx, reply, a.calls)
			}
		}
	}
	if tentative.plainEnglish == "" {
		return Finding{}, session.Abandon("it did not conclude within the limits on turns and tool calls")
	}
	tentative.command = ""
	return q.conclude(ctx, session, tentative, "", errUnfinished), nil
}

// mostIdle spares the day's few free calls from a model that only says it is not done.
const mostIdle = 3

var errUnfinished = errors.New("it did not finish within the limits on turns and tool calls")

// sendBack gives the model another go at a change that cannot be made, if it has one left.
func (q *Inquiry) sendBack(ctx context.Context, reply llm.Reply, a answer, problem error) bool {
	if guessed := q.guessedFiles(ctx, a); len(guessed) > 0 && len(q.ToolsUsed) < q.limits.ToolCalls {
		q.explore(ctx, reply, guessed)
		q.say("That is the real file, which your edit does not match. Find the faulty line in it, and answer again.")
		return true
	}
	return q.correct(reply, fmt.Sprintf("That change cannot be made: %v. Reply again with the whole JSON object.", problem))
}

// guessedFiles gives calls that read the files which an answer edits unseen. Small models guess sooner than ask.
func (q *Inquiry) guessedFiles(ctx context.Context, a answer) []toolCall {
	var calls []toolCall
	for _, e := range a.edits {
		name := q.project.Name(e.path)
		if call := (toolCall{name: "read_file", arguments: name}); !q.wasRead(name) && !slices.Contains(calls, call) {
			if _, err := q.project.Open(ctx, name); err == nil {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

func (q *Inquiry) recordBrief() {
	q.show(q.brief.excerpts(1))
	if q.brief.gitDiff != "" {
		q.observe("git diff", "the project has uncommitted changes")
	}
}

func (q *Inquiry) say(text string) {
	q.later = append(q.later, llm.Message{Role: llm.User, Content: text})
}

// correct tells the model what was wrong with its reply, once: calls are scarce.
func (q *Inquiry) correct(reply llm.Reply, problem string) bool {
	if q.corrected {
		return false
	}
	q.corrected, q.needsSchema = true, true
	q.later = append(q.later, llm.Message{Role: llm.Assistant, Content: tools.Clip(cmp.Or(reply.Content, "..."), tools.MaxResultBytes/2)})
	q.say(problem)
	return true
}

// recover deals with a reply that holds no answer. A model that ignored a schema is unlikely to do better
// when reminded, so then the backup comes first.
func (q *Inquiry) recover(session *llm.Session, reply llm.Reply, hadSchema bool) error {
	if (!hadSchema || !session.HasBackup()) && q.correct(reply, "Reply with only the JSON object described, and keep it short.") {
		return nil
	}
	if reply.Cut {
		return session.Reject("its reply was cut off")
	}
	return session.Reject("its reply was not the JSON object asked for")
}

// explore runs the calls that the limit allows, and answers in the form in which they were made.
func (q *Inquiry) explore(ctx context.Context, reply llm.Reply, calls []toolCall) {
	q.exploring = true
	calls = calls[:min(len(calls), q.limits.ToolCalls-len(q.ToolsUsed))]
	native := len(reply.Calls) > 0
	if native {
		reply.Calls = reply.Calls[:len(calls)]
	}
	q.later = append(q.later, reply.Message)
	if len(calls) == 0 {
		q.idle++
		q.say(`Call a tool, or answer with "done": true.`)
	}
	for i, call := range calls {
		result := q.project.Call(ctx, call.name, call.arguments)
		if q.ToolsUsed = append(q.ToolsUsed, result.Tool); result.Fact != "" {
			q.observe(result.Tool, result.Fact)
		}
		q.show(result.Read)
		if native {
			q.later = append(q.later, llm.Message{Role: llm.ToolResult, Content: result.Text, Calls: reply.Calls[i : i+1]})
		} else {
			q.say(tagged("tool_result", result.Text))
		}
	}
}
