package redact

import (
	"slices"
	"strings"
)

// twoDigitCodes are the country codes of that length. 1 and 7 stand alone, and all others have three digits.
var twoDigitCodes = strings.Fields(`20 27 30 31 32 33 34 36 39 40 41 43 44 45 46 47 48 49 51 52 53 54 55 56 57 58
	60 61 62 63 64 65 66 81 82 84 86 90 91 92 93 94 95 98`)

// nationalNumber returns what is dialled alike from home and from abroad. It
// keeps all of that, since a phone number may be what tells two users apart.
func nationalNumber(digits string, hasCode bool) string {
	digits, abroad := strings.CutPrefix(digits, "00")
	switch {
	case !hasCode && !abroad:
	case digits[0] == '1', digits[0] == '7':
		digits = digits[1:]
	case slices.Contains(twoDigitCodes, digits[:2]):
		digits = digits[2:]
	default:
		digits = digits[3:]
	}
	return strings.TrimPrefix(digits, "0")
}

// encodedPhone looks for an international number whose plus sign, at i, is written for a URL or a form.
func (s *scan) encodedPhone(i int) int {
	start := i + len("%2B")
	end := s.skip(start, isDigit)
	if n := end - start; !s.phone || !s.beginsWord(i) || n < 8 || n > maxPhoneDigits || s.runsOn(end) {
		return 0
	}
	return s.replace(i, end, Phone, nationalNumber(s.text[start:end], true))
}
