package syntax

type tokenKind uint8

// A token is the bytes start to end of the decoded source.
type token struct {
	kind       tokenKind
	start, end int32
}

const (
	tEOF tokenKind = iota
	tNewline
	tIndent
	tDedent
	tName
	tNumber
	tString
	tBytes
	tFormatStart   // f"
	tTemplateStart // t"
	tFormatText
	tFormatEnd

	tLParen
	tRParen
	tLBracket
	tRBracket
	tLBrace
	tRBrace
	tComma
	tColon
	tSemicolon
	tDot
	tEllipsis
	tArrow
	tBang
	tAssign
	tAugAssign
	tWalrus
	tCompare
	tPipe
	tCaret
	tAmpersand
	tShift
	tPlus
	tMinus
	tStar
	tSlash
	tModulo // % and //
	tAt
	tTilde
	tPower

	tAnd
	tAs
	tAssert
	tAsync
	tAwait
	tBreak
	tClass
	tContinue
	tDef
	tDel
	tElif
	tElse
	tExcept
	tFalse
	tFinally
	tFor
	tFrom
	tGlobal
	tIf
	tImport
	tIn
	tIs
	tLambda
	tNone
	tNonlocal
	tNot
	tOr
	tPass
	tRaise
	tReturn
	tTrue
	tTry
	tWhile
	tWith
	tYield
)

// spellings holds the keywords, and the other tokens that an error may ask for.
var spellings = [256]string{
	tNewline: "the end of the line", tIndent: "an indented block", tName: "a name",
	tLParen: "'('", tRParen: "')'", tRBracket: "']'", tRBrace: "'}'", tComma: "','", tColon: "':'", tAssign: "'='",

	tAnd: "and", tAs: "as", tAssert: "assert", tAsync: "async", tAwait: "await", tBreak: "break",
	tClass: "class", tContinue: "continue", tDef: "def", tDel: "del", tElif: "elif", tElse: "else",
	tExcept: "except", tFalse: "False", tFinally: "finally", tFor: "for", tFrom: "from",
	tGlobal: "global", tIf: "if", tImport: "import", tIn: "in", tIs: "is", tLambda: "lambda",
	tNone: "None", tNonlocal: "nonlocal", tNot: "not", tOr: "or", tPass: "pass", tRaise: "raise",
	tReturn: "return", tTrue: "True", tTry: "try", tWhile: "while", tWith: "with", tYield: "yield",
}

// keywordSlot is a hash under which no two keywords collide. The word has at least two bytes.
func keywordSlot(word string) uint8 {
	return word[0]*3 + word[1] + word[len(word)-1]*5 + uint8(len(word))
}

var keywordBySlot = func() (table [256]tokenKind) {
	for kind := tAnd; kind <= tYield; kind++ {
		table[keywordSlot(spellings[kind])] = kind
	}
	return table
}()

func wordKind(word string) tokenKind {
	if len(word) > 1 {
		if kind := keywordBySlot[keywordSlot(word)]; spellings[kind] == word {
			return kind
		}
	}
	return tName
}

// operators gives the token that a character is when it stands alone.
var operators = [256]tokenKind{
	'(': tLParen, ')': tRParen, '[': tLBracket, ']': tRBracket, '{': tLBrace, '}': tRBrace,
	',': tComma, ':': tColon, ';': tSemicolon, '.': tDot, '!': tBang, '=': tAssign,
	'<': tCompare, '>': tCompare, '|': tPipe, '^': tCaret, '&': tAmpersand, '+': tPlus,
	'-': tMinus, '*': tStar, '/': tSlash, '%': tModulo, '@': tAt, '~': tTilde,
}

// wordBytes marks what may continue a name. Bytes outside ASCII are judged later, as runes.
var wordBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= 0x80 || c == '_' || isDigit(byte(c)) || isLetter(byte(c))
	}
	return table
}()

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return lower(c)-'a' < 26 }
func isHex(c byte) bool    { return isDigit(c) || lower(c)-'a' < 6 }
func lower(c byte) byte    { return c | 0x20 }
