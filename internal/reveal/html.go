package reveal

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Markup finds the comments and hidden elements in HTML.
func Markup(text Text) []Hidden {
	var found []Hidden
	hide := func(technique Technique, start, end int) {
		if start < end && strings.TrimSpace(text.Body[start:end]) != "" {
			found = append(found, Hidden{Technique: technique, At: text.Span(start, end), Text: text.Slice(start, end)})
		}
	}
	tokens := html.NewTokenizer(strings.NewReader(text.Body))
	var hiddenTag string
	var offset, hiddenFrom, depth int
	for len(found) < MaxHidden {
		kind := tokens.Next()
		start := offset
		offset += len(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			if depth > 0 {
				hide(HiddenElement, hiddenFrom, len(text.Body))
			}
			return found
		case html.CommentToken:
			if raw := text.Body[start:offset]; depth == 0 && strings.HasPrefix(raw, "<!--") {
				hide(Comment, start+len("<!--"), start+len(strings.TrimSuffix(raw, "-->")))
			}
		case html.StartTagToken:
			if tag := tokens.Token(); depth > 0 && tag.Data == hiddenTag {
				depth++
			} else if depth == 0 && isHidden(tag) {
				hiddenTag, hiddenFrom, depth = tag.Data, offset, 1
			}
		case html.EndTagToken:
			if name, _ := tokens.TagName(); depth > 0 && string(name) == hiddenTag {
				if depth--; depth == 0 {
					hide(HiddenElement, hiddenFrom, start)
				}
			}
		}
	}
	return found
}

var hidingStyles = []string{"display:none", "visibility:hidden", "opacity:0", "font-size:0", "font-size:0px", "font-size:1px",
	"color:transparent", "height:0", "max-height:0"}

func isHidden(tag html.Token) bool {
	if slices.Contains([]string{"img", "input", "br", "hr", "meta", "link"}, tag.Data) {
		return false
	}
	return slices.ContainsFunc(tag.Attr, func(attribute html.Attribute) bool {
		if attribute.Key != "style" {
			return attribute.Key == "hidden"
		}
		style := strings.NewReplacer(" ", "", "!important", "").Replace(strings.ToLower(attribute.Val))
		isWhite := strings.Contains(";"+style, ";color:white") || strings.Contains(";"+style+";", ";color:#fff;") || strings.Contains(";"+style, ";color:#ffffff")
		return isWhite && !strings.Contains(style, "background") || strings.Contains(style, ":-999") ||
			slices.ContainsFunc(strings.Split(style, ";"), func(rule string) bool { return slices.Contains(hidingStyles, rule) })
	})
}
