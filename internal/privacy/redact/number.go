package redact

import (
	"slices"
	"strings"
)

const (
	minPhoneDigits, maxPhoneDigits = 7, 15
	maxCardDigits                  = 19
	// cueReach is how many bytes before a number can say what it is.
	cueReach = 32
)

var (
	phoneNames = []string{"phone", "phones", "phonenumber", "phoneno", "mobile", "mobilenumber", "msisdn", "whatsapp", "fax", "contactnumber"}
	phoneCues  = []string{
		"phone", "telephone", "tel", "mobile", "cell", "cellphone", "call", "text", "sms", "whatsapp", "fax", "reach",
		"telefon", "telefonnummer", "handy", "téléphone", "tél", "portable", "teléfono", "móvil", "celular",
	}
	otherNames = []string{"order", "ordernumber", "trackingnumber", "invoicenumber", "timestamp", "tokens"}
	otherCues  = []string{"order", "invoice", "tracking", "ticket", "reference", "ref", "sku", "isbn", "serial", "id", "timestamp"}
	// fillers may stand between a cue and its number.
	fillers = []string{"number", "no", "nr", "is", "s", "was", "me", "us", "him", "her", "them", "back", "at", "on", "ist", "est", "es"}
)

// figure is a run of digits in groups, such as (415) 555-0132.
type figure struct {
	start  int
	digits []byte
	groups []group
}

type group struct {
	// end is in the text, and count is of the figure's digits up to there.
	end, count, size int
	// joint stands before the group.
	joint string
}

// number looks for a card or phone number whose first digit is at start. It
// returns where to go on: a later group may still begin one.
func (s *scan) number(start int) int {
	next := s.skip(start, isDigit)
	if !s.card && !s.phone || s.continuesWord(start) {
		return next
	}
	f := s.figureAt(figure{start, make([]byte, 0, 2*maxCardDigits), make([]group, 0, maxCardDigits)})
	if len(f.digits) < minPhoneDigits || f.isDecimal() {
		return next
	}
	cue := cueNone
	// Within a row of figures, the first has had the cue.
	if !isDigit(s.at(start - 2)) {
		cue = s.cue(f)
	}
	// The longest reading first, since an expiry date or a count may follow.
	for n := len(f.groups); n > 0; n-- {
		last := f.groups[n-1]
		if last.count < minPhoneDigits {
			break
		}
		part := figure{start, f.digits[:last.count], f.groups[:n]}
		switch {
		case s.runsOn(last.end):
		case s.card && isCard(part) && (cue != cueOther || n > 1):
			return s.replace(start, last.end, Card, string(part.digits))
		case s.phone && s.isPhone(part, cue):
			hasCode := s.at(start-1) == '+' || part.sized(1, 3, 3, 4)
			return s.replace(s.phoneStart(part), last.end, Phone, nationalNumber(string(part.digits), hasCode))
		}
	}
	return next
}

// continuesWord says that the digit at i is inside an id, a fraction or a time.
func (s *scan) continuesWord(i int) bool {
	switch s.at(i - 1) {
	case '.', ':':
		return isDigit(s.at(i - 2))
	case '-', '_':
		return !s.beginsWord(i - 1)
	}
	return !s.beginsWord(i)
}

// runsOn says that the digits before i are only the start of such a thing.
func (s *scan) runsOn(i int) bool {
	switch c := s.at(i); c {
	case '.', ':':
		return isDigit(s.at(i + 1))
	case '-', '_':
		return isAlphanumeric(s.at(i + 1))
	case 'x': // an extension
		return !isDigit(s.at(i + 1))
	default:
		return isAlphanumeric(c)
	}
}

var joints = []string{" ", "-", ".", ") ", ")", " (", "(", ")-", " - ", "\u00a0", "\u202f", "\u2011", "\u2013"}

func (s *scan) figureAt(f figure) figure {
	for i, joint := f.start, ""; ; {
		end := s.skip(i, isDigit)
		if len(f.digits)+end-i > maxCardDigits {
			return f
		}
		f.digits = append(f.digits, s.text[i:end]...)
		f.groups = append(f.groups, group{end, len(f.digits), end - i, joint})
		n := slices.IndexFunc(joints, func(j string) bool {
			return s.at(end) == j[0] && isDigit(s.at(end+len(j))) && s.text[end:end+len(j)] == j
		})
		if n < 0 {
			return f
		}
		i, joint = end+len(joints[n]), joints[n]
	}
}

