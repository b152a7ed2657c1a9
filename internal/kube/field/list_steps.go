package field

// ItemStepsBy is ItemSteps for a list whose schema may name its key. The steps are those of DiffBy.
func ItemStepsBy(name string, schemaKey []string, a, b []any) (stepsOfA, stepsOfB []Step, ok bool) {
	p, ok := pairItems(name, schemaKey, a, b)
	if !ok || !p.unique() {
		return nil, nil, false
	}
	return p.from.steps, p.to.steps, true
}
