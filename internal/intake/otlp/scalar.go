package otlp

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func unquote(token []byte) (text []byte, quoted bool) {
	if len(token) >= 2 && token[0] == '"' {
		return token[1 : len(token)-1], true
	}
	return token, false
}

// accepts reports whether pdata can read a JSON scalar into f.
func (f *field) accepts(token []byte) bool {
	text, quoted := unquote(token)
	var err error
	switch f.kind {
	case protoreflect.StringKind:
		return quoted
	case protoreflect.BoolKind:
		return string(token) == "true" || string(token) == "false"
	case protoreflect.BytesKind:
		var id [16]byte
		switch {
		case f.idBytes == 0:
			_, err = base64.StdEncoding.AppendDecode(nil, text)
		case len(text) == 2*f.idBytes:
			_, err = hex.Decode(id[:], text)
		case len(text) > 0:
			return false
		}
		return quoted && err == nil
	case protoreflect.DoubleKind:
		_, err = strconv.ParseFloat(string(text), 64)
		return err == nil && (quoted || gjson.ValidBytes(text)) // A bare NaN is not JSON.
	case protoreflect.Int64Kind:
		_, err = strconv.ParseInt(string(text), 10, 64)
	case protoreflect.Fixed64Kind:
		_, err = strconv.ParseUint(string(text), 10, 64)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		_, err = strconv.ParseUint(string(text), 10, 32)
	default:
		if f.enum != nil && quoted {
			return f.enum.ByName(protoreflect.Name(text)) != nil
		}
		_, err = strconv.ParseInt(string(text), 10, 32)
	}
	return err == nil
}

func (f *field) refusal(token []byte) error {
	text, _ := unquote(token)
	if f.idBytes > 0 {
		return fmt.Errorf("%s %.40q is not %d hex digits (OTLP/JSON writes ids in hex, not base64)", f.name, text, 2*f.idBytes)
	}
	return fmt.Errorf("%s %.40q is not a valid %s", f.name, text, f.kind)
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", "\r", "", "\n", "")

// plain returns the spelling that pdata reads for a scalar that ProtoJSON lets
// one write in several ways. Whether f can hold it is left to accepts.
func (f *field) plain(token []byte) []byte {
	text := string(token)
	// Common encoders escape the "/", "+" or "=" of base64.
	_, quoted := unquote(token)
	if quoted && json.Unmarshal(token, &text) != nil {
		return nil
	}
	switch f.kind {
	case protoreflect.BytesKind:
		if text = toStandardBase64.Replace(text); f.idBytes == 0 && !strings.HasSuffix(text, "=") {
			text += strings.Repeat("=", (4-len(text)%4)%4)
		}
	case protoreflect.DoubleKind, protoreflect.BoolKind: // They can differ only by escapes.
	default:
		if digits := wholeNumber(text); digits != "" {
			return []byte(digits)
		}
	}
	if !quoted {
		return nil
	}
	return []byte(`"` + text + `"`)
}

var jsonNumber = regexp.MustCompile(`^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$`)

// wholeNumber writes a JSON number such as 1.7e18 in digits. It is empty for one with a
// fraction or too many digits. A float64 would not do: it rounds a time in nanoseconds.
func wholeNumber(text string) string {
	parts := jsonNumber.FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	sign, fraction := parts[1], parts[3]
	digits := strings.TrimLeft(parts[2]+fraction, "0")
	if digits == "" {
		return "0"
	}
	const mostDigits = len("18446744073709551615")
	significant := strings.TrimRight(digits, "0")
	exponent, err := strconv.ParseInt(cmp.Or(parts[4], "0"), 10, 32)
	zeros := int(exponent) - len(fraction) + len(digits) - len(significant)
	if err != nil || zeros < 0 || len(significant)+zeros > mostDigits {
		return ""
	}
	return sign + significant + strings.Repeat("0", zeros)
}

// overflows reports whether token is a number too large for a float64.
func overflows(token []byte) bool {
	if c := token[0]; c != '-' && (c < '0' || c > '9') {
		return false
	}
	_, err := strconv.ParseFloat(string(token), 64)
	return errors.Is(err, strconv.ErrRange)
}
