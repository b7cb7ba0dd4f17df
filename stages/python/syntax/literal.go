package syntax

import (
	"math/big"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Value is a constant. Two are equal when Python's == says so: 1, 1.0 and True are one value.
type Value struct {
	kind   tokenKind // tNumber, tString, tBytes, tNone or tEllipsis
	number complex128
	// Text is a string's content, or the digits of an integer that no float equals.
	Text string
}

// Truthy reports what bool() gives for the value.
func (v Value) Truthy() bool { return v.kind == tEllipsis || v.number != 0 || v.Text != "" }

// IsNone reports whether the value is None.
func (v Value) IsNone() bool { return v.kind == tNone }

func boolean(truth bool) Value {
	if truth {
		return Value{kind: tNumber, number: 1}
	}
	return Value{kind: tNumber}
}

// Literal evaluates a constant or a string, with any signs or "not" before it, or a complex number.
func (t *Tree) Literal(n *Node) (Value, bool) {
	switch n.Kind {
	case Constant:
		return t.constant(n), true
	case String:
		value := Value{kind: t.tokens[n.from].kind}
		var text strings.Builder
		for index := n.from; index < n.to; index++ {
			text.WriteString(unquote(t.tokenText(index)))
		}
		value.Text = text.String()
		return value, true
	case Unary:
		value, ok := t.Literal(n.First)
		switch t.Text(n) {
		case "not":
			return boolean(!value.Truthy()), ok
		case "-":
			value.number = -value.number
			return value, ok && value.kind == tNumber
		case "+":
			return value, ok && value.kind == tNumber
		}
	case Binary:
		if sign, right := t.Text(n), n.First.Next; (sign == "+" || sign == "-") && right.Kind == Constant && t.isImaginary(right) {
			value, ok := t.Literal(n.First)
			if sign == "+" {
				value.number += t.constant(right).number
			} else {
				value.number -= t.constant(right).number
			}
			return value, ok && value.kind == tNumber
		}
	}
	return Value{}, false
}

func (t *Tree) constant(n *Node) Value {
	switch kind := t.tokens[n.main].kind; kind {
	case tTrue, tFalse:
		return boolean(kind == tTrue)
	case tNone, tEllipsis:
		return Value{kind: kind}
	}
	digits := strings.ReplaceAll(t.Text(n), "_", "")
	if integer, ok := new(big.Int).SetString(digits, 0); ok {
		nearest, accuracy := integer.Float64()
		value := Value{kind: tNumber, number: complex(nearest, 0)}
		if accuracy != big.Exact {
			value.Text = integer.Text(16)
		}
		return value
	}
	// The lexer has checked the form, and an overflow is infinity in Python too.
	number, _ := strconv.ParseFloat(strings.TrimRight(digits, "jJ"), 64)
	if t.isImaginary(n) {
		return Value{kind: tNumber, number: complex(0, number)}
	}
	return Value{kind: tNumber, number: complex(number, 0)}
}

// unquote gives the content of one string token. Named and short octal escapes stay as written.
func unquote(word string) string {
	start := strings.IndexAny(word, `"'`)
	style, _ := stringStyle(word[:start])
	quote := len(openingQuote(word[start:]))
	body := word[start+quote : len(word)-quote]
	if style&raw != 0 || !strings.Contains(body, `\`) {
		return body
	}
	var text strings.Builder
	for body != "" {
		r, _, rest, err := strconv.UnquoteChar(body, 0)
		switch {
		case err == nil:
			text.WriteRune(r)
		case strings.HasPrefix(body, "\\\n"):
			rest = body[2:]
		case strings.HasPrefix(body, `\'`) || strings.HasPrefix(body, `\"`):
			rest = body[1:]
		default:
			text.WriteByte(body[0])
			rest = body[1:]
		}
		body = rest
	}
	return text.String()
}

// identifier gives a name as Python compares it. Only an unsure file can hold one that is not yet normal.
func (t *Tree) identifier(n *Node) string {
	if t.Unsure {
		return norm.NFKC.String(t.Text(n))
	}
	return t.Text(n)
}
