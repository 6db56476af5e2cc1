package effect

// The media of effects that no text shows, since they were seen in a dry run.
const (
	Observed Medium = Config + 1 + iota
	// Unforeseen is observed, and was not predicted by the scan.
	Unforeseen
)
