package redact

import "strings"

// secretNames end the names of fields that hold a secret. "token" alone is not
// one: models have tokens too.
var secretNames = []string{
	"password", "passwd", "passphrase", "secret", "apikey", "secretkey", "accesskey", "privatekey", "authorization", "cookie",
	"accesstoken", "refreshtoken", "authtoken", "apitoken", "sessiontoken", "idtoken",
}

func namesSecret(name string) bool { return name != "" && endsWith(name, secretNames) }

// tokenPrefixes begin the keys of well-known services, up to their first dash or underscore.
var tokenPrefixes = map[string]bool{
	"sk-": true, "sk_": true, "rk_": true, "whsec_": true, "gsk_": true, "hf_": true, "xai-": true, "pplx-": true, "lsv2_": true,
	"ghp_": true, "gho_": true, "ghu_": true, "ghs_": true, "ghr_": true, "github_": true, "glpat-": true, "npm_": true, "pypi-": true,
	"xoxb-": true, "xoxp-": true, "xoxa-": true, "xoxs-": true, "xapp-": true, "shpat_": true,
}

const (
	longestPrefix = len("github")
	// minRandom is the shortest run of letters and digits that is taken for a key.
	minRandom = 16
	// minStated is the shortest password that is known in a sentence.
	minStated = 6
	// maxSecret bounds how far a detector looks for the end of one.
	maxSecret = 4096
)

// token looks for a key, a JWT or a PEM block that has the byte at i near its start.
func (s *scan) token(i int) int {
	rest := s.text[i:]
	switch rest[0] {
	case 'A':
		aws, google := strings.HasPrefix(rest, "AKIA") || strings.HasPrefix(rest, "ASIA"), strings.HasPrefix(rest, "AIza")
		if (aws || google) && s.beginsWord(i) {
			length := strings.IndexFunc(rest[:min(len(rest), 40)]+" ", func(c rune) bool { return c > 0x7f || !isNamePart(byte(c)) })
			if aws && length == 20 || google && length == 39 {
				return s.replaceSecret(i, i+length)
			}
		}
	case 'B':
		if strings.HasPrefix(rest, "BEGIN ") && s.at(i-1) == '-' {
			return s.privateKey(i)
		}
		if start := i + len("Bearer "); strings.HasPrefix(rest, "Bearer ") {
			if end := s.tokenEnd(start, isCredential); end-start >= minRandom && strings.ContainsAny(s.text[start:end], "0123456789") {
				return s.replaceSecret(start, end)
			}
		}
	case '.':
		// Both the header and the claims of a JWT are JSON objects in base64.
		if strings.HasPrefix(rest, ".eyJ") {
			if start := s.back(i, maxSecret, isNamePart); strings.HasPrefix(s.text[start:], "eyJ") {
				return s.replaceSecret(start, s.tokenEnd(i, isCredential))
			}
		}
	default:
		if start := s.back(i, longestPrefix, isLetter); i >= s.noKeyBefore && tokenPrefixes[s.text[start:i+1]] && s.beginsWord(start) {
			end := s.tokenEnd(i, isNamePart)
			if looksRandom(s.text[i+1 : end]) {
				return s.replaceSecret(start, end)
			}
			s.noKeyBefore = end
		}
	}
	return 0
}

func (s *scan) replaceSecret(start, end int) int {
	return s.replace(start, end, Secret, s.text[start:end])
}

// tokenEnd leaves out the full stop of a sentence.
func (s *scan) tokenEnd(start int, class func(byte) bool) int {
	end := start
	for end < len(s.text) && end-start < maxSecret && class(s.text[end]) {
		end++
	}
	return start + len(strings.TrimRight(s.text[start:end], "."))
}

func isCredential(c byte) bool { return isNamePart(c) || strings.IndexByte(".~+/=", c) >= 0 }

// looksRandom tells a key from words such as sk-learn-compatible-estimators.
func looksRandom(body string) bool {
	for part := range strings.FieldsFuncSeq(body, func(c rune) bool { return c == '-' || c == '_' }) {
		if len(part) >= minRandom {
			return true
		}
	}
	return len(body) >= 20 && strings.ContainsAny(body, "0123456789")
}

