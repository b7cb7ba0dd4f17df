package scaffold

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"exitzero/stages/policy/config"
	"exitzero/stages/policy/kinds"
)

// Options are the flags of init. A nil command is one that was not given.
type Options struct {
	Profile                                    string
	SourceRoots, AllowModules, InputPaths      []string
	TestCommand, LintCommand, TypecheckCommand *string
	ReviewCommands                             []string
	IntegrityBase                              *string
}

// validate refuses a flag that the profile has no use for, and a value that a policy could not hold.
func (o Options) validate() error {
	const (
		withChecks   = "python, node, go, rust or auto"
		withCommands = "node, go, rust or auto"
	)
	for _, flag := range []struct {
		name, profiles string
		given          bool
	}{
		{"source-root", withChecks, o.SourceRoots != nil},
		{"test-command", withChecks, o.TestCommand != nil},
		{"review-command", withChecks, o.ReviewCommands != nil},
		{"test-integrity-base", withChecks, o.IntegrityBase != nil},
		{"allow-module", "python or auto", o.AllowModules != nil},
		{"lint-command", withCommands, o.LintCommand != nil},
		{"typecheck-command", withCommands, o.TypecheckCommand != nil},
		{"input-path", withCommands, o.InputPaths != nil},
	} {
		if flag.given && !strings.Contains(flag.profiles, o.Profile) {
			return fmt.Errorf("--%s needs --profile %s", flag.name, flag.profiles)
		}
	}
	if base := o.IntegrityBase; base != nil && (strings.TrimSpace(*base) == "" || strings.HasPrefix(*base, "-")) {
		return errors.New("--test-integrity-base must name a commit, such as HEAD")
	}
	return errors.Join(
		validateEach("source-root", o.SourceRoots, validateRoot),
		validateEach("allow-module", o.AllowModules, kinds.ValidateModule),
		validateEach("input-path", o.InputPaths, config.ValidatePath))
}

func validateEach(flag string, values []string, validate func(string) error) error {
	for _, value := range values {
		if err := validate(value); err != nil {
			return fmt.Errorf("--%s %w", flag, err)
		}
	}
	return nil
}

func validateRoot(root string) error {
	if strings.ContainsAny(root, "*?[]") {
		return errors.New("takes a folder, not a pattern")
	}
	return config.ValidatePath(root)
}

// splitCommand splits by the shell's quoting rules, and expands nothing. It refuses what only a shell could run.
func splitCommand(text string) ([]string, error) {
	var argv []string
	var word strings.Builder
	var quote rune
	inWord, escaped := false, false
	for _, c := range text + " " {
		switch {
		case c == 0:
			return nil, errors.New("holds NUL")
		case escaped:
			if escaped = false; quote == '"' && c != '"' && c != '\\' {
				word.WriteByte('\\')
			}
			word.WriteRune(c)
		case c == '\\' && quote != '\'':
			inWord, escaped = true, true
		case c == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(c)
		case c == '"' || c == '\'':
			inWord, quote = true, c
		case strings.ContainsRune("|&;<>()\n\r", c):
			return nil, fmt.Errorf("has an unquoted %q, but no shell will run it; put the steps in a script", c)
		case !unicode.IsSpace(c):
			inWord = true
			word.WriteRune(c)
		case inWord && word.Len() == 0:
			return nil, errors.New("has an empty argument")
		case inWord:
			argv, inWord = append(argv, word.String()), false
			word.Reset()
		}
	}
	if inWord {
		return nil, errors.New("has a quote or a backslash that is never closed")
	} else if argv == nil {
		return nil, errors.New("is blank")
	}
	return argv, nil
}
