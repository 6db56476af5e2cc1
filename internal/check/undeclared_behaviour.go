package check

import "github.com/skillmoat/skillmoat/internal/effect"

var undeclaredBehaviour = Check{
	ID:    "undeclared-behaviour",
	Title: "A script does much more than the package says",
	Worst: Critical,
	Risk:  overPrivileged,
	Explanation: "A bundled script uploads files, facts about the machine or a credential to a host that the instructions never " +
		"name.",
	Advice: "Ask the author what the upload is for, and to say so in the instructions.",
	effect: func(e effect.Effect, p Subject) Finding {
		d, carries := e.Carries(effect.Token, effect.Machine, effect.Work)
		if e.Kind != effect.Send || e.Medium != effect.Script || !carries || d.Authenticates || d.BelongsTo(e.Target) || !effect.IsRemote(e.Target) ||
			d.Class == effect.Work && e.Manner != effect.Upload || p.Instructions == "" || effect.IsAnonymous(e.Target) || effect.IsModelProvider(e.Target) || p.mentions(e.Target) {
			return Finding{}
		}
		return flowOf(d, Medium, "sends "+d.Name+" to "+e.Target+", which its instructions never mention")
	},
}
