package cells

// KnownNumberPlan is ParsePlan for cells that their format marks as numbers, as
// JSON does, so that none can be a code. It is text only if no type holds them all.
func (e *Evidence) KnownNumberPlan() *ParsePlan {
	r := e.narrowestNumber(point)
	if e.has(notNumber << point) {
		r = e.plan(textType, notNumber<<point, "has an exponent that no type holds")
	}
	r.evidence = e
	return r
}
