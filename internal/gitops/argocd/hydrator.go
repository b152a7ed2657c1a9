package argocd

import "fmt"

// Hydrator renders a dry source into a branch, which the Application then syncs.
type Hydrator struct {
	DrySource  Source `json:"drySource"`
	SyncSource struct {
		TargetBranch string `json:"targetBranch"`
		Path         string `json:"path"`
	} `json:"syncSource"`
}

// HydratorStatus tells which dry commits the latest hydrated ones came from.
type HydratorStatus struct {
	Last    Hydration `json:"lastSuccessfulOperation,omitzero"`
	Current Hydration `json:"currentOperation,omitzero"`
}

// Hydration is one run of the hydrator.
type Hydration struct {
	DrySHA      string `json:"drySHA,omitempty"`
	HydratedSHA string `json:"hydratedSHA,omitempty"`
}

// rendered returns the sources that Argo CD's API renders. For a hydrated Application that is the dry one.
func (a *Application) rendered() []Source {
	if a.Spec.SourceHydrator != nil {
		return []Source{a.Spec.SourceHydrator.DrySource}
	}
	return a.Spec.AllSources()
}

// toRender turns the revisions of a sync into those that render its manifests.
func (a *Application) toRender(revisions []string) ([]string, error) {
	if a.Spec.SourceHydrator == nil || len(revisions) != 1 {
		return revisions, nil
	}
	for _, hydration := range []Hydration{a.Status.SourceHydrator.Current, a.Status.SourceHydrator.Last} {
		if hydration.HydratedSHA == revisions[0] && hydration.DrySHA != "" {
			return []string{hydration.DrySHA}, nil
		}
	}
	return nil, fmt.Errorf("its sourceHydrator does not say which dry commit gave %s, and Argo CD renders only the dry source", revisions[0])
}
