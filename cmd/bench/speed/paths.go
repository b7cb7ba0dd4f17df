package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"exitzero/cmd/bench/measure"
)

const errorWords = "error|fail|fatal|panic|exception|traceback|denied|refused|timeout|timed out|not found|no such|cannot|unable|" +
	"invalid|undefined|unresolved|missing|abort|killed|segfault|assert|conflict|unexpected|forbidden|unauthorized|" +
	"expected|mismatch|overflow|crash|broken|corrupt|exceeded|rejected|unreachable|unsupported|illegal|deadlock|out of memory|no space"

const smallLog = `Traceback (most recent call last):
  File "/home/runner/work/shop/shop/app/cart.py", line 2, in total
    return prices[name]
KeyError: 'tea'
`

func ripgrep(args ...string) measure.Command {
	return measure.Command{Argv: append([]string{"rg", "-aci", errorWords}, args...)}
}

func (b *bench) small() error {
	err := errors.Join(
		b.write("small/app/cart.py", "def total(prices, name):\n    return prices[name]\n"), b.write("small/fail.log", smallLog),
		b.write("home/.keep", ""), b.write("event.json", "{}"), b.commit("small"),
	)
	if err != nil {
		return err
	}
	empty := measure.Command{Argv: []string{b.empty}}
	cached := b.exitzero("small", 1, "--file", "fail.log")
	cold := cached
	cold.Before = func() error { return os.RemoveAll(b.path("home/.exitzero_cache.json")) }
	err = errors.Join(
		row("`--help`", 101, b.exitzero("small", 0, "--help"), "empty Go program", empty),
		row("small log, cold", 101, cold, "empty Go program", empty),
		row("small log, cached", 101, cached, "empty Go program", empty),
	)
	// Each run has a new failure, so the cache fills, and then every run evicts.
	fresh, runs := cached, 0
	fresh.Before = func() error {
		runs++
		return b.write("small/fail.log", strings.Replace(smallLog, "tea", fmt.Sprint("tea", runs), 1))
	}
	if _, fillErr := measure.Compare(520, fresh); err != nil || fillErr != nil {
		return errors.Join(err, fillErr)
	}
	history, _ := os.ReadFile(b.path("home/.exitzero_history.jsonl"))
	if err := b.write("home/.exitzero_history.jsonl", strings.Repeat(string(history), 1_900_000/len(history))); err != nil {
		return err
	}
	if err := row("small log, cold, full cache and history", 101, fresh, "empty Go program", empty); err != nil {
		return err
	}
	if _, err := b.exitzero("small", 0, "init").Run(); err != nil {
		return err
	}
	hook := b.exitzero("small", 0, "hooks", "run", "--adapter", "claude")
	hook.Piped = b.path("event.json")
	empty.Piped = hook.Piped
	return row("a stop hook on a passing policy", 101, hook, "empty Go program", empty)
}

func (b *bench) large() error {
	logs, err := b.realLogs()
	if err != nil {
		return err
	}
	defer os.Remove(b.path("large/big.log"))
	for _, size := range []int{b.largest / 100, b.largest / 10, b.largest} {
		if err := b.generate("large/big.log", size*megabyte, logs); err != nil {
			return err
		}
		piped, pipedPeer := b.exitzero("large", 1, "--json"), ripgrep("-")
		piped.Piped, pipedPeer.Piped = b.path("large/big.log"), b.path("large/big.log")
		err := errors.Join(
			row(fmt.Sprintf("%d MB of logs, from a file", size), 5, b.exitzero("large", 1, "--json", "-f", "big.log"), "`rg`", ripgrep(piped.Piped)),
			row(fmt.Sprintf("%d MB of logs, from a pipe", size), 5, piped, "`rg`", pipedPeer),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) hostile() error {
	for _, input := range []struct {
		name  string
		piece func(int) string
	}{
		{"all errors", func(int) string { return "src/main.c:12:5: error: expected ';' before 'return'\n" }},
		{"one line", func(i int) string { return fmt.Sprint("error: cannot open item ", i, " ") }},
		{"distinct failures", func(i int) string { return strings.ReplaceAll(smallLog, "tea", fmt.Sprint("tea", i)) }},
	} {
		for _, size := range []int{b.largest / 100, b.largest / 10} {
			if err := b.generate("hostile/big.log", size*megabyte, input.piece); err != nil {
				return err
			}
			name := fmt.Sprintf("%d MB, %s", size, input.name)
			if err := row(name, 3, b.exitzero("hostile", 1, "--json", "-f", "big.log"), "`rg`", ripgrep(b.path("hostile/big.log"))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) jobs() error {
	logs, err := b.realLogs()
	if err != nil {
		return err
	}
	const count = 200
	size := max(b.largest*megabyte/1000, 1)
	for i := range count {
		err = errors.Join(err, b.generate(fmt.Sprintf("jobs/many/%d.log", i), size, logs))
	}
	err = errors.Join(err, b.generate("jobs/one.log", count*size, func(i int) string {
		content, _ := os.ReadFile(b.path(fmt.Sprintf("jobs/many/%d.log", i)))
		return string(content)
	}))
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%d logs of %g MB", count, float64(size)/megabyte)
	return row(name, 5, b.exitzero("jobs", 1, "--json", "-f", "many"), "the same in one log", b.exitzero("jobs", 1, "--json", "-f", "one.log"))
}

func (b *bench) wrap() error {
	if err := b.write("wrap/chatty.sh", `i=0; while [ $i -lt $1 ]; do i=$((i+1)); echo "ok $i - a passing test with an ordinary name"; done`); err != nil {
		return err
	}
	for _, lines := range []string{"100000", "1000000"} {
		alone := measure.Command{Argv: []string{"sh", "chatty.sh", lines}, Dir: b.path("wrap"), Drained: true}
		wrapped := b.exitzero("wrap", 0, append([]string{"--"}, alone.Argv...)...)
		wrapped.Drained = true
		if err := row("`-- CMD` printing "+lines+" lines", 7, wrapped, "CMD alone", alone); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) sources() error {
	files := b.largest * 100
	for i := range files {
		name := fmt.Sprintf("repo/src/p%d/Item%d.java", i/100, i)
		if err := b.write(name, fmt.Sprintf("package p%d;\n\nclass Item%d {\n  int total() { return 1 / 0; }\n}\n", i/100, i)); err != nil {
			return err
		}
	}
	trace := "Exception in thread \"main\" java.lang.ArithmeticException: / by zero\n\tat p7.Item750.total(Item750.java:4)\n"
	if err := errors.Join(b.commit("repo"), b.write("trace.log", trace)); err != nil {
		return err
	}
	peer := measure.Command{Argv: []string{"git", "grep", "-l", "class Item750 "}, Dir: b.path("repo")}
	return row(fmt.Sprintf("finding a bare file name among %d files", files), 5, b.exitzero("repo", 1, "--json", "-f", b.path("trace.log")), "`git grep`", peer)
}