func (f figure) sized(sizes ...int) bool {
	return slices.EqualFunc(f.groups, sizes, func(g group, size int) bool { return g.size == size })
}

type cue int

const (
	cueNone cue = iota
	cuePhone
	cueOther
)

// cue says what the words before a number, or else its field's name, make of it.
func (s *scan) cue(f figure) cue {
	before := strings.ToLower(s.text[max(f.start-cueReach, 0):f.start])
	words := strings.FieldsFunc(before, func(c rune) bool { return c < 0x80 && !isAlphanumeric(byte(c)) })
	for len(words) > 0 && slices.Contains(fillers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	switch {
	case len(words) > 0 && slices.Contains(phoneCues, words[len(words)-1]):
		return cuePhone
	case len(words) > 0 && slices.Contains(otherCues, words[len(words)-1]), strings.HasSuffix(before, "#") && !namesCard(before):
		return cueOther
	case strings.HasSuffix(strings.TrimRight(before, ": "), "my number is"), endsWith(s.name, phoneNames), s.name == "tel", s.name == "cell":
		return cuePhone
	case len(words) == 0 && len(f.groups) == 1 && (endsWith(s.name, otherNames) || namesID(s.name)):
		return cueOther
	}
	return cueNone
}

// namesID is false for a word that merely ends so, such as paid.
func namesID(name string) bool {
	rest, lower := strings.CutSuffix(name, "id")
	return lower && (rest == "" || !isAlphanumeric(rest[len(rest)-1])) || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID")
}

func namesCard(text string) bool {
	return slices.ContainsFunc([]string{"card", "visa", "amex"}, func(word string) bool { return strings.Contains(text, word) })
}

func isCard(f figure) bool {
	for i, g := range f.groups {
		// Cards are written in fours, or 4-6-5, with one kind of separator.
		if i > 1 && g.joint != f.groups[1].joint || i < len(f.groups)-1 && g.size != 4 && (i != 1 || g.size != 6) {
			return false
		}
	}
	return hasIssuer(f.digits) && passesLuhn(f.digits)
}

// hasIssuer says whether a card network issues numbers of this start and length.
func hasIssuer(digits []byte) bool {
	n := len(digits)
	if n < 13 {
		return false
	}
	switch start := string(digits[:2]); {
	case start == "34", start == "37":
		return n == 15
	case start == "30", start == "36", start == "38":
		return n == 14 || n == 16
	case start[0] == '4':
		return n == 13 || n == 16 || n == 19
	case start[0] == '6', start == "35":
		return n == 16 || n == 19
	default:
		return n == 16 && (start[0] == '5' || "22" <= start && start <= "27")
	}
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d*2/10
		}
		sum += d
	}
	return sum%10 == 0
}

func (s *scan) isPhone(f figure, cue cue) bool {
	n, first := len(f.digits), f.digits[0]
	switch {
	case n < minPhoneDigits || n > maxPhoneDigits || f.isDecimal():
		return false
	case s.at(f.start-1) == '+' && s.beginsWord(f.start-1):
		return first != '0' && n >= 8 && (first != '1' || n == 11)
	case cue == cueOther || f.beginsWithDate():
		return false
	case f.sized(3, 3, 4):
		return first >= '2' || first == '0' && f.digits[1] != '0' || cue == cuePhone || f.groups[1].joint != " "
	case f.sized(1, 3, 3, 4):
		return first == '1'
	case cue == cuePhone:
		return true
	default:
		// Most countries dial a 0 before a national number, and 00 before a foreign one.
		international := f.digits[1] == '0' && f.digits[2] != '0'
		return first == '0' && len(f.groups) > 1 && f.groups[0].size > 1 && n >= 10 && (n <= 11 && f.digits[1] != '0' || n > 11 && international)
	}
}

func (f figure) isDecimal() bool { return len(f.groups) == 2 && f.groups[1].joint == "." }

func (f figure) beginsWithDate() bool {
	f.groups = f.groups[:min(len(f.groups), 3)]
	return (f.sized(4, 2, 2) || f.sized(2, 2, 4)) && f.groups[1].joint != " "
}

// phoneStart takes in a leading plus sign, and a bracket that the number closes.
func (s *scan) phoneStart(f figure) int {
	start := f.start
	if s.at(start-1) == '+' {
		start--
	}
	if s.at(start-1) == '(' && len(f.groups) > 1 && f.groups[1].joint[0] == ')' {
		start--
	}
	return start
}