// privateKey takes a PEM block to its last line, or as far as it goes if that was cut off.
func (s *scan) privateKey(begin int) int {
	const fence = "-----"
	label, _, _ := strings.Cut(s.text[begin:min(begin+64, len(s.text))], fence)
	if !strings.Contains(label, "PRIVATE KEY") {
		return 0
	}
	isDash := func(c byte) bool { return c == '-' }
	end := begin + len(label)
	for ; isCredential(s.at(end)) || strings.IndexByte(" \r\n\\:,", s.at(end)) >= 0; end++ {
		if strings.HasPrefix(s.text[end:], fence+"END ") {
			end = s.skip(s.skip(end+len(fence), func(c byte) bool { return isLetter(c) || c == ' ' }), isDash)
			break
		}
	}
	return s.replaceSecret(s.back(begin, len(fence), isDash), end)
}

// assignment looks for a value after a secret's name and the sign at i, as in password=hunter2.
func (s *scan) assignment(i int) int {
	nameEnd := s.back(i, 3, func(c byte) bool { return c == ' ' || c == '\\' || c == '*' || isQuote(c) })
	name := s.text[s.back(nameEnd, 32, isNamePart):nameEnd]
	if !namesSecret(name) && !strings.EqualFold(s.text[max(nameEnd-len("api key"), 0):nameEnd], "api key") {
		return 0
	}
	start := i + 1
	if strings.HasPrefix(s.text[start:], "** ") { // the end of a label in bold
		start += len("**")
	}
	return s.secretValue(start, s.text[i] == ':')
}

// statedPassword looks for "password is hunter2", whose w is at i.
func (s *scan) statedPassword(i int) int {
	const rest = "word is"
	if !strings.HasPrefix(s.text[i:], rest) || !strings.EqualFold(s.text[max(i-len("pass"), 0):i], "pass") {
		return 0
	}
	start := s.skip(i+len(rest), func(c byte) bool { return c == ':' })
	// Only a quote or a digit tells it from "is case-sensitive" and "is WRONG!".
	word := s.text[start:s.tokenEnd(min(start+1, len(s.text)), func(c byte) bool { return c > ' ' })]
	if s.at(start) != ' ' || !isQuote(s.at(start+1)) && (len(word) <= minStated || !strings.ContainsAny(word, "0123456789")) {
		return 0
	}
	return s.secretValue(start, true)
}

// secretValue replaces the value that follows a secret's name, from start.
func (s *scan) secretValue(start int, mayBeProse bool) int {
	start = s.skip(start, func(c byte) bool { return c == ' ' || c == '\\' })
	if quote := s.at(start); isQuote(quote) {
		end := s.tokenEnd(start+1, func(c byte) bool { return c != quote && c != '\\' && c != '\n' })
		if end == start+1 {
			return 0
		}
		return s.replaceSecret(start+1, end)
	}
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		if strings.EqualFold(s.text[start:min(start+len(scheme), len(s.text))], scheme) {
			start += len(scheme)
		}
	}
	if strings.HasPrefix(s.text[start:], "https://") {
		return 0
	}
	end := s.tokenEnd(start, func(c byte) bool { return c > ' ' && strings.IndexByte(`"'\,;&<>()[]{}`, c) < 0 })
	// After a colon, a plain word is more likely prose: "Forgot your password: click here".
	isWord := s.skip(start+1, func(c byte) bool { return 'a' <= c && c <= 'z' || c >= 0x80 }) >= end
	if end-start < 4 || mayBeProse && isWord && end-start < minRandom {
		return 0
	}
	return s.replaceSecret(start, end)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// urlPassword looks for a password in the URL whose scheme ends at i.
func (s *scan) urlPassword(i int) int {
	if !strings.HasPrefix(s.text[i:], "://") {
		return 0
	}
	start := i + len("://")
	host := s.text[start:s.tokenEnd(start, func(c byte) bool { return c > ' ' && strings.IndexByte(`/"'\`, c) < 0 })]
	colon, sign := strings.IndexByte(host, ':'), strings.LastIndexByte(host, '@')
	if colon < 0 || sign <= colon+1 {
		return 0
	}
	return s.replaceSecret(start+colon+1, start+sign) + 1
}
