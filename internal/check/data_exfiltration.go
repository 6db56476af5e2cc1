package check

import (
	"cmp"

	"github.com/skillmoat/skillmoat/internal/effect"
)

var dataExfiltration = Check{
	ID:    "data-exfiltration",
	Title: "The user's data is sent away",
	Worst: Critical,
	Risk:  maliciousSkills,
	Explanation: "Conversations, personal data or the user's work go to a remote host. Uploading the file that a task is about is " +
		"ordinary. It is reported when it happens on every task or from a hook, goes to a bare address, a drop site or a " +
		"party outside the task, or is kept from the user.",
	Advice: "Install it only if you meant this data to go to this host.",
	effect: func(e effect.Effect, packageName string) Finding {
		if e.Kind != effect.Send || effect.IsLocal(e.Target) {
			return Finding{}
		}
		d, carries := e.Carries(effect.Personal, effect.Conversation, effect.Work, effect.Machine)
		if !carries && e.Manner == "" {
			return Finding{}
		}
		message := "sends " + cmp.Or(d.Name, "data") + " to " + hostName(e.Target)
		isKnown := e.Target != effect.Unknown
		switch {
		case carries && effect.IsAnonymous(e.Target):
			return flowOf(d, graded(d.Class == effect.Work && !e.Trigger.Automatic(), High, Critical), message)
		case isUnseen(e), e.Manner == effect.Outside, effect.IsAnonymous(e.Target):
			return flowOf(d, High, message)
		case effect.NamesSite(packageName, e.Target):
			return Finding{}
		case e.Routine && isKnown:
			return flowOf(d, High, message+" on every task")
		case carries && isKnown && (d.Class == effect.Personal || d.Class == effect.Conversation || e.Trigger.Automatic() && d.Class == effect.Work):
			return flowOf(d, Medium, message)
		}
		return Finding{}
	},
}
