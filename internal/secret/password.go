package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A password may hold any character, so it is known by where it stands and not by its shape.
var passwordPlaces = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(?i:pass(?:word|wd|phrase)?|pwd|secret)["']?(?:=| ?[:=] ?["'])|(?: -u|--user)[ =]["']?[\w.@-]+:|mysql[^\n|;]* -p|--password[ =]|sshpass -p ?)` +
		`["']?([^\s"'` + "`" + `$<{(*][^\s"'` + "`" + `;]{5,})`)
})

// Passwords finds the passwords on command lines and in assignments. It is slower than Find, and looks only at likely lines.
func Passwords(text string) (matches []Match) {
	offset := 0
	for line := range strings.Lines(text) {
		if mayHoldPassword(line) {
			for _, found := range passwordPlaces().FindAllStringSubmatchIndex(line, -1) {
				value := line[found[2]:found[3]]
				has := func(class func(rune) bool) bool { return strings.ContainsFunc(value, class) }
				// A name in code has no digits; a sample says what it is.
				if has(unicode.IsDigit) && !strings.ContainsAny(value, "([") {
					isStrong := len(value) >= 12 && has(unicode.IsUpper) && has(unicode.IsLower) && !strings.Contains(strings.ToLower(value), "pass")
					matches = append(matches, Match{offset + found[2], offset + found[3], "a password", !isStrong || !looksRandom(value)})
				}
			}
		}
		offset += len(line)
	}
	return matches
}

var passwordCues = []string{"pass", "Pass", "PASS", "secret", "Secret", "SECRET", "pwd", "PWD", " -u", "--user", "mysql"}

// mayHoldPassword spares nearly every line the regular expression.
func mayHoldPassword(line string) bool {
	const longest = 2000
	for i := 0; i < len(line) && len(line) < longest; i++ {
		if line[i]-'0' <= 9 {
			return slices.ContainsFunc(passwordCues, func(cue string) bool { return strings.Contains(line, cue) })
		}
	}
	return false
}
